import math
from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics.pairwise import cosine_similarity

from lab.models.cooccurrence import count_pairs, number_words, positive_pmi, svd_vectors, window_pairs
from lab.models.skipgram import SkipGramSettings, negative_sampling_loss, train_skipgram
from lab.models.word_vectors import WordVectors
from lab.text.corpus import split_words


def test_published_counts(shakespeare):
    vocabulary, ids = number_words(split_words(shakespeare), 5)
    assert len(vocabulary) == 3322
    assert (np.diff(np.bincount(ids)) <= 0).all()
    assert (count_pairs(window_pairs(ids, 2), len(vocabulary)).data >= 30).sum() == 2476


@given(st.lists(st.integers(0, 4), max_size=12), st.integers(1, 4))
def test_pairs_agree_with_a_double_loop(ids, window):
    expected = [(a, b) for i, a in enumerate(ids) for j, b in enumerate(ids) if 0 < abs(i - j) <= window]
    assert Counter(map(tuple, window_pairs(ids, window).tolist())) == Counter(expected)


def test_pmi_by_hand():
    # "a a b c" has the pairs aa aa ab ba bc cb, so the rows and the columns total 3, 2 and 1.
    counts = count_pairs(window_pairs([0, 0, 1, 2], 1), 3)
    ratios = [[(2 / 3) / (3 / 6), 1, 1], [1, 1, (1 / 2) / (1 / 6)], [1, 1 / (2 / 6), 1]]
    assert positive_pmi(counts, context_power=1).toarray() == pytest.approx(np.log(ratios))
    smoothed = positive_pmi(counts).toarray()
    assert smoothed[1, 2] == pytest.approx(math.log(0.5 * (3**0.75 + 2**0.75 + 1)))
    assert smoothed[0, 1] == 0  # negative before it is clipped


def test_truncated_svd_agrees_with_the_dense_one():
    matrix = np.random.default_rng(0).random((40, 40))
    left, singular, _ = np.linalg.svd(matrix)
    vectors = svd_vectors(sparse.csr_array(matrix), 6)
    assert np.abs(vectors) == pytest.approx(np.abs(left[:, :6] * np.sqrt(singular[:6])), abs=1e-8)


def test_the_loss_by_hand_and_its_gradient_by_finite_differences():
    word, context, noise = (
        torch.tensor([[1.0, 0]]),
        torch.tensor([[math.log(3), 5]]),
        torch.tensor([[[0.0, 1], [0, 2]]]),
    )
    assert negative_sampling_loss(word, context, noise).item() == pytest.approx(-math.log(3 / 4 * 1 / 2 * 1 / 2))
    generator = torch.Generator().manual_seed(0)
    shapes = [(3, 4), (3, 4), (3, 5, 4)]
    inputs = [torch.randn(shape, generator=generator, dtype=torch.float64, requires_grad=True) for shape in shapes]
    assert torch.autograd.gradcheck(negative_sampling_loss, inputs)


def test_with_room_to_spare_skipgram_reaches_shifted_pmi():
    ids = np.random.default_rng(0).choice(4, 4000, p=[0.5, 0.25, 0.15, 0.1])
    ids[1::2] = np.where(np.arange(2000) % 2, ids[::2], ids[1::2])  # words tend to repeat
    run = train_skipgram(ids, SkipGramSettings(window=1, dimensions=8, epochs=400, batch_size=8000, learning_rate=0.01))
    with pytest.raises(StopIteration) as end:
        while True:
            next(run)
    scores = (end.value.value["words"] @ end.value.value["contexts"].T).numpy()
    counts, noise = count_pairs(window_pairs(ids, 1), 4).toarray(), np.bincount(ids) ** 0.75
    assert scores == pytest.approx(np.log(counts / counts.sum(1, keepdims=True) / (5 * noise / noise.sum())), abs=0.06)


def test_each_epoch_goes_through_every_pair_in_a_new_order(monkeypatch):
    looked_up = []
    monkeypatch.setattr(
        "lab.models.skipgram.embedding", lambda ids, table: looked_up.append(ids.tolist()) or table[ids]
    )
    ids = np.arange(20)
    list(train_skipgram(ids, SkipGramSettings(window=1, epochs=2, batch_size=38)))
    first, second = (list(zip(*looked_up[start : start + 2], strict=True)) for start in (0, 3))
    assert first != second
    assert sorted(first) == sorted(second) == sorted((i, j) for i in ids for j in ids if abs(i - j) == 1)


def test_neighbours_and_analogies_agree_with_scikit_learn():
    table, words = np.random.default_rng(0).normal(size=(20, 5)), list("abcdefghijklmnopqrst")
    vectors, cosines = WordVectors(words, table), cosine_similarity(table)
    assert vectors.neighbours("a", 19) == [words[i] for i in np.argsort(-cosines[0])[1:]]
    assert vectors.rank(vectors["b"] - vectors["a"] + vectors["c"], without="abc") == [
        words[i] for i in np.argsort(cosines[0] - cosines[1] - cosines[2]) if i > 2
    ]


def test_bad_input_names_its_cause():
    with pytest.raises(KeyError, match="'b' has no vector"):
        WordVectors(["a"], [[0.0]]).neighbours("b")
    with pytest.raises(ValueError, match="negatives"):
        SkipGramSettings(negatives=0)
    with pytest.raises(ValueError, match="min_count"):
        number_words(["a"], 2)
