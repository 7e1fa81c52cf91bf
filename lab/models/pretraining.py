"""The run that made the book's checkpoint: a character transformer trained on the first 90% of a text."""

import hashlib
import math
from collections.abc import Iterator

import torch

from lab.models.checkpoint import Checkpoint
from lab.models.next_token import next_token_loss, random_windows, token_bits
from lab.models.training import Recipe, train
from lab.models.transformer import Transformer, TransformerConfig
from lab.text.corpus import Alphabet, split_text

RECIPE = Recipe(steps=4000, learning_rate=2e-3, betas=(0.9, 0.95), weight_decay=0.1, warmup_share=0.05, clip_norm=1.0)


def pretrain(text: str, recipe: Recipe = RECIPE) -> Iterator[Checkpoint]:
    """Train from scratch, yielding the same growing checkpoint after every step."""
    alphabet = Alphabet.of(text)
    training, validation = (torch.from_numpy(alphabet.encode(part)) for part in split_text(text, 0.9))
    generator = torch.manual_seed(0)
    model = Transformer(TransformerConfig(vocabulary=len(alphabet)))
    context = model.config.context
    monitored = random_windows(validation, 128, context, torch.Generator().manual_seed(123))
    provenance = {"corpus_sha256": hashlib.sha256(text.encode()).hexdigest(), "torch": str(torch.__version__)}
    checkpoint = Checkpoint(
        model=model, alphabet=alphabet, recipe=recipe, training_bits=[], validation_bits={}, provenance=provenance
    )

    def batch_loss() -> torch.Tensor:
        return next_token_loss(model, random_windows(training, 32, context, generator))

    for step, loss in enumerate(train(model, batch_loss, recipe), start=1):
        checkpoint.training_bits.append(loss / math.log(2))
        if step % 200 == 0:
            checkpoint.validation_bits[step] = token_bits(model, monitored).mean().item()
        yield checkpoint
