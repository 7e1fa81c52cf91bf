"""The processor's own energy counters (RAPL), read through CodeCarbon. Nothing is estimated where they are missing."""

from pathlib import Path

_RAPL = Path("/sys/class/powercap/intel-rapl/subsystem")  # AMD's counters appear under this name too
_JOULES_PER_KILOWATT_HOUR = 3.6e6


class Meter:
    """The energy of the processor packages. Read it every minute or so: a counter that wraps twice loses a lap."""

    def __init__(self, folder: Path) -> None:
        from codecarbon.core.cpu import IntelRAPL
        from codecarbon.core.units import Time
        from codecarbon.external.logger import set_logger_level

        set_logger_level("error")
        self._counters, self._any_duration = IntelRAPL(str(folder)), Time(seconds=1)  # only its watts use the duration
        self._counters.start()
        self._joules = 0.0

    def _since_last_reading(self) -> list[float]:
        details = self._counters.get_cpu_details(self._any_duration)
        return [value for name, value in details.items() if name.startswith("Processor Energy")]

    def joules(self) -> float:
        """Since the meter was made."""
        self._joules += sum(self._since_last_reading()) * _JOULES_PER_KILOWATT_HOUR
        return self._joules


def find_meter(folder: Path = _RAPL) -> Meter | None:
    """None if this machine has no counters, or does not let this user read them."""
    if not folder.is_dir():
        return None
    meter = Meter(folder)
    return meter if meter._since_last_reading() else None
