"""Checkers for the exercises on the transformer."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from lab.page.checker import Case, verdict


def check_multi_head(multi_head: Callable[[Tensor, Tensor, Tensor, int], Tensor]) -> None:
    zeros, values = torch.zeros(2, 2), torch.tensor([[4.0, 0.0], [0.0, 8.0]])
    queries = torch.tensor([[0.0, 0.0], [math.log(3), 0.0]])
    keys = torch.tensor([[1.0, 0.0], [0.0, 0.0]])
    cases = [
        Case((zeros, zeros, values, 1), [[4.0, 0.0], [2.0, 4.0]], "equal scores average the past; mask, then softmax"),
        Case((math.sqrt(2) * queries, keys, values, 1), [[4.0, 0.0], [3.0, 2.0]], "divide the scores by √(key size)"),
        Case(
            (queries, keys, values, 2), [[4.0, 0.0], [3.0, 4.0]], "each head has its own weights and its own key size"
        ),
    ]
    print(verdict(multi_head, cases))


def check_parameter_count(parameter_count: Callable[[int, int, int, int], int]) -> None:
    cases = [
        Case((10, 6, 4, 0), 72, "with no blocks: two tables and the final LayerNorm; the output layer is tied"),
        Case((10, 6, 4, 1), 316, "a block has four linear layers, each with a bias, and two LayerNorms"),
        Case((100, 32, 16, 3), 11_984),
    ]
    print(verdict(parameter_count, cases))


def check_document_mask(document_mask: Callable[[Tensor], Tensor]) -> None:
    cases = [
        Case((torch.tensor([0, 0]),), [[True, False], [True, True]], "a position sees itself and the past"),
        Case(
            (torch.tensor([0, 1, 1]),),
            [[True, False, False], [False, True, False], [False, True, True]],
            "and only within its own document",
        ),
        Case((torch.tensor([7]),), [[True]]),
    ]
    print(verdict(document_mask, cases))
