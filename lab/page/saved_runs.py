"""Experiments too long for a page: replay their first steps live and, if those agree, load the rest."""

import base64
import sys
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from typing import Any

import torch
from tqdm import tqdm

from lab.files import BookError, short_name
from lab.page import _channel, _run_files
from lab.page._reference import value_drift
from lab.page._run_files import Run
from lab.page._run_inputs import describe

__all__ = ["Run", "saved_run"]

Experiment = Callable[..., Generator[dict[str, float], None, dict[str, torch.Tensor] | None]]


def _first_drift(expected: Mapping[str, Any], found: Mapping[str, Any], kind: str, spread: float = 0.0) -> str | None:
    for name in {**expected, **found}:
        if drift := value_drift(expected.get(name), found.get(name), kind, spread):
            return f"{name}: {drift}"
    return None


def _replay_objection(saved: Run, live: Iterator[dict[str, float]], replay: int) -> str | None:
    for number, expected in enumerate(saved.steps[:replay], start=1):
        if drift := _first_drift(expected, next(live, {}), "computed"):
            return f"The code no longer gives the saved run (step {number}, {drift})."
    return None


def saved_run(
    name: str,
    experiment: Experiment,
    inputs: Mapping[str, Any],
    *,
    replay: int,
    summarize: Callable[[Run], Mapping[str, float]],
    spread: float = 0.0,
    rerun: bool = False,
) -> Run:
    """The outcome of `experiment(**inputs)`, which yields a dict of numbers per step and may return weights.

    It runs whole if `rerun` is set, an input changed, or the first `replay` steps disagree with the saved ones.
    `lmbook check --fresh` always runs it whole, and holds what `summarize` returns to a trained tolerance that
    follows from `spread`.
    """
    if replay < 1:
        raise ValueError(f"replay must be at least 1, got {replay}")
    command, described, started = _channel.command(), describe(inputs), time.monotonic()
    run, generator = Run([], {}), experiment(**inputs)

    def recorded_steps() -> Iterator[dict[str, float]]:
        while True:
            try:
                run.steps.append(next(generator))
            except StopIteration as end:
                run.weights.update(end.value or {})
                return
            yield run.steps[-1]

    live, saved = recorded_steps(), Run([], {})
    try:
        saved, saved_inputs = _run_files.load(name)
        changed = [key for key in saved_inputs | described if saved_inputs.get(key) != described.get(key)]
        objection = f"Changed since the run was saved: {', '.join(changed)}." if changed else None
        objection = objection or _replay_objection(saved, live, replay)
    except BookError as error:
        objection = str(error)
    if objection and command == "check":
        raise BookError(f"Saved run {name}: {objection}")

    if not (objection or rerun or _channel.fresh()):
        _channel.notice(
            f"The experiment ran just now as far as record {len(run.steps):,} of {len(saved.steps):,}. "
            "That agrees with the saved run, so the rest was loaded."
        )
        return saved

    total = None if objection else len(saved.steps)
    for _ in tqdm(live, name, total, initial=len(run.steps), leave=False, file=sys.stdout, disable=bool(command)):
        pass
    if command == "check":
        expected, found = ({"steps": len(each.steps), **summarize(each)} for each in (saved, run))
        _channel.report("summaries", name=name, expected=expected, found=found)
        if drift := _first_drift(expected, found, "trained", spread):
            raise BookError(f"Saved run {name}: running it whole gave another outcome ({drift}).")
        _channel.notice("The whole experiment ran just now, and agrees with the saved run, which is shown.")
        return saved

    files = _run_files.as_files(name, run, described, time.monotonic() - started) if command == "accept" else {}
    encoded = {short_name(path): base64.b64encode(content).decode() for path, content in files.items()}
    _channel.report("ran whole", name=name, objection=objection, files=encoded)
    _channel.notice(f"{objection or ''} The whole experiment ran just now.".strip())
    return run
