"""Saved measurements: MODEL/NAME.json, and MODEL/NAME.safetensors for arrays. Reading them needs only NumPy."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from lab.files import SOURCES, digest, read_companion, read_json, readable_json, unreadable, write_atomically
from lab.pretrained._catalogue import BOOK_MODELS

MEASUREMENTS = SOURCES / "Measurements"
_FORMAT = 1
_REMEDY = "make it with `lmbook measure`"


@dataclass(frozen=True, kw_only=True)
class Record:
    """What one measurement of one model found. `record["logits"]` is short for `record.values["logits"]`."""

    model: str  # a hub id, or a folder's path
    revision: str  # for a folder, a hash of its config and weights
    versions: dict[str, str]
    values: dict[str, Any]

    def __getitem__(self, name: str) -> Any:
        return self.values[name]


def load_record(measurement: str, model: str | Path) -> Record:
    """`model` is "135M", "360M", "1.7B" or "MiniLM", or else a folder that `lmbook measure` wrote."""
    folder = MEASUREMENTS / model if model in BOOK_MODELS else Path(model)
    path = folder / f"{measurement}.json"
    stored = read_json(path, _FORMAT, _REMEDY)
    try:
        origin = {field: stored[field] for field in ("model", "revision", "versions")}
        values, arrays_digest = dict(stored["values"]), stored["arrays"]
    except (KeyError, TypeError, ValueError):
        raise unreadable(path, "it is damaged", _REMEDY) from None
    if arrays_digest is not None:
        values |= safetensors.numpy.load(read_companion(path, arrays_digest, _REMEDY))
    return Record(**origin, values=values)


def _save_record(record: Record, path: Path) -> None:
    arrays = {name: value.copy() for name, value in record.values.items() if isinstance(value, np.ndarray)}
    content = safetensors.numpy.save(arrays)  # the copies are contiguous, which the format assumes
    description = readable_json(
        {
            "format": _FORMAT,
            "model": record.model,
            "revision": record.revision,
            "versions": record.versions,
            "arrays": digest(content) if arrays else None,
            "values": {name: value for name, value in record.values.items() if name not in arrays},
        }
    )
    if arrays:
        write_atomically(path.with_suffix(".safetensors"), content)
    write_atomically(path, (description + "\n").encode())
