"""Next-token prediction: cutting text into windows, and scoring a model on them.

A window holds one token more than the model reads. The model sees all but the last and predicts all but the first.
"""

import math

import torch
from torch import Tensor, nn


def random_windows(ids: Tensor, count: int, context: int, generator: torch.Generator) -> Tensor:
    """Windows at uniformly drawn places, as (count, context + 1)."""
    if len(ids) <= context + 1:
        raise ValueError(f"a context of {context} needs more than {context + 1} tokens, got {len(ids)}")
    starts = torch.randint(len(ids) - context - 1, (count,), generator=generator)
    return ids[starts[:, None] + torch.arange(context + 1)]


def disjoint_windows(ids: Tensor, context: int) -> Tensor:
    """Consecutive windows that predict no token twice. A remainder too short for a window is left out."""
    if len(ids) <= context:
        raise ValueError(f"a context of {context} needs more than {context} tokens, got {len(ids)}")
    return ids.unfold(0, context + 1, context)


def next_token_loss(model: nn.Module, windows: Tensor) -> Tensor:
    """Mean cross-entropy in nats, ready for `backward`."""
    logits = model(windows[:, :-1])  # (batch, context, vocabulary)
    return nn.functional.cross_entropy(logits.flatten(0, 1), windows[:, 1:].flatten())


@torch.no_grad()
def predict(model: nn.Module, windows: Tensor) -> Tensor:
    """Natural-log probabilities of every possible next token, as (windows, context, vocabulary)."""
    # Small batches keep the attention weights in the processor's cache.
    return torch.cat([model(batch[:, :-1]).log_softmax(dim=-1) for batch in windows.split(8)])


def token_bits(model: nn.Module, windows: Tensor) -> Tensor:
    """The surprisal in bits of each predicted token, as (windows, context)."""
    return -predict(model, windows).gather(-1, windows[:, 1:, None]).squeeze(-1) / math.log(2)
