"""What rounding a model's weights does to one matrix and to the whole model's loss."""

import re
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from lab import formulas
from lab.models.quantization import rounded_matrices
from lab.pretrained._loading import Loaded
from lab.pretrained._prediction import all_logits, token_nats
from lab.text.corpus import read_corpus, split_text

SETTINGS = [(bits, block_size) for block_size in (None, 32) for bits in (8, 6, 4, 3, 2)]  # None: one scale
WINDOWS, CONTEXT = 16, 256


def _matrix_error(matrix: np.ndarray, bits: int, block_size: int | None) -> float:
    return formulas.relative_error(matrix, formulas.quantize_blocks(matrix, bits, block_size or matrix.size).restored)


def _scores(model: Loaded, ids: list[int]) -> np.ndarray:  # (2, context)
    """Each token's surprisal, and its logit's lead over the best rival's, which is positive if it was the top guess."""
    (logits,) = all_logits(model, [ids])
    actual = torch.tensor(ids[1:])[:, None]
    lead = logits[:-1].gather(1, actual)[:, 0] - logits[:-1].scatter(1, actual, -torch.inf).amax(dim=1)
    return torch.stack([token_nats(logits, ids), lead]).numpy()


def _first_query_matrix(network: torch.nn.Module) -> tuple[str, np.ndarray]:
    for name, parameter in network.named_parameters():  # some families fuse it with the keys' and values' matrices
        if re.search(r"\.(q_proj|c_attn|qkv_proj|query_key_value)\.weight$", name):
            return name, parameter.numpy()
    raise ValueError("the model has no query matrix under any name that is known here")


def measure_quantization(model: Loaded, limit: int | None) -> dict[str, Any]:
    name, matrix = _first_query_matrix(model.network)
    context = min(CONTEXT, getattr(model.network.config, "max_position_embeddings", CONTEXT + 1) - 1)
    ids = model.tokenizer.encode(split_text(read_corpus(), 0.9)[1], add_special_tokens=False)
    starts = np.linspace(0, len(ids) - context - 1, WINDOWS).astype(int)[:limit]
    windows = [ids[start : start + context + 1] for start in starts]
    scores = [[_scores(model, window) for window in windows]]
    for bits, block_size in tqdm(SETTINGS, unit="setting", leave=False, disable=None):
        with rounded_matrices(model.network, bits, block_size):
            scores.append([_scores(model, window) for window in windows])
    nats, leads = np.transpose(scores, (2, 1, 0, 3))  # each (window, setting, token)
    return {
        "matrix_name": name,
        "matrix": matrix,
        "settings": [[32, None], *map(list, SETTINGS)],  # bits and block size; the first is the model untouched
        "matrix_errors": [0.0, *(_matrix_error(matrix, *setting) for setting in SETTINGS)],
        "matrices": sum(parameter.ndim > 1 for parameter in model.network.parameters()),
        "unrounded_parameters": sum(p.numel() for p in model.network.parameters() if p.ndim <= 1),
        "characters": [len(model.tokenizer.decode(window[1:])) for window in windows],
        "nats": nats,
        "leads": leads,
    }
