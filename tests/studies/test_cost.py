"""Chapter 19's counts, against what a public model's code really multiplies and stores."""

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from torch.utils.flop_counter import FlopCounterMode

from lab.formulas import model_spec

CONFIG = {
    "model_type": "llama",
    "vocab_size": 50,
    "hidden_size": 24,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 8,
    "intermediate_size": 40,
}


@pytest.fixture(scope="module")
def chapter(built_in):
    return built_in(19)


@pytest.mark.parametrize("new, past, batch", [(9, 1, 1), (1, 20, 1), (1, 7, 5), (4, 6, 3)])
def test_flops_and_traffic(chapter, new, past, batch):
    config = transformers.AutoConfig.for_model(**CONFIG)
    model = transformers.AutoModelForCausalLM.from_config(config, attn_implementation="eager")
    cache = model(torch.ones(batch, past, dtype=torch.long), use_cache=True).cache
    with FlopCounterMode(display=False) as counter:
        model(torch.ones(batch, new, dtype=torch.long), cache=cache, logits_to_keep=1)
    rotary = sum(sum(counts.values()) for name, counts in counter.get_flop_counts().items() if "rotary" in name)
    assert chapter.flops(model_spec(CONFIG), new, past, batch) == counter.get_total_flops() - rotary
    multiplied = sum(module.weight.nbytes for module in model.modules() if isinstance(module, torch.nn.Linear))
    kept = sum(layer.keys.nbytes + layer.values.nbytes for layer in cache.layers)
    assert chapter.traffic(model_spec(CONFIG), new, past, batch) == multiplied + kept


@given(st.integers(0, 99), st.lists(st.integers(0, 99), min_size=1))
def test_a_counter_that_wraps(chapter, start, used):
    readings = [(start + sum(used[:count])) % 100 for count in range(len(used) + 1)]
    assert chapter.joules_between(readings, 100).tolist() == used
