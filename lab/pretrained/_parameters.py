"""Where a model keeps its parameters."""

import json
import re
from typing import Any

import torch

from lab.pretrained._loading import Loaded, weight_files


def _part(name: str, owner: torch.nn.Module) -> str:
    if isinstance(owner, torch.nn.Embedding):
        return "embedding"
    if "Norm" in type(owner).__name__:
        return "norms"
    patterns = {"attention": "attn|attention", "mlp": "mlp|feed_forward|fc[12]", "output_head": "lm_head|embed_out"}
    return next((part for part, pattern in patterns.items() if re.search(pattern, name)), "other")


def count_by_part(network: torch.nn.Module) -> dict[str, int]:
    parts = dict.fromkeys(["embedding", "output_head", "attention", "mlp", "norms"], 0)
    for name, parameter in network.named_parameters():  # a tied table is listed once
        part = _part(name, network.get_submodule(name.rpartition(".")[0]))
        parts[part] = parts.get(part, 0) + parameter.numel()
    return parts


def measure_parameters(model: Loaded, limit: int | None) -> dict[str, Any]:
    return {
        "config": json.loads((model.folder / "config.json").read_bytes()),
        "parts": count_by_part(model.network),
        "tokenizer_size": len(model.tokenizer),
        "file_bytes": sum(path.stat().st_size for path in weight_files(model.folder)),
    }
