"""Checkers for the exercises on decoding."""

from collections.abc import Callable

import torch
from torch import Tensor

from lab.page.checker import Case, verdict


def check_penalize(penalize: Callable[[Tensor, list[int], float], Tensor]) -> None:
    logits = torch.tensor([4.0, 2.0, -1.0])
    cases = [
        Case((logits, [], 2.0), [4.0, 2.0, -1.0], "tokens that have not been used keep their logits"),
        Case((logits, [0], 2.0), [2.0, 2.0, -1.0], "divide a positive logit by the penalty"),
        Case((logits, [2], 2.0), [4.0, 2.0, -2.0], "dividing a negative logit would raise it, so multiply"),
        Case((logits, [1, 1], 2.0), [4.0, 1.0, -1.0], "a token is penalized once, however often it was used"),
    ]
    print(verdict(penalize, cases))


def check_typical(typical: Callable[[Tensor, float], Tensor]) -> None:
    peaked, long_tailed = torch.tensor([0.7, 0.2, 0.1]), torch.tensor([0.3, 0.16, 0.15, 0.14, 0.13, 0.12])
    cases = [
        Case((peaked, 0.5), [True, False, False], "keep the token that reaches the mass"),
        Case((peaked, 0.8), [True, True, False], "go on until the kept probabilities reach the mass"),
        Case(
            (long_tailed, 0.4),
            [False, True, True, True, False, False],
            "rank by the distance, either way, between a token's surprisal and the entropy",
        ),
    ]
    print(verdict(typical, cases))
