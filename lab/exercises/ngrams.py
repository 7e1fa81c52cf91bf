"""Checkers for the exercises on n-gram models."""

from collections import Counter
from collections.abc import Callable

from lab.page.checker import Case, verdict


def check_perplexity(perplexity: Callable[[list[float]], float]) -> None:
    cases = [
        Case(([0.25, 0.25, 0.25],), 4.0, "a fair choice among four has perplexity 4; use one base throughout"),
        Case(([0.5, 0.125],), 4.0, "average the logarithms, not the probabilities"),
        Case(([1.0],), 1.0),
        Case(([1e-50] * 8,), 1e50, "this product rounds to zero: add logarithms instead"),
    ]
    print(verdict(perplexity, cases))


def check_witten_bell(witten_bell: Callable[[Counter[str], str, float], float]) -> None:
    cases = [
        Case((Counter(be=3, go=1), "be", 0.25), (3 + 2 * 0.25) / 6, "T counts distinct followers: here 2"),
        Case((Counter(be=3, go=1), "die", 0.25), 2 * 0.25 / 6, "an unseen token still gets a share of the lower order"),
        Case((Counter(be=9), "be", 0.5), 9.5 / 10),
        Case((Counter(), "be", 0.3), 0.3, "an unseen context passes the lower order through"),
    ]
    print(verdict(witten_bell, cases))
