"""Speculative sampling: a cheap model drafts several tokens, and the real one checks them all in one pass.

The tokens follow the real model's distribution exactly. A server keeps a key-value cache for both models, and rolls it
back past the first rejected token.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Probabilities = NDArray[np.float64]


def speculate(
    ids: list[int],
    target: Callable[[list[int]], Probabilities],  # a row for every position
    draft: Callable[[list[int]], Probabilities],  # for the next token only
    lookahead: int,
    generator: np.random.Generator,
) -> list[int]:
    """From 1 to lookahead + 1 new tokens, for one call of `target`."""
    _check(ids, lookahead)
    guesses: list[int] = []
    drafted = []
    for _ in range(lookahead):
        drafted.append(draft(ids + guesses))
        guesses.append(_draw(drafted[-1], generator))
    verdicts = target(ids + guesses)[-lookahead - 1 :]  # one per guess, and one more
    for place, token in enumerate(guesses):
        p, q = verdicts[place], drafted[place]
        if generator.random() >= p[token] / q[token]:  # rejected
            return [*guesses[:place], _draw(np.maximum(p - q, 0), generator)]
    return [*guesses, _draw(verdicts[-1], generator)]


def _draw(weights: Probabilities, generator: np.random.Generator) -> int:
    return int(generator.choice(len(weights), p=weights / weights.sum()))


def _check(ids: list[int], lookahead: int) -> None:
    if not ids:
        raise ValueError("the prompt is empty")
    if lookahead < 1:
        raise ValueError(f"lookahead must be at least 1, got {lookahead}")
