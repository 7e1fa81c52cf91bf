"""Checkers for the exercises on retrieval and agents."""

import math
from collections.abc import Callable

from lab.page.checker import Case, verdict


def check_ndcg(ndcg: Callable[[list[int], int], float]) -> None:
    cases = [
        Case(([2, 1, 0], 3), 1.0, "the best possible order scores 1"),
        Case(([0, 1], 2), 1 / math.log2(3), "ranks count from 1, so the second is divided by log2(3)"),
        Case(([1, 0, 2], 1), 0.5, "find the best order from all the grades, and then cut it at k"),
    ]
    print(verdict(ndcg, cases))


def check_fuse(fuse: Callable[[list[list[str]], int], list[str]]) -> None:
    cases = [
        Case(([["a", "b"]], 60), ["a", "b"], "the highest total comes first"),
        Case(([["a", "b"], ["c", "d", "b"]], 60), ["b", "a", "c", "d"], "add up over lists; ties go alphabetically"),
        Case(([["a", "b"], ["c", "d", "b"]], 0), ["a", "c", "b", "d"], "use the constant given, and ranks from 1"),
    ]
    print(verdict(fuse, cases))
