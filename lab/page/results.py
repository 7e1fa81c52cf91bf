"""Opening a page, naming its results, and stating the conditions behind its conclusions."""

import math
from typing import SupportsFloat

import numpy as np
from numpy.typing import ArrayLike

from lab.files import BookError
from lab.page import _channel
from lab.page._reference import KINDS, read_reference, value_drift
from lab.page.figures import use_book_style

_book_values: dict[str, dict] = {}


def begin(page: str) -> None:
    """Set the figure style and, in Jupyter, load the book's results for this page to compare yours with."""
    use_book_style()
    _book_values.clear()
    _channel.report("begin", page=page)
    if not _channel.command():
        try:
            _book_values.update(read_reference(page)["values"])
        except BookError as error:
            _channel.notice(f"Your results will not be compared with the book's. {error}")


def result(name: str, value: SupportsFloat | str, kind: str | None = None, spread: float = 0.0) -> None:
    """Record a named result. Whole numbers and strings are exact, and other numbers computed, unless `kind` says.

    A trained result needs the `spread` that was measured across processors and thread counts.
    """
    plain = np.asarray(value).item()
    kind = kind or ("computed" if isinstance(plain, float) else "exact")
    if kind not in KINDS:
        raise ValueError(f"kind must be one of {', '.join(KINDS)}, got {kind!r}")
    if spread < 0 or (spread and kind != "trained"):
        raise ValueError("spread is a positive number, and only for a trained result")
    finite = not isinstance(plain, float) or math.isfinite(plain)
    _channel.report("result", name=name, value=plain if finite else None, kind=kind, spread=spread)
    if name in _book_values and (drift := value_drift(_book_values[name].get("value"), plain, kind, spread)):
        _channel.notice(f"Your {name} is not the book's ({drift}). That is natural if you changed something above.")


def claim(statement: str, holds: ArrayLike) -> None:
    """Tie a conclusion in the text to a condition on computed values. A false one explains itself."""
    if np.ndim(holds) or np.asarray(holds).dtype != bool:
        raise TypeError(f"a claim needs one True or False, got {type(holds).__name__}")
    _channel.report("claim", statement=statement, holds=bool(holds))
    if not holds:
        _channel.notice(f"The text says: “{statement}”. That is not true of this run, so trust the numbers here.")
