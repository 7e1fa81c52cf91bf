"""Checkers for the exercises on scaling laws."""

import math
from collections.abc import Callable

from lab.page.checker import Case, verdict
from lab.studies.scaling_law import ScalingLaw


def check_allocate(allocate: Callable[[float, float], tuple[float, float]]) -> None:
    cases = [
        Case((600.0, 1.0), (10.0, 10.0), "the work is 6 × parameters × tokens"),
        Case((1.2e20, 20.0), (1e9, 2e10), "put D = ratio × N into C = 6 N D, and solve for N"),
        Case((4.8e20, 20.0), (2e9, 4e10), "four times the work doubles both"),
    ]
    print(verdict(allocate, cases))


def check_tokens_needed(tokens_needed: Callable[[ScalingLaw, float, float], float]) -> None:
    law = ScalingLaw(1.0, 8.0, 6.0, 1.0, 0.5)
    cases = [
        Case((law, 8.0, 4.0), 9.0, "take the floor and the size term from the target; the data term may have the rest"),
        Case((law, 16.0, 2.0), 144.0, "solve B / D^b = rest for D"),
        Case((law, 2.0, 4.0), math.inf, "a model that is too small never gets there"),
    ]
    print(verdict(tokens_needed, cases))
