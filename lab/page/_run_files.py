"""A saved run on disk: NAME.json with its inputs and steps, and NAME.safetensors if it made weights."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch

from lab.files import digest, read_companion, readable_json, unreadable
from lab.page._run_record import FORMAT, REMEDY, read_record, record_path


@dataclass(frozen=True)
class Run:
    """What an experiment yielded, step by step, and the weights it returned."""

    steps: list[dict[str, float]]
    weights: dict[str, torch.Tensor]

    def column(self, name: str) -> np.ndarray:
        """One quantity, from every step that reported it."""
        return np.array([step[name] for step in self.steps if name in step])


def as_files(name: str, run: Run, inputs: dict[str, Any], seconds: float) -> dict[Path, bytes]:
    path, weights = record_path(name), safetensors.torch.save(run.weights)
    record = {
        "format": FORMAT,
        "inputs": inputs,
        "versions": {"torch": str(torch.__version__), "numpy": np.__version__},
        "seconds": round(seconds),
        "weights": f"sha256:{digest(weights)}" if run.weights else None,
        "steps": run.steps,
    }
    files = {path.with_suffix(".safetensors"): weights} if run.weights else {}
    return files | {path: (readable_json(record) + "\n").encode()}


def load(name: str) -> tuple[Run, dict[str, Any]]:
    """A saved run, and the description of the inputs that it had."""
    record = read_record(name)
    try:
        steps, inputs, stored = [dict(step) for step in record["steps"]], dict(record["inputs"]), record["weights"]
    except (KeyError, TypeError, ValueError):
        raise unreadable(record_path(name), "it is damaged", REMEDY) from None
    if stored is None:
        return Run(steps, {}), inputs
    content = read_companion(record_path(name), str(stored).removeprefix("sha256:"), REMEDY)
    return Run(steps, safetensors.torch.load(content)), inputs
