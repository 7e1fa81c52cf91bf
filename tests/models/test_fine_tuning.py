import copy

import peft
import pytest
import torch
from torch import nn

from lab.models.lora import add_lora, merge_lora
from lab.models.next_token import next_token_loss
from lab.models.training import Recipe, train

WINDOWS = torch.randint(7, (4, 13), generator=torch.Generator().manual_seed(0))
IDS = WINDOWS[:, :-1]


def adapted(model, rank=3, alpha=8, steps=0):
    model = copy.deepcopy(model)
    add_lora(model, rank, alpha, torch.Generator().manual_seed(0))
    if steps:
        recipe = Recipe(steps=steps, learning_rate=0.01, weight_decay=0.1)
        list(train(model, lambda: next_token_loss(model, WINDOWS), recipe))
    return model


@pytest.mark.parametrize("rank, alpha", [(1, 8), (3, 8), (4, 2)])
def test_logits_are_those_of_peft_given_the_same_adapters(tiny_model, rank, alpha):
    ours, plain = adapted(tiny_model, rank, alpha, steps=3), copy.deepcopy(tiny_model)
    matrices = ["query_key_value", "output", "expand", "contract"]
    theirs = peft.inject_adapter_in_model(peft.LoraConfig(r=rank, lora_alpha=alpha, target_modules=matrices), plain)
    for name, layer in theirs.named_modules():
        if hasattr(layer, "lora_A"):
            update = ours.get_submodule(name).parametrizations.weight[0]
            layer.lora_A.default.weight.data, layer.lora_B.default.weight.data = update.A, update.B
    torch.testing.assert_close(ours(IDS), theirs(IDS), atol=1e-4, rtol=0)
    assert not torch.allclose(ours(IDS), tiny_model(IDS), atol=1e-2)
    trained = [sum(p.numel() for p in model.parameters() if p.requires_grad) for model in (ours, theirs)]
    assert trained[0] == trained[1]


def test_training_starts_from_the_model_and_moves_only_the_adapters(tiny_model):
    start, end = adapted(tiny_model), adapted(tiny_model, steps=3)
    assert torch.equal(start(IDS), tiny_model(IDS))
    for name, before in start.state_dict().items():
        assert torch.equal(before, end.state_dict()[name]) != name.endswith((".A", ".B")), name


def test_a_starts_with_a_variance_of_one_over_its_inputs(tiny_model):
    scaled = [p * p.shape[1] ** 0.5 for name, p in adapted(tiny_model, 16).named_parameters() if name.endswith(".A")]
    assert torch.cat([part.flatten() for part in scaled]).var().item() == pytest.approx(1, abs=0.1)


def test_a_merged_model_is_ordinary_and_gives_the_same_logits(tiny_model):
    model = adapted(tiny_model, steps=3)
    logits, merged = model(IDS), merge_lora(model)
    assert merged.state_dict().keys() == tiny_model.state_dict().keys()
    assert all(parameter.requires_grad for parameter in merged.parameters())
    torch.testing.assert_close(merged(IDS), logits)
    assert torch.equal(model(IDS), logits)


def test_bad_settings_are_named_and_change_nothing(tiny_model):
    model = copy.deepcopy(tiny_model)
    for rank, alpha, named in [(0, 8, "rank"), (17, 8, "rank"), (1.5, 8, "rank"), (1, 0, "alpha")]:
        with pytest.raises(ValueError, match=named):
            add_lora(model, rank, alpha, torch.Generator())
    assert all(parameter.requires_grad for parameter in model.parameters())
    with pytest.raises(ValueError, match="no adapters"):
        merge_lora(model)
    with pytest.raises(ValueError, match="already"):
        adapted(adapted(model))


def test_the_masked_loss_is_pytorchs_with_the_prompts_ignored(built_in, tiny_model):
    def encode(string):
        return torch.tensor([" abcde$".index(character) for character in string])

    chapter, chats, losses = built_in(10), [("abc", "de$"), ("e", "a$")], []
    chapter.as_batch.__globals__["encode"] = encode
    for prompt, reply in chats:
        labels = torch.cat([torch.full((len(prompt) - 1,), -100), encode(reply)])
        logits = tiny_model(encode(prompt + reply)[None, :-1])[0]
        losses.append(nn.functional.cross_entropy(logits, labels, ignore_index=-100, reduction="sum"))
    torch.testing.assert_close(chapter.reply_loss(tiny_model, *chapter.as_batch(chats)), sum(losses) / 5)


def test_half_of_each_task_vector_is_the_average_of_the_two_models(built_in, tiny_model):
    first, second = (merge_lora(adapted(tiny_model, rank, steps=2)) for rank in (1, 2))
    parent = copy.deepcopy(tiny_model)
    blend = built_in(10, pretrained=parent).combine((0.5, first), (0.5, second))
    flat = [nn.utils.parameters_to_vector(model.parameters()) for model in (blend, first, second, parent, tiny_model)]
    torch.testing.assert_close(flat[0], (flat[1] + flat[2]) / 2)
    assert torch.equal(flat[3], flat[4])
