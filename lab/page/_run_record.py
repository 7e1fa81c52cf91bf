"""A saved run's JSON record. It stands apart from `_run_files`, so that the build can read it without PyTorch."""

from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import Any

from lab.files import SOURCES, read_json

FORMAT = 1
REMEDY = "make it anew with `lmbook accept PAGE`"


def record_path(name: str) -> Path:
    return SOURCES / "Runs" / f"{name}.json"


def read_record(name: str) -> dict[str, Any]:
    return read_json(record_path(name), FORMAT, REMEDY)


def recorded_seconds(inputs: Iterable[str]) -> dict[str, int]:
    """How long each saved run took, of those among the files that a page reads."""
    names = [path.stem for path in map(PurePosixPath, inputs) if path.match("Sources/Runs/*.json")]
    return {name: read_record(name)["seconds"] for name in names}
