"""Checkers for the exercises on pretraining data."""

from collections.abc import Callable

from lab.page.checker import Case, verdict


def check_survivors(survivors: Callable[[int, list[tuple[int, int]]], list[int]]) -> None:
    cases = [
        Case((3, []), [0, 1, 2], "with no pairs, every document is a group of its own"),
        Case((4, [(0, 2)]), [0, 1, 3], "keep the lowest number of each group, in rising order"),
        Case((3, [(0, 2), (1, 2)]), [0], "0 and 1 are in one group, because each is paired with 2"),
        Case((6, [(3, 4), (2, 3), (1, 5), (0, 4)]), [0, 1], "a late pair can join two groups that already exist"),
    ]
    print(verdict(survivors, cases))


def check_epochs(epochs: Callable[[list[float], list[float], float], list[float]]) -> None:
    cases = [
        Case(([100], [1], 300), [3.0], "tokens drawn from a source, divided by the tokens that it has"),
        Case(([900, 100], [0.5, 0.5], 900), [0.5, 4.5], "a source supplies its weight's share of the budget"),
        Case(([50, 50], [3, 1], 100), [1.5, 0.5], "the weights need not sum to 1, so divide by their total"),
    ]
    print(verdict(epochs, cases))
