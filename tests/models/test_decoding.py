import math
from collections import Counter
from itertools import product

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from lab.models.beam_search import beam_search
from lab.models.key_value_cache import Reader
from lab.models.sampling import Sampler, generate
from lab.models.speculative import speculate
from lab.text.corpus import Alphabet

PROMPT = torch.tensor([3, 1])


@pytest.fixture(scope="module")
def predict(tiny_model):
    return torch.no_grad()(lambda texts: tiny_model(texts)[:, -1].log_softmax(dim=-1))


@given(
    seed=st.integers(0, 999),
    temperature=st.floats(0.3, 3),
    top_k=st.integers(1, 25),
    top_p=st.floats(0.01, 1),
    min_p=st.floats(0, 0.9),
)
def test_the_rules_are_those_of_transformers(seed, temperature, top_k, top_p, min_p):
    logits = torch.randn(3, 20, generator=torch.Generator().manual_seed(seed), dtype=torch.float64)
    theirs = transformers.LogitsProcessorList(
        [
            transformers.TemperatureLogitsWarper(temperature),
            transformers.TopKLogitsWarper(top_k),
            transformers.TopPLogitsWarper(top_p),
            transformers.MinPLogitsWarper(min_p),
        ]
    )
    ours = Sampler(temperature=temperature, top_k=top_k, top_p=top_p, min_p=min_p)
    torch.testing.assert_close(ours.probabilities(logits), theirs(None, logits).softmax(dim=-1))


@pytest.mark.parametrize(
    "sampler, weights, kept",
    [
        (Sampler(top_k=2), [4, 2, 2, 1], 3),  # a tie with the last
        (Sampler(top_p=0.5), [1, 1, 1, 1], 2),  # p is reached exactly
        (Sampler(top_p=0.51), [1, 1, 1, 1], 3),  # the token that crosses it
        (Sampler(top_p=1e-60), [4, 2, 1], 1),
        (Sampler(min_p=0.5), [1, 0.5, 0.25], 2),  # at the threshold
        (Sampler(min_p=1), [2, 2, 1], 2),
        (Sampler(temperature=1e-60), [4, 2, 1], 1),
        (Sampler(), [1, 1e-12], 2),
    ],
)
def test_the_edges_of_each_rule(sampler, weights, kept):
    probabilities = sampler.probabilities(torch.tensor(weights).log())
    assert (probabilities > 0).tolist() == [True] * kept + [False] * (len(weights) - kept)


@given(pieces=st.lists(st.integers(1, 15), min_size=1, max_size=8))
def test_cached_logits_are_the_uncached_ones_before_and_after_the_window_slides(tiny_model, pieces):
    ids, reader, end = torch.randint(7, (2, sum(pieces)), generator=torch.manual_seed(0)), Reader(tiny_model), 0
    for piece in ids.split(pieces, dim=1):
        end += piece.shape[1]
        torch.testing.assert_close(reader.read(piece), tiny_model(ids[:, :end][:, -12:])[:, -1], atol=1e-4, rtol=0)


def test_generated_pairs_follow_the_model(tiny_model, predict):
    drawn = generate(tiny_model, PROMPT.expand(20_000, 2), 2, Sampler(), torch.Generator().manual_seed(0))
    seconds = predict(torch.tensor([[*PROMPT, first] for first in range(7)]))
    expected = (predict(PROMPT[None]).T + seconds).exp().flatten()
    torch.testing.assert_close(
        (7 * drawn[:, 0] + drawn[:, 1]).bincount(minlength=49) / 20_000, expected, atol=0.01, rtol=0
    )


@pytest.mark.parametrize("prompt", [[0], [3, 1], [5, 5, 2], [6, 0, 4, 1]])
def test_a_wide_beam_is_exhaustive_and_a_narrow_one_is_greedy(tiny_model, predict, prompt):
    texts = torch.tensor([[*prompt, *ending] for ending in product(range(7), repeat=3)])
    scores = sum(predict(texts[:, :end]).gather(1, texts[:, end, None])[:, 0] for end in (-3, -2, -1))
    ids, score = beam_search(predict, torch.tensor(prompt), length=3, width=49)
    assert ids.tolist() == texts[scores.argmax(), -3:].tolist() and score == pytest.approx(
        scores.max().item(), abs=1e-5
    )
    greedy = generate(tiny_model, torch.tensor([prompt]), 6, Sampler(top_k=1), torch.Generator())
    assert beam_search(predict, torch.tensor(prompt), length=6, width=1)[0].tolist() == greedy[0].tolist()


def test_a_beam_finds_what_greed_misses():
    following = torch.tensor([[0.0, 0.6, 0.4], [0.4, 0.3, 0.3], [0.9, 0.05, 0.05]]).log()
    found = [beam_search(lambda texts: following[texts[:, -1]], torch.tensor([0]), 2, width) for width in (1, 2)]
    assert [(ids.tolist(), round(math.exp(score), 4)) for ids, score in found] == [([1, 0], 0.24), ([2, 0], 0.36)]


TARGET = np.array([[0.6, 0.3, 0.1], [0.2, 0.2, 0.6], [0.3, 0.4, 0.3]])  # the next token, given the last
POOR_DRAFT = np.array([[0.1, 0.2, 0.7], [0.5, 0.5, 0.0], [0.3, 0.1, 0.6]])


@pytest.mark.parametrize("lookahead", [1, 3])
def test_speculative_samples_follow_the_target(lookahead):
    generator, counts = np.random.default_rng(0), Counter()
    for _ in range(4000):
        ids = [0]
        while len(ids) < 4:
            ids += speculate(ids, TARGET.__getitem__, lambda ids: POOR_DRAFT[ids[-1]], lookahead, generator)
        counts[tuple(ids[1:4])] += 1
    texts = list(product(range(3), repeat=3))
    expected = [4000 * TARGET[0, a] * TARGET[a, b] * TARGET[b, c] for a, b, c in texts]
    assert chisquare([counts[text] for text in texts], expected).pvalue > 0.001


def test_a_perfect_draft_is_always_accepted():
    generator = np.random.default_rng(0)
    assert {len(speculate([0], TARGET.__getitem__, lambda ids: TARGET[ids[-1]], 4, generator)) for _ in range(50)} == {
        5
    }


def test_the_word_list_allows_exactly_the_beginnings_of_valid_texts(built_in):
    allowed, words = built_in(8).allowed, {"a", "ab", "bba"}
    valid = {" ".join(chosen) for chosen in product([*words, ""], repeat=5)}
    beginnings = {text[:end] for text in valid for end in range(5)}
    for text in (text for text in beginnings if len(text) < 4):
        assert allowed(text.upper(), words, "abB ").tolist() == [text + c in beginnings for c in "abb "], text


@pytest.mark.parametrize(
    "setting, value",
    [("temperature", 0), ("temperature", math.nan), ("top_k", 0), ("top_k", 2.5), ("min_p", -0.1), ("min_p", 1.1)]
    + [("top_p", value) for value in (0, -1, 1.01, math.nan)],
)
def test_a_sampler_names_a_bad_setting(setting, value):
    with pytest.raises(ValueError, match=setting):
        Sampler(**{setting: value})


def test_other_bad_input_is_named(tiny_model, predict):
    for call, named in [
        (lambda: generate(tiny_model, PROMPT[None, :0], 1, Sampler(), torch.Generator()), "prompt.*empty"),
        (lambda: generate(tiny_model, PROMPT[None] + 7, 1, Sampler(), torch.Generator()), "outside the vocabulary"),
        (lambda: generate(tiny_model, PROMPT[None], 0, Sampler(), torch.Generator()), "length"),
        (lambda: Alphabet("ab").encode("aé"), "'é' is not in the alphabet"),
        (lambda: beam_search(predict, PROMPT[:0], 1, 1), "prompt.*empty"),
        (lambda: beam_search(predict, PROMPT, 1, 0), "width"),
        (lambda: speculate([], None, None, 1, None), "prompt is empty"),
        (lambda: speculate([0], None, None, 0, None), "lookahead"),
    ]:
        with pytest.raises(ValueError, match=named):
            call()
