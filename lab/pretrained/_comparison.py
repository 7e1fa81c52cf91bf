"""How a new measurement differs from a saved one. docs/public-models.md says where the tolerance comes from."""

from collections.abc import Iterator

import numpy as np

_MARGIN = 4  # times the spread that was seen under other arithmetic


def _array_drift(saved: np.ndarray, found: np.ndarray, place: str, allowed: float) -> Iterator[str]:
    if saved.shape != found.shape:
        yield f"{place}: expected shape {saved.shape}, found {found.shape}"
        return
    if len(far := np.argwhere(~(np.abs(found - saved) <= allowed))):  # NaN is never close
        first = tuple(far[0].tolist())
        yield (
            f"{place}{list(first)}: expected {saved[first]:.7g}, found {found[first]:.7g}, "
            f"tolerance {allowed:.2g} ({len(far):,} of {saved.size:,} values differ)"
        )


def differences(saved: object, found: object, place: str, spread: float = 0.0) -> Iterator[str]:
    """Arrays come from a network's arithmetic, and may differ by rounding. All else must be the same."""
    if isinstance(saved, np.ndarray) and isinstance(found, np.ndarray):
        yield from _array_drift(saved, found, place, _MARGIN * spread)
    elif isinstance(saved, dict) and isinstance(found, dict):
        for key in saved | found:
            if key in saved and key in found:
                yield from differences(saved[key], found[key], f"{place}.{key}", spread)
            else:
                yield f"{place}.{key}: {'missing' if key in saved else 'not in the record'}"
    elif isinstance(saved, list) and isinstance(found, list):
        if len(saved) != len(found):
            yield f"{place}: expected {len(saved)} entries, found {len(found)}"
        for index, pair in enumerate(zip(saved, found, strict=False)):
            yield from differences(*pair, f"{place}[{index}]", spread)
    elif isinstance(saved, float) and isinstance(found, float):
        if not np.isclose(found, saved, rtol=1e-9, atol=0):
            yield f"{place}: expected {saved!r}, found {found!r}"
    elif type(saved) is not type(found) or saved != found:
        yield f"{place}: expected {ascii(saved)[:200]}, found {ascii(found)[:200]}"
