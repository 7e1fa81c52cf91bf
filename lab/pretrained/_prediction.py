"""Asking a language model for logits, for the cost of a text, and for its greedy continuation."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from lab.pretrained._loading import Loaded

PROMPT = "The capital of France is"


def all_logits(model: Loaded, texts: list[list[int]]) -> list[Tensor]:  # each (length, vocabulary)
    # Padding comes last, so the predictions that are kept cannot see it.
    padded = torch.nn.utils.rnn.pad_sequence([torch.tensor(ids) for ids in texts], batch_first=True)
    logits = model.network(padded, attention_mask=torch.ones_like(padded), use_cache=False).logits
    return [row[: len(ids)] for row, ids in zip(logits, texts, strict=True)]


def token_nats(logits: Tensor, ids: list[int]) -> Tensor:
    """The surprisal of every token but the first."""
    return torch.nn.functional.cross_entropy(logits[:-1], torch.tensor(ids[1:]), reduction="none")


def greedy(model: Loaded, ids: Tensor) -> Iterator[Tensor]:  # (batch, length) -> (batch, 1) at each step
    """The likeliest next tokens, without end. The first costs the prefill, and each later one a step of decoding."""
    cache = None
    while True:
        output = model.network(ids, cache=cache, use_cache=True, logits_to_keep=1)
        ids, cache = output.logits.argmax(dim=-1), output.cache
        yield ids


def measure_logits(model: Loaded, limit: int | None) -> dict[str, Any]:
    (logits,) = all_logits(model, [model.encode(PROMPT)])
    top = logits[-1].topk(20).indices.tolist()
    return {
        "prompt": PROMPT,
        "top_ids": top,
        "top_tokens": [model.tokenizer.decode([token]) for token in top],
        "logits": logits[-1].numpy(),
    }
