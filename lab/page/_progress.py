"""What the page in this kernel has found so far. Running a cell again replaces what it found before."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Progress:
    book_values: dict[str, dict[str, Any]] = field(default_factory=dict)
    values: dict[str, dict[str, Any]] = field(default_factory=dict)
    claims: dict[str, bool] = field(default_factory=dict)
    own_text: bool = False


progress = Progress()
