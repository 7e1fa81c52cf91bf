import zlib
from itertools import combinations

import numpy as np
import pytest
from datasketch import MinHash
from hypothesis import given
from hypothesis import strategies as st

from lab.text.minhash import PRIME, MinHasher, candidate_pairs, candidate_probability, jaccard, shingles, split_bands

SETS = st.sets(st.text(max_size=4), min_size=1, max_size=12)


def hasher(hashes=16, seed=0):
    return MinHasher(hashes, np.random.default_rng(seed))


def test_shingles_by_hand():
    assert shingles("To be,\r\n OR  not", 3) == {"to be, or", "be, or not"}
    assert shingles("Too short") == {"too short"} and shingles(" \n") == set()
    assert jaccard({"a", "b", "c"}, {"b", "c", "d", "e"}) == 2 / 5


@given(document=SETS)
def test_signatures_are_those_of_unbounded_integers(document):
    generator = np.random.default_rng(0)
    functions = zip(generator.integers(1, PRIME, 16).tolist(), generator.integers(0, PRIME, 16).tolist(), strict=True)
    expected = [min((a * zlib.crc32(shingle.encode()) + b) % PRIME for shingle in document) for a, b in functions]
    assert hasher().signature(document).tolist() == expected


def test_a_long_documents_signature_is_the_minimum_of_its_parts():
    parts = [{str(number) for number in range(start, start + 3000)} for start in (0, 3000, 6000)]
    whole = hasher(64).signature(set().union(*parts))
    assert (whole == np.min([hasher(64).signature(part) for part in parts], axis=0)).all()


def test_estimates_are_unbiased_and_as_accurate_as_datasketchs(shakespeare):
    words, ours, theirs = shakespeare.split(), [], []
    for start in range(0, 60_000, 150):
        pair = [shingles(" ".join(words[at : at + 80])) for at in (start, start + 25)]
        first, second = map(hasher(128).signature, pair)
        sketches = MinHash.bulk([[shingle.encode() for shingle in document] for document in pair], num_perm=128)
        ours.append((first == second).mean() - jaccard(*pair))
        theirs.append(sketches[0].jaccard(sketches[1]) - jaccard(*pair))
    assert abs(np.mean(ours)) < 0.007  # three standard errors
    assert np.std(ours) == pytest.approx(np.std(theirs), rel=0.15)


@given(signatures=st.lists(st.lists(st.integers(0, 1), min_size=7, max_size=7), min_size=1, max_size=8))
def test_buckets_find_the_pairs_that_comparing_all_would(signatures):
    expected = {
        (i, j)
        for i, j in combinations(range(len(signatures)), 2)
        if any(signatures[i][at : at + 3] == signatures[j][at : at + 3] for at in (0, 3))
    }
    assert candidate_pairs(signatures, bands=2, rows=3) == expected


def test_the_chance_of_a_candidate_is_that_of_tossed_coins():
    agree = np.random.default_rng(0).random((20_000, 20)) < 0.6
    found = split_bands(agree, bands=5, rows=4).all(axis=-1).any(axis=-1)
    assert found.mean() == pytest.approx(candidate_probability(0.6, bands=5, rows=4), abs=0.011)


@pytest.mark.parametrize(
    "call, named",
    [
        (lambda: candidate_pairs([[1, 2, 3]], bands=4, rows=1), "4 bands of 1 rows need 4 hashes"),
        (lambda: candidate_pairs([[1, 2, 3]], bands=1, rows=0), "rows"),
        (lambda: candidate_probability(0.5, bands=0, rows=1), "bands"),
        (lambda: candidate_probability(1.5, bands=1, rows=1), "similarity"),
        (lambda: hasher(0), "hashes"),
        (lambda: hasher().signature(set()), "one or more shingles"),
        (lambda: hasher().signature("a text, not its shingles"), "one or more shingles"),
        (lambda: shingles("a b", 0), "size"),
        (lambda: jaccard(set(), set()), "empty"),
    ],
)
def test_bad_settings_are_named(call, named):
    with pytest.raises(ValueError, match=named):
        call()
