"""Running the measurements on a model, to save them or to compare them with those that are saved."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lab.files import BookError, short_name
from lab.pretrained import _exam, _prediction, _retrieval, _speed, _weights
from lab.pretrained._comparison import differences
from lab.pretrained._loading import Loaded, fetch, is_embedder, load
from lab.pretrained._targets import Target
from lab.pretrained.records import Record, _save_record, load_record


@dataclass(frozen=True)
class Measurement:
    take: Callable[[Loaded, int | None], dict[str, Any]]  # the number limits it to its first items
    sample: int | None = None  # how many items a check repeats
    per_item: tuple[str, ...] = ()  # the values that have an entry for each item
    spread: float = 1e-4  # how far its arrays move between processors


MEASUREMENTS = {
    "embeddings": Measurement(_retrieval.measure_embeddings),
    "parameters": Measurement(_weights.measure_parameters),
    "logits": Measurement(_prediction.measure_logits),
    "quantization": Measurement(_weights.measure_quantization, 2, ("characters", "nats", "leads"), spread=2e-3),
    "exam": Measurement(_exam.measure_exam, 20, ("letter_nats", "option_nats")),
    "answers": Measurement(_retrieval.measure_answers, 6, ("answers",)),
    "speed": Measurement(_speed.measure_speed),
}


def _locate(target: Target) -> tuple[Path, dict[str, Any]]:
    """The model's folder, and what a record says of its origin."""
    if isinstance(target.source, Path):
        return target.source, {"model": str(target.source), "revision": None}
    folder = fetch(target.source, target.revision)
    return folder, {"model": target.source, "revision": folder.name}


def _chosen(target: Target, folder: Path, only: Sequence[str]) -> list[str]:
    suitable = target.measurements or [name for name in MEASUREMENTS if (name == "embeddings") == is_embedder(folder)]
    if not (chosen := [name for name in suitable if not only or name in only]):
        raise BookError(f"{target.name} has no such measurement. It has: {', '.join(suitable)}.")
    return chosen


def _refuse_anothers_records(target: Target) -> None:
    for name in MEASUREMENTS:
        try:
            owner = load_record(name, target.records).model
        except BookError:  # absent or damaged, and so free to be written
            continue
        if owner != str(target.source):
            raise BookError(f"{target.records} holds the records of {owner!r}: choose another folder with --out.")


def measure(target: Target, only: Sequence[str]) -> None:
    _refuse_anothers_records(target)
    folder, origin = _locate(target)
    names, model = _chosen(target, folder, only), load(folder)
    versions = {library: version(library) for library in ("torch", "transformers", "tokenizers", "numpy")}
    try:
        target.records.mkdir(parents=True, exist_ok=True)  # fail now, not after the work
        for name in names:
            start, path = time.monotonic(), target.records / f"{name}.json"
            _save_record(Record(**origin, versions=versions, values=MEASUREMENTS[name].take(model, None)), path)
            print(f"wrote {short_name(path)} ({time.monotonic() - start:.0f} s)")
    except OSError as error:
        raise BookError(f"Cannot write to {target.records}: {error.strerror}.") from None


def drift(target: Target, only: Sequence[str]) -> Iterator[str]:
    """Measure a sample again, and list how it differs from the records. Times are never compared."""
    folder, origin = _locate(target)
    if not (names := [name for name in _chosen(target, folder, only) if name != "speed"]):
        raise BookError("Speed differs from run to run, so there is nothing to check.")
    records, model = {name: load_record(name, target.records) for name in names}, load(folder)
    for name, record in records.items():
        measurement, place = MEASUREMENTS[name], f"{target.name} {name}"
        sample = {key: record[key][: measurement.sample] for key in measurement.per_item if key in record.values}
        found = [
            *differences(record.revision, origin["revision"], f"{place}.revision"),
            *differences(record.values | sample, measurement.take(model, measurement.sample), place, measurement.spread),
        ]
        extent = f" (the first {measurement.sample} items)" if measurement.sample else ""
        print(f"{place}: {'differs' if found else 'agrees'}{extent}")
        yield from found
