"""Checkers for the exercises on in-context learning."""

from collections.abc import Callable

from lab.page.checker import Case, verdict


def check_calibrate(calibrate: Callable[[list[float], list[float]], list[float]]) -> None:
    cases = [
        Case(([0.7, 0.3], [0.5, 0.5]), [0.7, 0.3], "an even baseline changes nothing; the result must sum to 1"),
        Case(([0.8, 0.2], [0.8, 0.2]), [0.5, 0.5], "divide each probability by its baseline, then rescale"),
        Case(([0.6, 0.3, 0.1], [0.6, 0.1, 0.1]), [0.2, 0.6, 0.2]),
    ]
    print(verdict(calibrate, cases))


def check_induce(induce: Callable[[str], str | None]) -> None:
    cases = [
        Case(("abca",), "b", "find the last token earlier in the text, and give what came after it"),
        Case(("abc",), None, "the last token does not count as an earlier occurrence of itself"),
        Case(("abaca",), "c", "if there are several, use the most recent"),
        Case(("baa",), "a", "what came after may be the last token itself"),
    ]
    print(verdict(induce, cases))
