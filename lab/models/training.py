"""The one training loop of the book: AdamW, with an optional schedule and gradient clipping.

It knows nothing of the task, which arrives as a function that draws a batch and returns its loss. A large
run adds mixed precision, many machines and restarts around the same five lines.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How to optimize. With only `steps` and `learning_rate` set, this is plain Adam."""

    steps: int
    learning_rate: float
    betas: tuple[float, float] = (0.9, 0.999)
    weight_decay: float = 0.0
    warmup_share: float | None = None  # if set, PyTorch's one-cycle schedule; it also cycles the first beta
    clip_norm: float | None = None

    def __post_init__(self) -> None:
        for name in ("steps", "learning_rate", "clip_norm"):
            value = getattr(self, name)
            if value is not None and not value > 0:
                raise ValueError(f"{name} must be positive, got {value}")
        if self.warmup_share is not None and not 1 < self.warmup_share * self.steps < self.steps:
            raise ValueError(f"warmup_share ({self.warmup_share}) must cover more than one step and fewer than all")


def train(model: nn.Module, batch_loss: Callable[[], Tensor], recipe: Recipe) -> Iterator[float]:
    """Update the model step by step, yielding each step's loss. Nothing happens until you iterate."""
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(parameters, recipe.learning_rate, recipe.betas, weight_decay=recipe.weight_decay)
    schedule = None
    if recipe.warmup_share is not None:
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimizer, recipe.learning_rate, total_steps=recipe.steps, pct_start=recipe.warmup_share
        )
    for _ in range(recipe.steps):
        loss = batch_loss()
        optimizer.zero_grad()
        loss.backward()
        if recipe.clip_norm is not None:
            nn.utils.clip_grad_norm_(parameters, recipe.clip_norm)
        optimizer.step()
        if schedule is not None:
            schedule.step()
        yield loss.item()
