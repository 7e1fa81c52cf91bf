import math
from collections import Counter
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.lm import MLE, KneserNeyInterpolated, Lidstone
from nltk.lm import Vocabulary as NltkVocabulary
from nltk.util import everygrams

from lab.text.ngram_table import NgramTable, Vocabulary
from lab.text.smoothing import add_k, cross_entropy, interpolation, kneser_ney, relative_frequency, sample

V = 4
trainings = st.lists(st.integers(0, V - 2), min_size=1, max_size=40)  # the last id is never seen
texts = st.lists(st.integers(0, V - 1), min_size=1, max_size=12)
orders = st.integers(1, 4)
MODELS = [relative_frequency, partial(add_k, k=0.3), partial(interpolation, weight=0.6), kneser_ney]


def ngrams(ids, order, pad="start"):
    padded = [pad] * (order - 1) + list(ids)
    return [tuple(padded[end - order : end]) for end in range(order, len(padded) + 1)]


def after(counts, context):
    return [count for gram, count in counts.items() if gram[:-1] == context]


def dictionary_kneser_ney(counts, gram):
    if not gram:
        return 1 / V
    lower = dictionary_kneser_ney(Counter(key[1:] for key in counts), gram[1:])
    n = Counter(counts.values())
    discount = n[1] / (n[1] + 2 * n[2]) if n[1] else 0.75
    seen = after(counts, gram[:-1])
    return (max(counts[gram] - discount, 0) + discount * len(seen) * lower) / sum(seen) if seen else lower


def dictionary_interpolation(training, gram, weight):
    if not gram:
        return 1 / V
    lower, counts = dictionary_interpolation(training, gram[1:], weight), Counter(ngrams(training, len(gram)))
    seen = after(counts, gram[:-1])
    return weight * counts[gram] / sum(seen) + (1 - weight) * lower if seen else lower


@given(trainings, texts, orders, st.booleans())
def test_agrees_with_dictionaries(training, text, order, padded):
    lookup, counts = NgramTable(training, V, 4).look_up(text, padded), Counter(ngrams(training, order))
    grams = ngrams(text, order, "start" if padded else "unknown")
    assert kneser_ney(lookup, order) == pytest.approx([dictionary_kneser_ney(counts, gram) for gram in grams])
    assert interpolation(lookup, order, 0.6) == pytest.approx(
        [dictionary_interpolation(training, g, 0.6) for g in grams]
    )
    added = [(counts[gram] + 0.3) / (sum(after(counts, gram[:-1])) + 0.3 * V) for gram in grams]
    assert add_k(lookup, order, 0.3) == pytest.approx(added)


@pytest.mark.parametrize("model", MODELS)
@given(training=trainings, history=st.lists(st.integers(0, V - 1), max_size=6), order=orders)
def test_every_distribution_sums_to_one(model, training, history, order):
    table = NgramTable(training, V, 4)
    distribution = model(table.look_up_next(history), order)
    assert distribution.sum() == pytest.approx(1)
    rows = [[*history, token] for token in range(V)]
    assert distribution == pytest.approx(model(table.look_up(rows), order)[:, -1])


def test_agrees_with_nltk_where_the_definitions_coincide(shakespeare):
    training, text = shakespeare[:5000], shakespeare[5000:5300]
    vocabulary = Vocabulary(training)
    table = NgramTable(vocabulary.encode(training), len(vocabulary), 3)
    lookup = table.look_up(vocabulary.encode(text))
    grams = [gram for gram in everygrams(["<s>", "<s>", *training], max_len=3) if gram[-1] != "<s>"]
    places = [t for t in range(2, len(text)) if lookup.evidence(3).context_count[t] and text[t] in training]
    assert len(places) > 200

    def nltk_scores(model, length=2):
        model.fit([grams])
        return [model.score(text[t], tuple(text[t - length : t])) for t in places]

    known = NltkVocabulary(training)  # the start symbol becomes its one spare label
    assert relative_frequency(lookup, 3)[places] == pytest.approx(nltk_scores(MLE(3, vocabulary=known)))
    assert add_k(lookup, 3, 0.1)[places] == pytest.approx(nltk_scores(Lidstone(0.1, 3, vocabulary=known)))

    # nltk takes one given discount and does not smooth the unigram level, so undo our smoothing of that level.
    bigram, unigram = lookup.evidence(2), lookup.evidence(1, continuation=True)
    freed = bigram.discount * bigram.followers / np.maximum(bigram.context_count, 1)
    smoothing = unigram.discount * (unigram.followers / len(vocabulary) - 1) / unigram.context_count
    theirs = nltk_scores(KneserNeyInterpolated(2, discount=bigram.discount, vocabulary=known), length=1)
    assert (kneser_ney(lookup, 2) - freed * smoothing)[places] == pytest.approx(theirs)


def test_samples_follow_the_model():
    table = NgramTable([0, 1, 0, 1, 0, 2, 0, 1, 0], 3, 2)
    ids = sample(table, partial(relative_frequency, order=2), 2000, np.random.default_rng(0))
    assert set(ids[::2]) == {0}
    assert ids[1::2].count(1) / 1000 == pytest.approx(0.75, abs=0.05)


def test_cross_entropy_by_hand():
    assert cross_entropy([1 / 2, 1 / 4, 1 / 8]) == 2
    assert cross_entropy([0.5, 0]) == math.inf


def test_rare_and_new_tokens_share_the_unknown_id():
    vocabulary = Vocabulary(["b", "a", "b", "c", "a"], min_count=2)
    assert vocabulary.decode(vocabulary.encode("abcz")) == ["a", "b", "<unk>", "<unk>"]


@pytest.mark.parametrize(
    "call, cause",
    [
        (lambda lookup: add_k(lookup, 1, 0), "k must"),
        (lambda lookup: interpolation(lookup, 1, 1), "weight"),
        (lambda lookup: kneser_ney(lookup, 3), "order"),
        (lambda lookup: kneser_ney(lookup, 0), "order"),
        (lambda _: NgramTable([], 2, 2), "empty"),
        (lambda _: NgramTable([0, 2], 2, 2), "from 0 to 1"),
        (lambda _: cross_entropy([math.nan]), "probabilities"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(NgramTable([0, 1], 2, 2).look_up([1]))
