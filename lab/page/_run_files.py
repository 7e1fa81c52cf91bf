"""A saved run on disk: NAME.json with its inputs and steps, and NAME.safetensors if it made weights."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch

from lab.files import SOURCES, digest, read_bytes, read_json, readable_json, unreadable

_FORMAT = 1
_REMEDY = "make it anew with `lmbook accept PAGE`"


@dataclass(frozen=True)
class Run:
    """What an experiment yielded, step by step, and the weights it returned."""

    steps: list[dict[str, float]]
    weights: dict[str, torch.Tensor]

    def column(self, name: str) -> np.ndarray:
        """One quantity, from every step that reported it."""
        return np.array([step[name] for step in self.steps if name in step])


def _digest(content: bytes) -> str:
    return f"sha256:{digest(content)}"


def describe(value: Any, name: str = "") -> dict[str, Any]:
    """An experiment's inputs, flattened: settings as they are, and data and models by their hashes."""
    if isinstance(value, torch.nn.Module):
        return {name: _digest(repr(describe(value.state_dict())).encode())}
    if isinstance(value, torch.Tensor | np.ndarray):
        array = value.detach().numpy() if isinstance(value, torch.Tensor) else value
        return {name: _digest(repr(array.shape).encode() + array.tobytes())}
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, list | tuple):
        value = dict(enumerate(value))
    if isinstance(value, Mapping):
        parts = (describe(item, f"{name}.{key}" if name else str(key)) for key, item in value.items())
        return {key: item for part in parts for key, item in part.items()}
    if isinstance(value, str) and len(value) > 80:
        return {name: _digest(value.encode())}
    if value is None or isinstance(value, str | int | float):
        return {name: value}
    raise TypeError(f"a saved run cannot record the input {name!r}, a {type(value).__name__}")


def _paths(name: str) -> tuple[Path, Path]:
    return SOURCES / "Runs" / f"{name}.json", SOURCES / "Runs" / f"{name}.safetensors"


def as_files(name: str, run: Run, inputs: dict[str, Any], seconds: float) -> dict[Path, bytes]:
    record_path, weights_path = _paths(name)
    files = {weights_path: safetensors.torch.save(run.weights)} if run.weights else {}
    record = {
        "format": _FORMAT,
        "inputs": inputs,
        "versions": {"torch": str(torch.__version__), "numpy": np.__version__},
        "seconds": round(seconds),
        "weights": _digest(files[weights_path]) if files else None,
        "steps": run.steps,
    }
    return files | {record_path: (readable_json(record) + "\n").encode()}


def load(name: str) -> tuple[Run, dict[str, Any]]:
    """A saved run, and the description of the inputs that it had."""
    record_path, weights_path = _paths(name)
    record = read_json(record_path, _FORMAT, _REMEDY)
    try:
        steps, inputs, stored = [dict(step) for step in record["steps"]], dict(record["inputs"]), record["weights"]
    except (KeyError, TypeError, ValueError):
        raise unreadable(record_path, "it is damaged", _REMEDY) from None
    if stored is None:
        return Run(steps, {}), inputs
    content = read_bytes(weights_path, _REMEDY)
    if _digest(content) != stored:
        raise unreadable(weights_path, f"it is not the file that {record_path.name} describes", _REMEDY)
    return Run(steps, safetensors.torch.load(content)), inputs
