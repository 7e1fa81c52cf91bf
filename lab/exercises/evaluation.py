"""Checkers for the exercises on evaluation."""

from collections.abc import Callable

from lab.page.checker import Case, verdict


def check_clustered_error(clustered_error: Callable[[list[list[int]]], float]) -> None:
    cases = [
        Case(([[1, 0], [0, 1]],), 0.0, "first take each cluster's mean; here they do not vary"),
        Case(([[1, 1], [0, 0]],), 0.5, "divide by the number of clusters less 1 for the variance"),
        Case(([[1, 1], [1, 0], [1, 0], [1, 0]],), 0.125, "divide by the root of the clusters, not of the questions"),
    ]
    print(verdict(clustered_error, cases))


def check_fair_verdict(fair_verdict: Callable[[Callable[[str, str], int], str, str], float]) -> None:
    def likes_the_first(first: str, second: str) -> int:
        return 0

    def likes_the_longer(first: str, second: str) -> int:
        return int(len(second) > len(first))

    cases = [
        Case((likes_the_first, "a", "b"), 0.5, "ask in both orders"),
        Case((likes_the_longer, "aaa", "b"), 1.0, "in the second order, a wins if the judge says 1"),
        Case((likes_the_longer, "a", "bbb"), 0.0),
    ]
    print(verdict(fair_verdict, cases))
