"""The public models that the book measures, each pinned to one revision."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PublicModel:
    hub_id: str
    revision: str
    measurements: tuple[str, ...]


MEASUREMENT_NAMES = ("embeddings", "parameters", "logits", "quantization", "exam", "answers", "speed")
_OF_EVERY_SIZE = ("parameters", "logits", "exam", "answers", "speed")

# The embedder comes first, because the others are handed the passages that it retrieves.
BOOK_MODELS = {
    "MiniLM": PublicModel(
        "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", ("embeddings",)
    ),
    "135M": PublicModel(
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "12fd25f77366fa6b3b4b768ec3050bf629380bac",
        (*_OF_EVERY_SIZE, "quantization"),
    ),
    "360M": PublicModel(
        "HuggingFaceTB/SmolLM2-360M-Instruct", "a10cc1512eabd3dde888204e902eca88bddb4951", _OF_EVERY_SIZE
    ),
    "1.7B": PublicModel(
        "HuggingFaceTB/SmolLM2-1.7B-Instruct", "31b70e2e869a7173562077fd711b654946d38674", _OF_EVERY_SIZE
    ),
}
CHECKED_BY_DEFAULT = ("MiniLM", "135M")


def book_name(name: str) -> str | None:
    """The short name of one of the book's models, given that or its hub id in any letter case."""
    for short, model in BOOK_MODELS.items():
        if name.lower() in (short.lower(), model.hub_id.lower()):
            return short
    return None
