import hashlib
from itertools import islice

import numpy as np
import pytest
import torch
from torch import nn

from lab.files import BookError
from lab.models.checkpoint import CHECKPOINT, load_checkpoint, save_checkpoint
from lab.models.pretraining import RECIPE, pretrain
from lab.models.training import Recipe, train


def test_steps_agree_with_adamw_and_clipping_written_out():
    model = nn.ParameterList([torch.tensor([3.0, -2.0], dtype=torch.float64)])
    recipe = Recipe(steps=30, learning_rate=0.2, betas=(0.8, 0.9), weight_decay=0.1, clip_norm=3.0)
    losses = list(train(model, lambda: (model[0] ** 2).sum(), recipe))
    point, mean, square = np.array([3.0, -2.0]), 0, 0
    for step, loss in enumerate(losses, start=1):
        assert loss == pytest.approx(point @ point, abs=1e-4)
        gradient = 2 * point * min(1, 3 / np.linalg.norm(2 * point))
        mean, square = 0.8 * mean + 0.2 * gradient, 0.9 * square + 0.1 * gradient**2
        point = point * (1 - 0.2 * 0.1) - 0.2 * mean / (1 - 0.8**step) / np.sqrt(square / (1 - 0.9**step))
    assert len(losses) == 30


def test_the_rate_warms_up_and_then_falls_to_nothing():
    model = nn.ParameterList([torch.zeros(1, dtype=torch.float64)])
    recipe = Recipe(steps=100, learning_rate=1.0, warmup_share=0.2)
    moves = -np.diff(list(train(model, lambda: model[0].sum(), recipe)))  # a constant gradient moves Adam by its rate
    assert moves[0] == pytest.approx(1 / 25)
    assert 15 <= moves.argmax() <= 25
    assert moves[-1] < 0.001


@pytest.mark.parametrize("setting", [{"steps": 0}, {"learning_rate": -1}, {"warmup_share": 1.0}, {"clip_norm": 0}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        Recipe(**{"steps": 100, "learning_rate": 1.0} | setting)


def test_the_checkpoint_replays_its_first_100_steps(shakespeare):
    shipped = load_checkpoint()
    assert shipped.recipe == RECIPE and len(shipped.training_bits) == 4000
    assert shipped.provenance["corpus_sha256"] == hashlib.sha256(shakespeare.encode()).hexdigest()
    *_, replayed = islice(pretrain(shakespeare), 100)
    assert replayed.training_bits == pytest.approx(shipped.training_bits[:100], abs=1e-4)


def test_a_checkpoint_round_trips_and_loading_draws_no_random_numbers(tmp_path):
    state = torch.get_rng_state()
    save_checkpoint(load_checkpoint(), tmp_path / "copy.safetensors")
    assert torch.equal(state, torch.get_rng_state())
    assert (tmp_path / "copy.safetensors").read_bytes() == CHECKPOINT.read_bytes()


@pytest.mark.parametrize("size", [None, 0, 100, 1_000_000])
def test_a_missing_or_cut_off_checkpoint_gives_one_line(tmp_path, size):
    path = tmp_path / "model.safetensors"
    if size is not None:
        path.write_bytes(CHECKPOINT.read_bytes()[:size])
    with pytest.raises(BookError, match=r"^Cannot read .*model.safetensors: .*lmbook train.*$"):
        load_checkpoint(path)
