"""Tiny random models, saved as a reader would have them. No test here needs the hub."""

import json

import pytest
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from lab.pretrained._loading import load


@pytest.fixture(scope="session")
def tokenizer(shakespeare):
    bpe = Tokenizer(models.BPE())
    bpe.pre_tokenizer, bpe.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=400, initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), special_tokens=["<end>"]
    )
    bpe.train_from_iterator([shakespeare[:20_000], " A B C D" * 500], trainer)
    return transformers.PreTrainedTokenizerFast(tokenizer_object=bpe, eos_token="<end>")


@pytest.fixture(scope="session")
def save_model(tmp_path_factory, tokenizer):
    def save(family, kind=transformers.AutoModelForCausalLM, **fields):
        torch.manual_seed(0)
        shape = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 24}
        config = transformers.AutoConfig.for_model(
            family, vocab_size=400, initializer_range=0.3, bos_token_id=0, eos_token_id=0, **shape, **fields
        )
        folder = tmp_path_factory.mktemp("my módels") / "tiny"
        kind.from_config(config).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return folder

    return save


@pytest.fixture(scope="session")
def llama_folder(save_model):
    return save_model("llama", num_key_value_heads=1, tie_word_embeddings=True)


@pytest.fixture(scope="session")
def llama(llama_folder):
    return load(llama_folder)


@pytest.fixture(scope="session")
def embedder_folder(save_model):
    folder = save_model("bert", transformers.AutoModel)
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling" / "config.json").write_text('{"pooling_mode_mean_tokens": true}')
    (folder / "modules.json").write_text(json.dumps([{"type": "models.Transformer"}, {"type": "models.Pooling"}]))
    return folder
