"""A trained transformer in one safetensors file, with its alphabet, its recipe and its learning curves."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import safetensors.torch
import torch

from lab.files import SOURCES, read_bytes, unreadable, write_atomically
from lab.models.training import Recipe
from lab.models.transformer import Transformer, TransformerConfig
from lab.text.corpus import Alphabet

CHECKPOINT = SOURCES / "Data" / "shakespeare-transformer.safetensors"
_FORMAT = 1
_REMEDY = "make a new one with `lmbook train`"


@dataclass(frozen=True, kw_only=True)
class Checkpoint:
    model: Transformer
    alphabet: Alphabet
    recipe: Recipe
    training_bits: list[float]  # each step's loss on its own batch
    validation_bits: dict[int, float]  # by step, on fixed windows
    provenance: dict[str, str]  # the corpus hash, the library version and, if it is recorded, the precision


def save_checkpoint(checkpoint: Checkpoint, path: str | Path) -> None:
    description = {
        "format": _FORMAT,
        "config": asdict(checkpoint.model.config),
        "alphabet": checkpoint.alphabet.characters,
        "recipe": asdict(checkpoint.recipe),
        "training_bits": checkpoint.training_bits,
        "validation_bits": checkpoint.validation_bits,
        "provenance": checkpoint.provenance,
    }
    content = safetensors.torch.save(checkpoint.model.state_dict(), {"checkpoint": json.dumps(description)})
    write_atomically(Path(path), content)


def load_checkpoint(path: str | Path = CHECKPOINT) -> Checkpoint:
    """The book's trained model, or another that `save_checkpoint` wrote. Each call gives a new copy."""
    path = Path(path)
    content = read_bytes(path, _REMEDY)
    try:
        weights = safetensors.torch.load(content)
        with safetensors.safe_open(path, "pt") as file:
            description = json.loads(file.metadata()["checkpoint"])
        if description["format"] != _FORMAT:
            raise unreadable(path, f"it has format {description['format']}, and this release reads {_FORMAT}")
        with torch.random.fork_rng(devices=[]):  # loading must not disturb the caller's random numbers
            model = Transformer(TransformerConfig(**description["config"]))
        model.load_state_dict(weights)
        return Checkpoint(
            model=model,
            alphabet=Alphabet(description["alphabet"]),
            recipe=Recipe(**description["recipe"] | {"betas": tuple(description["recipe"]["betas"])}),
            training_bits=description["training_bits"],
            validation_bits={int(step): bits for step, bits in description["validation_bits"].items()},
            provenance=description["provenance"],
        )
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError, RuntimeError):
        raise unreadable(path, "it is damaged or is not a checkpoint of this book", _REMEDY) from None
