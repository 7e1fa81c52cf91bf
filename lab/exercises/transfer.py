"""Checkers for the exercises on pretraining and transfer."""

from collections.abc import Callable

from lab.page.checker import Case, verdict


def check_restore(restore: Callable[[list[str], list[str]], list[str]]) -> None:
    cases = [
        Case((["to", "be"], []), ["to", "be"], "with no markers, the input is the text"),
        Case((["to", "<0>", "not"], ["<0>", "be", "or"]), ["to", "be", "or", "not"], "a span may hold several tokens"),
        Case(
            (["<0>", "be", "<1>"], ["<0>", "to", "<1>", "or", "not"]),
            ["to", "be", "or", "not"],
            "a span ends where the next marker begins",
        ),
    ]
    print(verdict(restore, cases))


def check_stop_early(stop_early: Callable[[list[float], int], tuple[int, int]]) -> None:
    cases = [
        Case(([3.0, 2.0, 1.0], 1), (2, 2), "if the loss never stops falling, stop at the last evaluation"),
        Case(([3.0, 2.0, 2.5, 1.0], 1), (1, 2), "you cannot see losses that come after you have stopped"),
        Case(([3.0, 2.0, 2.5, 1.0, 1.5, 1.2, 0.5], 2), (3, 5), "compare with the best so far, not with the one before"),
        Case(([2.0, 2.0, 1.0], 1), (0, 1), "an equal loss is no improvement"),
    ]
    print(verdict(stop_early, cases))
