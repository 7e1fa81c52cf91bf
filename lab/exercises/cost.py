"""Checkers for the exercises on what a run costs."""

from collections.abc import Callable

from lab.page.checker import Case, verdict


def check_energy_of(energy_of: Callable[[list[float], list[float]], float]) -> None:
    cases = [
        Case(([0.0, 2.0], [10.0, 10.0]), 20.0, "joules are watts times seconds"),
        Case(([0.0, 1.0], [10.0, 30.0]), 20.0, "between two readings, use the mean of both"),
        Case(([0.0, 1.0, 5.0], [40.0, 10.0, 10.0]), 65.0, "the readings are not evenly spaced"),
        Case(([7.0, 8.0], [5.0, 5.0]), 5.0, "the clock need not start at zero"),
    ]
    print(verdict(energy_of, cases))


def check_experts_fetched(experts_fetched: Callable[[int, int, int], float]) -> None:
    cases = [
        Case((8, 2, 1), 2.0, "one token fetches just its own"),
        Case((8, 2, 2), 3.5, "two tokens may pick the same expert: find the chance that nobody picks a given one"),
        Case((4, 4, 10), 4.0),
        Case((2, 1, 3), 1.75),
    ]
    print(verdict(experts_fetched, cases))
