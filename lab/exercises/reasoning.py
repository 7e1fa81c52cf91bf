"""Checkers for the exercises on reasoning."""

from collections.abc import Callable

from lab.page.checker import Case, verdict


def check_majority_right(majority_right: Callable[[float, int], float]) -> None:
    cases = [
        Case((0.7, 1), 0.7, "one vote is one sample"),
        Case((0.6, 3), 0.648, "add up two right and three right; two right can happen in three orders"),
        Case((0.6, 2), 0.6, "a tie counts half"),
    ]
    print(verdict(majority_right, cases))


def check_first_slip(first_slip: Callable[[list[int], list[int]], int | None]) -> None:
    cases = [
        Case(([3, 4, 5], [3, 7, 2]), None, "each total is the last digit of the sum"),
        Case(([3, 4, 5], [4, 8, 3]), 0, "the first total must be the first digit"),
        Case(([3, 4, 5], [3, 8, 2]), 1, "a right final answer does not excuse a wrong step"),
    ]
    print(verdict(first_slip, cases))
