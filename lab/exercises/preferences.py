"""Checkers for the exercises on learning from preferences."""

import math
from collections.abc import Callable

from lab.page.checker import Case, verdict


def check_best_of(best_of: Callable[[list[float], int], list[float]]) -> None:
    cases = [
        Case(([0.5, 0.3, 0.2], 1), [0.5, 0.3, 0.2], "the best of one is an ordinary sample"),
        Case(([0.5, 0.5], 2), [0.25, 0.75], "the worst reply is chosen only if every sample is that reply"),
        Case(([0.5, 0.3, 0.2], 2), [0.25, 0.39, 0.36], "P(none better than this) minus P(all worse than this)"),
    ]
    print(verdict(best_of, cases))


def check_clipped(clipped: Callable[[float, float, float], float]) -> None:
    cases = [
        Case((1.1, 2.0, 0.2), 2.2, "inside the limits, this is the ratio times the advantage"),
        Case((1.5, 2.0, 0.2), 2.4, "a good reply earns nothing more beyond 1 + limit"),
        Case((0.5, -1.0, 0.2), -0.8, "a bad one earns nothing more below 1 - limit"),
        Case((math.e, -1.0, 0.2), -math.e, "a move in the wrong direction is never forgiven: take the smaller"),
    ]
    print(verdict(clipped, cases))
