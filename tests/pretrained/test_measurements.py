"""Each measurement against the plainest way to get the same number from `transformers`."""

import copy
from itertools import islice

import numpy as np
import pytest
import torch

from lab.pretrained import _exam, _retrieval, _rounding
from lab.pretrained._loading import load
from lab.pretrained._power import find_meter
from lab.pretrained._prediction import greedy
from lab.pretrained._speed import timed_steps
from lab.text.corpus import split_text


def nats_of_ending(model, prompt, ending):
    """By the library's own loss, one text at a time and with no padding."""
    ids = torch.tensor([model.encode(prompt + ending)])
    labels = ids.clone()
    labels[0, : len(model.encode(prompt))] = -100
    return float(model.network(ids, labels=labels).loss * (labels != -100).sum())


def test_option_scores(llama):
    options = ["No", "The king himself", "Perhaps so", "7"]
    expected = [nats_of_ending(llama, "Question: Who?\nAnswer:", f" {option}") for option in options]
    assert _exam.option_nats(llama, "Who?", options) == pytest.approx(expected, rel=1e-4)


def test_a_rotation_moves_the_options_down(llama):
    prompt = "Question: Who?\nA. z\nB. w\nC. x\nD. y\nAnswer:"
    expected = [nats_of_ending(llama, prompt, f" {letter}") for letter in "ABCD"]
    assert _exam.letter_nats(llama, "Who?", list("wxyz"))[1] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("family", ["llama", "gpt2"])
def test_greedy_decoding_with_a_cache(save_model, family):
    model, ids = load(save_model(family)), torch.tensor([[5, 9, 33], [7, 7, 200]])
    written = torch.cat(list(islice(greedy(model, ids), 10)), dim=1)
    for _ in range(10):
        ids = torch.cat([ids, model.network(ids, use_cache=False).logits[:, -1:].argmax(dim=-1)], dim=1)
    assert written.tolist() == ids[:, 3:].tolist()


def test_an_answer_is_the_first_line_that_has_words(llama, monkeypatch):
    script = [torch.tensor([[token]]) for token in llama.encode("\n the barber\nQuestion: more")]
    monkeypatch.setattr(_retrieval, "greedy", lambda model, ids: iter(script))
    assert _retrieval.first_line(llama, "Who?") == "the barber"


def test_the_loss_after_rounding(llama, shakespeare):
    before = copy.deepcopy(llama.network)
    found = _rounding.measure_quantization(llama, 1)
    assert all(map(torch.equal, before.parameters(), llama.network.parameters()))
    ids = torch.tensor([llama.encode(split_text(shakespeare, 0.9)[1])[:257]])
    for bits, block_size in [(32, None), (4, None), (3, 32)]:
        network, top = copy.deepcopy(before), 2 ** (bits - 1) - 1
        for matrix in (p for p in network.parameters() if p.ndim == 2 and bits < 32):
            blocks = matrix.view(-1, block_size or matrix.numel())
            scales, zeros = blocks.abs().amax(dim=1) / top, torch.zeros(len(blocks), dtype=torch.int32)
            blocks.copy_(torch.fake_quantize_per_channel_affine(blocks, scales, zeros, 0, -top, top))
        output, setting = network(ids, labels=ids), found["settings"].index([bits, block_size])
        assert found["nats"][0, setting].mean() == pytest.approx(float(output.loss), rel=1e-4)
        assert (found["leads"][0, setting] > 0).tolist() == (output.logits[0, :-1].argmax(-1) == ids[0, 1:]).tolist()


def test_an_embedding_is_the_mean_over_a_text_and_not_its_padding(embedder_folder):
    model, text = load(embedder_folder), "Who keeps lost property?"
    ids = model.encode(text)
    mask = torch.tensor([[1] * len(ids) + [0] * 5])
    vectors = model.network(torch.tensor([ids + [0] * 5]), attention_mask=mask).last_hidden_state
    assert np.allclose(_retrieval.embed(model, text), (vectors[0] * mask.T).sum(0) / mask.sum(), atol=1e-5)


class FakeSensor:
    """Linux's files for two processor packages and their cores, with counters that wrap at 100 joules."""

    def __init__(self, folder):
        self.folder, self.joules = folder / "powercap" / "intel-rapl", {"package-0": 90, "package-1": 20, "core": 5}
        places = ["intel-rapl:0", "intel-rapl:1", "intel-rapl:0/intel-rapl:0:0"]
        self.zones = {name: self.folder / place for name, place in zip(self.joules, places, strict=True)}
        for name, zone in self.zones.items():
            zone.mkdir(parents=True)
            (zone / "name").write_text(name)
            (zone / "max_energy_range_uj").write_text(str(100 * 10**6))
        self.run(0)

    def run(self, seconds):
        for name, watts in {"package-0": 30, "package-1": 12, "core": 25}.items():  # the cores are part of a package
            self.joules[name] += watts * seconds
            (self.zones[name] / "energy_uj").write_text(str(self.joules[name] % 100 * 10**6))


def test_the_meter_against_a_known_power_over_several_wraps(tmp_path):
    sensor = FakeSensor(tmp_path)
    meter = find_meter(sensor.folder)
    sensor.run(1)  # before the timed steps, so not theirs
    run = timed_steps((sensor.run(2) for _ in range(10)), 10, meter)
    assert run["joules"] == pytest.approx((30 + 12) * 20) and len(run["seconds"]) == 10


def test_no_sensor_means_no_joules(tmp_path):
    sensor = FakeSensor(tmp_path)
    for zone in sensor.zones.values():
        (zone / "energy_uj").unlink()
    assert find_meter(sensor.folder) is None and find_meter(tmp_path / "absent") is None
    assert timed_steps(iter(range(3)), 3, None)["joules"] is None
