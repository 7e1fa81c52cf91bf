"""Turning what a caller passed into numbers, or saying why that cannot be done."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def numbers(values: ArrayLike, name: str, finite: bool = True) -> Floats:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must hold only numbers, in rows of equal length") from None
    if array.size == 0:
        raise ValueError(f"{name} is empty")
    if np.isnan(array).any() or (finite and np.isinf(array).any()):
        raise ValueError(f"{name} holds NaN or an infinite value")
    return array


def vector(values: ArrayLike, name: str, finite: bool = True) -> Floats:
    array = numbers(values, name, finite)
    if array.ndim != 1:
        raise ValueError(f"{name} must be a flat list of numbers, got shape {array.shape}")
    return array


def vector_pair(first: ArrayLike, second: ArrayLike, name: str) -> tuple[Floats, Floats]:
    left, right = vector(first, f"the first {name}"), vector(second, f"the second {name}")
    if len(left) != len(right):
        raise ValueError(f"the {name}s have unequal lengths: {len(left)} and {len(right)}")
    return left, right


def whole(value: float, name: str, least: int) -> int:
    if not (math.isfinite(value) and value == int(value) and value >= least):
        raise ValueError(f"{name} must be a whole number, at least {least}, got {value}")
    return int(value)


def positive(value: float, name: str) -> float:
    if not 0 < value < math.inf:
        raise ValueError(f"{name} must be above zero and finite, got {value}")
    return float(value)


def not_negative(value: float, name: str) -> float:
    if not 0 <= value < math.inf:
        raise ValueError(f"{name} must be zero or more and finite, got {value}")
    return float(value)
