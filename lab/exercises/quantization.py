"""Checkers for the exercises on bits and rounding."""

from collections.abc import Callable

import numpy as np

from lab.page.checker import Case, verdict


def check_fp4_value(fp4_value: Callable[[str], float]) -> None:
    cases = [
        Case(("0010",), 1.0, "the offset is 1, so an exponent field of 1 stands for 2 to the power 0"),
        Case(("0111",), 6.0, "the one fraction bit is worth a half"),
        Case(("1101",), -3.0, "the first bit is the sign"),
        Case(("0001",), 0.5, "with an exponent field of 0 there is no leading 1, and the power is that of field 1"),
        Case(("0000",), 0.0),
    ]
    print(verdict(fp4_value, cases))


def check_shifted_round(shifted_round: Callable[[np.ndarray, int], np.ndarray]) -> None:
    cases = [
        Case((np.array([0.0, 1.2, 3.0]), 2), [0.0, 1.0, 3.0], "four levels have three steps between them"),
        Case((np.array([5.0, 5.9, 6.2, 8.0]), 2), [5.0, 6.0, 6.0, 8.0], "subtract the smallest, and add it back"),
        Case((np.array([-1.0, 0.2, 0.4, 2.0]), 1), [-1.0, -1.0, -1.0, 2.0]),
        Case((np.array([0.5, 0.5]), 4), [0.5, 0.5], "equal weights give a step of 0"),
    ]
    print(verdict(shifted_round, cases))
