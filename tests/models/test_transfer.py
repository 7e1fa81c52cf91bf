import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from lab.models.next_token import sequence_bits, strided_bits

TOKENS = st.lists(st.integers(0, 6), min_size=2, max_size=40)


def bits_of_last(model, ids):
    return -model(torch.tensor([ids[:-1]]))[0, -1].log_softmax(-1)[ids[-1]].item() / math.log(2)


@given(ids=TOKENS, context=st.integers(1, 12), data=st.data())
def test_strided_scores_are_those_of_one_token_at_a_time(tiny_model, ids, context, data):
    stride = data.draw(st.integers(1, context))
    expected = []
    for place in range(1, len(ids)):
        start = next(start for start in range(0, place, stride) if place <= start + context)  # its first window
        expected.append(bits_of_last(tiny_model, ids[start : place + 1]))
    assert strided_bits(tiny_model, torch.tensor(ids), context, stride).tolist() == pytest.approx(expected, abs=1e-4)


@given(texts=st.lists(TOKENS.map(lambda ids: ids[:9]), min_size=1, max_size=5))
def test_sequences_of_any_lengths_keep_their_order_and_their_totals(tiny_model, texts):
    expected = [sum(bits_of_last(tiny_model, ids[:end]) for end in range(2, len(ids) + 1)) for ids in texts]
    assert sequence_bits(tiny_model, [torch.tensor(ids) for ids in texts]).tolist() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("length, stride, named", [(9, 0, "stride"), (9, 5, "stride"), (1, 2, "2 tokens")])
def test_bad_scoring_settings_are_named(tiny_model, length, stride, named):
    with pytest.raises(ValueError, match=named):
        strided_bits(tiny_model, torch.zeros(length, dtype=torch.long), 4, stride)


def test_masking_has_berts_proportions(built_in):
    tokens = [str(number) for number in range(2000)]
    inputs, targets = built_in(5).masked(tokens, 0.15, np.random.default_rng(0))
    chosen = [place for place, target in enumerate(targets) if target is not None]
    assert len(chosen) == 300 and all(targets[place] == tokens[place] for place in chosen)
    assert all(inputs[place] == tokens[place] for place in set(range(2000)) - set(chosen))
    assert inputs.count("[MASK]") == pytest.approx(240, abs=21)  # three standard deviations
    assert sum(inputs[place] == tokens[place] for place in chosen) == pytest.approx(30, abs=16)


@pytest.fixture(scope="module")
def chapter(built_in):
    return built_in(5, generator=np.random.default_rng(0), common=["x", "y"])


@given(cuts=st.sets(st.integers(0, 12)))
def test_corrupted_spans_can_be_restored(chapter, cuts):
    tokens, edges = list("abcdefghijkl"), sorted(cuts)
    spans = list(zip(edges[::2], edges[1::2], strict=False))
    inputs, targets = chapter.corrupt_spans(tokens, spans)
    assert chapter.restore_solution(inputs, targets) == tokens
    assert len(inputs) == len(tokens) - sum(end - start - 1 for start, end in spans)


@given(words=st.lists(st.text("abx", min_size=1, max_size=3), min_size=3, max_size=7, unique=True))
def test_each_damage_changes_a_line_in_just_its_own_way(chapter, words):
    line = " ".join(words)

    def changed(before, after):
        return [place for place, pair in enumerate(zip(before, after, strict=True)) if pair[0] != pair[1]]

    for before, after in [(words, chapter.swap_words(line).split()), (line, chapter.swap_characters(line))]:
        first, second = changed(before, after)
        assert second == first + 1 and sorted(before) == sorted(after)
    assert len(changed(words, chapter.replace_word(line).split())) == 1
    shuffled = chapter.shuffle_words(line).split()
    assert shuffled != words and sorted(shuffled) == sorted(words)


def test_the_probe_scores_like_logistic_regression_and_not_on_its_training_half(chapter):
    generator = torch.Generator().manual_seed(0)
    labels = torch.randint(6, (2000,), generator=generator)
    vectors = 50 * (torch.randn(6, 8, generator=generator)[labels] + 1.5 * torch.randn(2000, 8, generator=generator))
    theirs = LogisticRegression(max_iter=1000).fit(vectors[:1000], labels[:1000]).score(vectors[1000:], labels[1000:])
    assert 0.5 < theirs < 0.95 and chapter.probe(vectors, labels) == pytest.approx(theirs, abs=0.02)
    assert chapter.probe(torch.randn(200, 150, generator=generator), labels[:200]) < 0.35
