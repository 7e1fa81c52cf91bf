"""Checkers for the exercises on fine-tuning."""

from collections.abc import Callable

import torch
from torch import Tensor

from lab.page.checker import Case, verdict


def check_side_path(side_path: Callable[[Tensor, Tensor, Tensor, Tensor, float], Tensor]) -> None:
    x, weight = torch.tensor([[1.0, 2.0, 3.0]]), torch.tensor([[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]])
    one_row, one_column = torch.tensor([[1.0, 1.0, 0.0]]), torch.tensor([[1.0], [2.0]])
    cases = [
        Case((x, weight, one_row, 0 * one_column, 1.0), [[1.0, 3.0]], "with B at zero, this is x @ W.T"),
        Case((x, weight, one_row, one_column, 2.0), [[7.0, 15.0]], "go through A, then B, and scale only that path"),
        Case((x, weight, torch.eye(3)[:2], torch.eye(2), 8.0), [[5.0, 11.0]], "the scale is alpha over the rank"),
    ]
    print(verdict(side_path, cases))


def check_scored(scored: Callable[[list[tuple[str, str]]], list[bool]]) -> None:
    user, model = [False] * len("USER:\n"), [False] * len("MODEL:\n")
    first_turn = [*user, False, False, False]
    cases = [
        Case(([("USER", "a")],), first_turn, "nothing of a user's turn is scored, nor its two newlines"),
        Case(([("MODEL", "b")],), [*model, True, True], "score the reply and its $, but not the name before it"),
        Case(
            ([("USER", "a"), ("MODEL", "b"), ("USER", "c"), ("MODEL", "de")],),
            [*first_turn, *model, True, True, *first_turn, *model, True, True, True],
            "every reply is scored, and not only the last",
        ),
    ]
    print(verdict(scored, cases))
