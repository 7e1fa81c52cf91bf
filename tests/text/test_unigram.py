import math
from collections import Counter
from itertools import pairwise, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.text.pretokens import pretokenize
from lab.text.unigram import UnigramTokenizer, expected_counts, train_unigram

scores = st.floats(-8, -0.1)
vocabularies = st.builds(
    lambda a, b, longer: {"a": a, "b": b, **longer},
    scores,
    scores,
    st.dictionaries(st.text("ab", min_size=2, max_size=4), scores, max_size=10),
)
words = st.text("ab", min_size=1, max_size=8)


def all_cuts(word, logs):
    """Brute force: cut or not at every gap."""
    for choice in product([False, True], repeat=len(word) - 1):
        ends = [0, *(gap + 1 for gap, cut in enumerate(choice) if cut), len(word)]
        pieces = [word[start:end] for start, end in pairwise(ends)]
        if all(piece in logs for piece in pieces):
            yield pieces, math.exp(sum(logs[piece] for piece in pieces))


def brute_force_counts(frequencies, logs):
    counts = dict.fromkeys(logs, 0.0)
    for word, frequency in frequencies.items():
        cuts = list(all_cuts(word, logs))
        for pieces, probability in cuts:
            for piece in pieces:
                counts[piece] += frequency * probability / sum(p for _, p in cuts)
    return counts


@given(words, vocabularies)
def test_viterbi_finds_the_best_segmentation(word, logs):
    pieces = UnigramTokenizer(logs).segment(word)
    assert "".join(pieces) == word
    assert sum(map(logs.get, pieces)) == pytest.approx(math.log(max(p for _, p in all_cuts(word, logs))))


@given(st.dictionaries(words, st.integers(1, 9), min_size=1, max_size=5), vocabularies)
def test_forward_backward_gives_the_brute_force_counts(frequencies, logs):
    assert expected_counts(frequencies, logs) == pytest.approx(brute_force_counts(frequencies, logs))


def test_a_long_word_does_not_underflow():
    assert expected_counts({"a" * 500: 1}, {"a": -20.0}) == pytest.approx({"a": 500})


def test_training_follows_the_brute_force_recipe():
    text = "sing sing sing king king kin sings inking ring"
    frequencies = Counter(pretokenize(text))
    seed = Counter(w[i:j] for w in pretokenize(text) for i in range(len(w)) for j in range(i + 1, len(w) + 1))
    seed = {piece: count for piece, count in seed.items() if count > 1 or len(piece) == 1}
    logs = {piece: math.log(count / sum(seed.values())) for piece, count in seed.items()}
    tokenizers = list(train_unigram(text, smallest=8))
    for tokenizer in tokenizers:
        dropped = [logs[piece] for piece in logs if piece not in tokenizer.log_probabilities]
        kept = [logs[piece] for piece in tokenizer.log_probabilities if len(piece) > 1]
        assert max(dropped, default=-math.inf) <= min(kept) + 1e-6
        logs = {piece: logs[piece] for piece in tokenizer.log_probabilities}
        for _ in range(2):
            counts = {piece: max(count, 1e-9) for piece, count in brute_force_counts(frequencies, logs).items()}
            logs = {piece: math.log(count / sum(counts.values())) for piece, count in counts.items()}
        assert tokenizer.log_probabilities == pytest.approx(logs, abs=1e-6)
        assert "".join(tokenizer.split(text)) == text
    assert len(tokenizers[-1]) == 8
    assert all(len(small) == max(8, int(0.7 * len(large))) for large, small in pairwise(tokenizers))


def test_bad_input_names_its_cause():
    with pytest.raises(ValueError, match="'é'"):
        UnigramTokenizer({"a": -1.0}).split("aéa")
    with pytest.raises(ValueError, match="smallest"):
        next(train_unigram("abc", smallest=2))
    with pytest.raises(ValueError, match="keep"):
        next(train_unigram("abc", smallest=3, keep=1))
