"""Beam search: an approximate search for the most probable continuation of a fixed length.

A library also handles an end token, sets finished sequences aside, and divides their scores by a power of their length.
"""

from collections.abc import Callable

import torch
from torch import Tensor


def beam_search(
    predict: Callable[[Tensor], Tensor],  # texts -> their next log-probabilities
    prompt: Tensor,
    length: int,
    width: int,
) -> tuple[Tensor, float]:
    """The best continuation found, and the logarithm of its probability."""
    _check(prompt, length, width)
    texts, scores = prompt[None], torch.zeros(1)
    for _ in range(length):
        extended = scores[:, None] + predict(texts)  # (texts, vocabulary)
        scores, places = extended.flatten().topk(min(width, extended.numel()))
        parents, tokens = torch.unravel_index(places, extended.shape)
        texts = torch.cat([texts[parents], tokens[:, None]], dim=1)
    return texts[0, len(prompt) :], scores[0].item()


def _check(prompt: Tensor, length: int, width: int) -> None:
    if prompt.ndim != 1 or len(prompt) == 0:
        raise ValueError(f"the prompt must be one sequence and not empty, got shape {tuple(prompt.shape)}")
    for name, value in [("length", length), ("width", width)]:
        if value < 1:
            raise ValueError(f"{name} must be at least 1, got {value}")
