"""What a saved run keeps of its inputs, so that a change to any of them is noticed."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from lab.files import digest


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
