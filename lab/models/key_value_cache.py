"""Feeding a transformer a text piece by piece, without recomputing the keys and values of what it has read.

Our positions restart at 0 when the window slides, which changes every key and value. From then on the cache is of no
use, and the whole window is read again. A server also batches texts of unequal length, and keeps the cache in pages.
"""

import torch
from torch import Tensor, nn

from lab.models.transformer import Block, Transformer


class Reader:
    """A model and the batch of texts that it has read so far."""

    def __init__(self, model: Transformer) -> None:
        self._model = model
        self._window: Tensor | None = None
        self._cache: dict[Block, tuple[Tensor, Tensor]] = {}

    @torch.no_grad()
    def read(self, ids: Tensor) -> Tensor:  # (batch, new tokens) -> (batch, vocabulary)
        """Logits for the token after these, exactly as if the model had read its last full window in one go."""
        model = self._model
        if ids.ndim != 2 or ids.numel() == 0:
            raise ValueError(f"the prompt must be (batch, length) and not empty, got shape {tuple(ids.shape)}")
        if ids.min() < 0 or ids.max() >= model.config.vocabulary:
            raise ValueError(f"the prompt has an id outside the vocabulary of {model.config.vocabulary}")
        window = ids if self._window is None else torch.cat([self._window, ids], dim=1)
        if window.shape[1] > model.config.context:
            window = ids = window[:, -model.config.context :]
            self._cache.clear()
        self._window, end = window, window.shape[1]
        stream = model.tokens(ids) + model.positions.weight[end - ids.shape[1] : end]
        blocks = [block for block in model.blocks if isinstance(block, Block)]
        for block in blocks:
            stream = self._through(block, stream, only_last=block is blocks[-1])
        return model.final_norm(stream[:, -1]) @ model.tokens.weight.T

    def _through(self, block: Block, stream: Tensor, only_last: bool) -> Tensor:
        queries, keys, values = block.attention.project(block.attention_norm(stream))
        if block in self._cache:
            old_keys, old_values = self._cache[block]
            keys, values = torch.cat([old_keys, keys], dim=2), torch.cat([old_values, values], dim=2)
        self._cache[block] = keys, values
        if only_last:  # no later block will ask for the other positions
            stream, queries = stream[:, -1:], queries[:, :, -1:]
        new, total = queries.shape[2], keys.shape[2]
        visible = torch.ones(new, total, dtype=torch.bool).tril(diagonal=total - new)
        gathered = nn.functional.scaled_dot_product_attention(queries, keys, values, visible)
        stream = stream + block.attention.join(gathered)
        return stream + block.mlp(block.mlp_norm(stream))
