"""Checkers for the exercises on word vectors."""

import math
from collections.abc import Callable

import numpy as np

from lab.page.checker import Case, verdict


def check_nearest(nearest: Callable[[np.ndarray, int], int]) -> None:
    cases = [
        Case((np.array([[1.0, 0.0], [0.0, 1.0], [0.9, 0.1]]), 0), 2, "a row is not its own neighbour"),
        Case(
            (np.array([[3.0, 4.0], [40.0, 0.0], [4.0, 3.0]]), 0), 2, "a long row wins the dot product, not the cosine"
        ),
        Case((np.array([[1.0, 0.0], [1.0, 1.0], [50.0, 1.0]]), 0), 2, "compare directions, not distances"),
        Case((np.array([[-1.0, 0.1], [1.0, 0.0], [-1.0, 1.0]]), 1), 2, "the best cosine can be negative"),
    ]
    print(verdict(nearest, cases))


def check_best_score(best_score: Callable[[int, int, float, int], float]) -> None:
    cases = [
        Case((10, 100, 0.1, 1), 0.0, "real and noise pairs are equally common here, so the score is neutral"),
        Case((40, 100, 0.1, 1), math.log(4), "use the natural logarithm"),
        Case((40, 100, 0.1, 5), math.log(0.8), "more negatives make every pair look more like noise"),
    ]
    print(verdict(best_score, cases))
