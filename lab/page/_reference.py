"""The stored reference of a page, and how far a number may be from it. docs/gate.md explains the figures."""

from pathlib import Path
from typing import Any

from lab.files import SOURCES, read_json, readable_json, unreadable, write_atomically

FORMAT = 1
KINDS = ("exact", "computed", "trained", "machine")
RELATIVE, FLOOR = 2e-5, 2e-6  # rounding in single precision
MARGIN = 4  # times the measured spread of a trained value


def tolerance(expected: float, kind: str, spread: float = 0.0) -> float:
    if kind == "exact" or (kind == "computed" and isinstance(expected, int)):
        return 0.0
    return max(FLOOR, RELATIVE * abs(expected), MARGIN * spread)


def value_drift(expected: object, found: object, kind: str, spread: float = 0.0) -> str | None:
    """What is wrong with a value, or None if it is close enough. NaN is never close."""
    if kind == "machine":
        return None
    if isinstance(expected, int | float) and isinstance(found, int | float):
        allowed = tolerance(expected, kind, spread)
        if abs(found - expected) <= allowed:
            return None
        return f"expected {expected:.10g}, found {found:.10g}, tolerance {allowed:.2g}"
    return None if expected == found else f"expected {expected!r}, found {found!r}, tolerance 0"


def reference_path(page: str) -> Path:
    return SOURCES / "Reference" / f"{page}.json"


def read_reference(page: str) -> dict[str, Any]:
    path, remedy = reference_path(page), f"write it anew with `lmbook accept {page}`"
    stored = read_json(path, FORMAT, remedy)
    for section, form, entry_form in [
        ("values", dict, dict),
        ("claims", list, str),
        ("inputs", dict, str),
        ("shown", dict, dict),
    ]:
        content = stored.setdefault(section, form())
        entries = content.values() if isinstance(content, dict) else content
        if not isinstance(content, form) or not all(isinstance(entry, entry_form) for entry in entries):
            raise unreadable(path, f'its "{section}" section is damaged', remedy)
    return stored


def write_reference(page: str, held: dict[str, Any]) -> None:
    write_atomically(reference_path(page), (readable_json({"format": FORMAT, **held}) + "\n").encode())
