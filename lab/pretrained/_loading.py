"""Fetching a model and opening it in fp32 on the CPU. Only data is read: no code or pickle that comes with a model."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers

from lab.files import BookError

_DATA_FILES = ["*.json", "*.txt", "tokenizer.model", "model*.safetensors"]
_OWN_CODE_ONLY = {"trust_remote_code": False, "local_files_only": True}


class Unavailable(BookError):
    """The hub did not supply a model."""


@dataclass(frozen=True)
class Loaded:
    folder: Path
    network: Any
    tokenizer: Any

    def encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(text)


def _cause(error: Exception) -> str:
    first_line = next(iter(str(error).strip().splitlines()), "")
    return ascii(f"{type(error).__name__}: {first_line[:300]}")[1:-1]


def fetch(hub_id: str, revision: str | None) -> Path:
    """A folder in the hub's cache, which is named after the revision that it holds."""
    huggingface_hub.utils.disable_progress_bars()
    try:
        return Path(huggingface_hub.snapshot_download(hub_id, revision=revision, allow_patterns=_DATA_FILES))
    except Exception as error:  # the client raises many kinds, from several libraries
        raise Unavailable(f"{hub_id!r} could not be fetched from the model hub ({_cause(error)})") from None


def is_embedder(folder: Path) -> bool:
    return (folder / "modules.json").is_file()  # the mark of sentence-transformers


def _require_mean_pooling(folder: Path) -> None:
    modules = json.loads((folder / "modules.json").read_bytes())
    pooling = json.loads((folder / "1_Pooling" / "config.json").read_bytes())
    modes = [name for name, chosen in pooling.items() if name.startswith("pooling_mode") and chosen]
    stages = {module["type"].rpartition(".")[2] for module in modules}
    if modes != ["pooling_mode_mean_tokens"] or not stages <= {"Transformer", "Pooling", "Normalize"}:
        raise ValueError("only embedders that take the mean of their tokens' vectors are supported")


def load(folder: Path) -> Loaded:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        config = transformers.AutoConfig.from_pretrained(folder, **_OWN_CODE_ONLY)
        if getattr(config, "quantization_config", None):  # its kernels may be fetched as code
            raise ValueError("its weights are already quantized")
        if is_embedder(folder):
            _require_mean_pooling(folder)
        elif not any(name.endswith(("ForCausalLM", "LMHeadModel")) for name in config.architectures or []):
            raise ValueError("it is neither a causal language model nor a sentence embedder")
        kind: Any = transformers.AutoModel if is_embedder(folder) else transformers.AutoModelForCausalLM
        network, report = kind.from_pretrained(
            folder,
            dtype=torch.float32,
            use_safetensors=True,
            attn_implementation="eager",  # a config could otherwise name a kernel to download
            experts_implementation="eager",
            output_loading_info=True,
            **_OWN_CODE_ONLY,
        )
        if missing := sorted(name for name in report["missing_keys"] if not name.startswith("pooler.")):
            raise ValueError(f"its files lack some weights, such as {missing[0]}")
        tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder, **_OWN_CODE_ONLY)
        if len(set(tokenizer.encode("A B C D", add_special_tokens=False))) < 4:
            raise ValueError("its tokenizer files are missing")
    except Exception as error:  # transformers raises many kinds too
        raise BookError(f"Cannot open the model in {folder} ({_cause(error)}).") from None
    return Loaded(folder, network.requires_grad_(False), tokenizer)
