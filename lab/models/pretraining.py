"""The run that made the book's checkpoint: a character transformer trained on the first 90% of a text."""

import math
from collections.abc import Iterator
from typing import Literal

import torch

from lab.files import digest
from lab.models.checkpoint import Checkpoint
from lab.models.next_token import next_token_loss, random_windows, token_bits
from lab.models.training import Recipe, train
from lab.models.transformer import Transformer, TransformerConfig
from lab.text.corpus import Alphabet, split_text

RECIPE = Recipe(steps=4000, learning_rate=2e-3, betas=(0.9, 0.95), weight_decay=0.1, warmup_share=0.05, clip_norm=1.0)


def pretrain(text: str, recipe: Recipe = RECIPE, precision: Literal["fp32", "bf16"] = "fp32") -> Iterator[Checkpoint]:
    """Train from scratch, yielding the same growing checkpoint after every step.

    "bf16" is for the matrix products of training. The parameters, the optimizer and the held-out scores stay in fp32.
    """
    if precision not in ("fp32", "bf16"):
        raise ValueError(f"precision must be fp32 or bf16, got {precision!r}")
    alphabet = Alphabet.of(text)
    training, validation = (torch.from_numpy(alphabet.encode(part)) for part in split_text(text, 0.9))
    generator = torch.manual_seed(0)
    model = Transformer(TransformerConfig(vocabulary=len(alphabet)))
    context = model.config.context
    monitored = random_windows(validation, 128, context, torch.Generator().manual_seed(123))
    provenance = {"corpus_sha256": digest(text.encode()), "torch": str(torch.__version__), "precision": precision}
    checkpoint = Checkpoint(
        model=model, alphabet=alphabet, recipe=recipe, training_bits=[], validation_bits={}, provenance=provenance
    )

    def batch_loss() -> torch.Tensor:
        with torch.autocast("cpu", torch.bfloat16, enabled=precision == "bf16"):
            return next_token_loss(model, random_windows(training, 32, context, generator))

    for step, loss in enumerate(train(model, batch_loss, recipe), start=1):
        checkpoint.training_bits.append(loss / math.log(2))
        if step % 200 == 0:
            checkpoint.validation_bits[step] = token_bits(model, monitored).mean().item()
        yield checkpoint
