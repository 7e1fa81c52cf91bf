"""Checkers for the exercises on model specs."""

from collections.abc import Callable

from lab.page.checker import Case, verdict


def check_exact_count(exact_count: Callable[..., int]) -> None:
    cases = [
        Case((10, 4, 1, 2, 2, 2, 8, True), 212, "a layer has two norms, and there is one more at the end"),
        Case((10, 4, 1, 2, 2, 2, 8, False), 252, "an untied model has two tables"),
        Case((10, 4, 3, 2, 1, 2, 8, True), 500, "the key and value matrices shrink with g"),
        Case((10, 4, 1, 2, 1, 3, 8, True), 220, "h times d_k need not be the width"),
    ]
    print(verdict(exact_count, cases))


def check_tokens_that_fit(tokens_that_fit: Callable[[int, int, int, int, int], int]) -> None:
    cases = [
        Case((1000, 10, 4, 0, 8), 25, "with no sliding layers, divide the room by the cost of a token"),
        Case((1000, 10, 2, 2, 8), 42, "past the window, the sliding layers cost a fixed amount"),
        Case((200, 10, 2, 2, 8), 5, "inside the window, every layer still grows"),
        Case((1015, 10, 2, 2, 8), 42, "round down to whole tokens"),
    ]
    print(verdict(tokens_that_fit, cases))
