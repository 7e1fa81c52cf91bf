import math
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from lab.models.next_token import disjoint_windows, next_token_loss, random_windows, token_bits
from lab.models.transformer import Block, Transformer, TransformerConfig, attention_maps

STOCK_NAMES = {
    "attention.query_key_value.": "self_attn.in_proj_",
    "attention.output.": "self_attn.out_proj.",
    "attention_norm.": "norm1.",
    "mlp_norm.": "norm2.",
    "expand.": "linear1.",
    "contract.": "linear2.",
}
GPT2_NAMES = dict(
    zip(STOCK_NAMES, ["attn.c_attn.", "attn.c_proj.", "ln_1.", "ln_2.", "mlp.c_fc.", "mlp.c_proj."], strict=True)
)


def for_block(weights, names, prefix=""):
    return {ours + kind: weights[prefix + names[ours] + kind] for ours in names for kind in ("weight", "bias")}


def stock_layer(config):
    return nn.TransformerEncoderLayer(
        config.width, config.heads, config.mlp_width, 0.0, "gelu", batch_first=True, norm_first=True
    )


@pytest.fixture(scope="module")
def model(tiny_model):
    return tiny_model


def test_blocks_and_attention_maps_agree_with_the_stock_layer(model):
    ids, mask = torch.arange(24).view(2, 12) % 7, nn.Transformer.generate_square_subsequent_mask(12)
    stream, maps = model.tokens(ids) + model.positions.weight, attention_maps(model, ids)
    for number, block in enumerate(model.blocks):
        stock = stock_layer(model.config)
        for name, tensor in for_block(stock.state_dict(), STOCK_NAMES).items():
            tensor.copy_(block.state_dict()[name])
        normed = stock.norm1(stream)
        _, weights = stock.self_attn(normed, normed, normed, attn_mask=mask, average_attn_weights=False)
        torch.testing.assert_close(maps[:, number], weights)
        torch.testing.assert_close(block(stream), stock(stream, mask), atol=1e-4, rtol=1e-5)
        stream = block(stream)


def test_in_bf16_a_block_gives_nearly_the_same_stream_and_gradients():
    torch.manual_seed(0)
    block, stream = Block(TransformerConfig(vocabulary=7, width=16)), torch.randn(2, 9, 16, requires_grad=True)
    exact = block(stream)
    with torch.autocast("cpu", torch.bfloat16):
        rough = block(stream)
    assert not torch.equal(rough, exact)
    torch.testing.assert_close(rough, exact, atol=0.03, rtol=0)
    slopes = [torch.autograd.grad(each[:, 4].sum(), stream)[0] for each in (rough, exact)]
    torch.testing.assert_close(*slopes, atol=0.03, rtol=0)


def test_blocks_start_as_the_stock_layer_does():
    torch.manual_seed(0)
    config = TransformerConfig(vocabulary=65)
    theirs = for_block(stock_layer(config).state_dict(), STOCK_NAMES)
    for name, ours in Block(config).state_dict().items():
        assert ours.abs().max().item() == pytest.approx(theirs[name].abs().max().item(), rel=0.05), name


def test_the_books_shape_has_the_published_size():
    assert sum(p.numel() for p in Transformer(TransformerConfig(vocabulary=65)).parameters()) == 818_048


@given(ids=st.lists(st.integers(0, 6), min_size=2, max_size=12), data=st.data())
def test_a_token_affects_its_own_position_and_no_earlier_one(model, ids, data):
    place = data.draw(st.integers(1, len(ids) - 1))
    altered = [*ids[:place], (ids[place] + 1) % 7, *ids[place + 1 :]]
    before, after = model(torch.tensor([ids]))[0], model(torch.tensor([altered]))[0]
    torch.testing.assert_close(before[:place], after[:place])
    assert not torch.allclose(before[place], after[place])


def test_with_distilgpt2s_weights_the_logits_are_those_of_transformers(distilgpt2_file):
    from transformers import GPT2LMHeadModel

    distilgpt2_file("config.json")
    theirs = GPT2LMHeadModel.from_pretrained(Path(distilgpt2_file("model.safetensors")).parent).eval()
    weights = theirs.transformer.state_dict()
    shape = {"vocabulary": 50257, "context": 1024, "width": 768, "layers": 6, "heads": 12, "mlp_width": 3072}
    ours = Transformer(TransformerConfig(**shape, gelu_approximation="tanh"))
    ours.tokens.load_state_dict({"weight": weights["wte.weight"]})
    ours.positions.load_state_dict({"weight": weights["wpe.weight"]})
    ours.final_norm.load_state_dict(theirs.transformer.ln_f.state_dict())
    for number, block in enumerate(ours.blocks):  # GPT-2 stores its matrices transposed
        block.load_state_dict({name: w.t() for name, w in for_block(weights, GPT2_NAMES, f"h.{number}.").items()})
    ids = torch.randint(50257, (2, 40), generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        torch.testing.assert_close(ours(ids), theirs(ids).logits, atol=1e-3, rtol=1e-5)


def test_batched_scores_agree_with_one_token_at_a_time(model):
    windows = torch.randint(7, (11, 6), generator=torch.Generator().manual_seed(0))
    single = [[-model(w[None, :t])[0, -1].softmax(-1)[w[t]].log2().item() for t in range(1, 6)] for w in windows]
    torch.testing.assert_close(token_bits(model, windows), torch.tensor(single))
    assert next_token_loss(model, windows).item() == pytest.approx(torch.tensor(single).mean().item() * math.log(2))


def test_windows():
    assert disjoint_windows(torch.arange(9), 3).tolist() == [[0, 1, 2, 3], [3, 4, 5, 6]]
    windows = random_windows(torch.arange(9), 200, 3, torch.Generator().manual_seed(0))
    assert set(windows[:, 0].tolist()) == {0, 1, 2, 3, 4}
    assert (windows.diff() == 1).all() and windows.shape == (200, 4)


def test_bad_input_names_its_cause(model):
    with pytest.raises(ValueError, match="multiple of heads"):
        TransformerConfig(vocabulary=5, width=10, heads=4)
    with pytest.raises(ValueError, match="1 to 12 tokens, got 13"):
        model(torch.zeros(1, 13, dtype=torch.long))
