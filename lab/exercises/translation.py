"""Checkers for the exercises on translation."""

from collections.abc import Callable

from lab.page.checker import Case, verdict


def check_agreed_links(agreed_links: Callable[[list[int | None], list[int | None]], list[tuple[int, int]]]) -> None:
    cases = [
        Case(([0, 1], [0, 1]), [(0, 0), (1, 1)], "a link is (English position, Spanish position)"),
        Case(([0, 0], [1]), [(0, 1)], "keep a link only if each word chose the other"),
        Case(([2, None, 0], [2, None, 0]), [(0, 2), (2, 0)], "None stands for NULL; sort the links"),
    ]
    print(verdict(agreed_links, cases))


def check_sampling_shares(sampling_shares: Callable[[list[float], float], list[float]]) -> None:
    cases = [
        Case(([90, 10], 1.0), [0.9, 0.1], "an exponent of 1 keeps the natural shares"),
        Case(([90, 10], 0.5), [0.75, 0.25], "raise to the power first, and then make the shares sum to 1"),
        Case(([900, 90, 10], 0.0), [1 / 3, 1 / 3, 1 / 3]),
    ]
    print(verdict(sampling_shares, cases))
