import json
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from lab.files import BookError
from lab.text.bpe import BytePairTokenizer, learn_merges
from lab.text.pretokens import pretokenize


def naive_bpe(text, count):
    """Each id as one character, so that str.replace does the merging. Returns the merges and the text's ids."""
    chunks, merges = [chunk.encode().decode("latin-1") for chunk in pretokenize(text)], []
    while len(merges) < count and (pairs := Counter(pair for chunk in chunks for pair in pairwise(chunk))):
        _, (left, right) = max((total, pair) for pair, total in pairs.items())
        chunks = [chunk.replace(left + right, chr(256 + len(merges))) for chunk in chunks]
        merges.append((ord(left), ord(right)))
    return merges, [ord(token) for token in "".join(chunks)]


@pytest.fixture(scope="module")
def tokenizer(shakespeare):
    return BytePairTokenizer(learn_merges(shakespeare[:50_000] + " café 王王", 500))


def test_by_hand_overlaps_count_and_ties_go_to_larger_ids():
    a, b, c = b"abc"
    assert learn_merges("aaa,bc", 2) == [(a, a), (256, a)]
    assert learn_merges("ab,ac", 1) == [(a, c)]
    assert BytePairTokenizer([(a, a)]).encode("aaab") == [256, a, b]


@given(st.text("ab é\n", max_size=80), st.integers(0, 30))
def test_agrees_with_a_naive_bpe(text, count):
    merges, ids = naive_bpe(text, count)
    assert learn_merges(text, count) == merges
    assert BytePairTokenizer(merges).encode(text) == ids


def test_agrees_with_a_naive_bpe_on_shakespeare(shakespeare):
    assert learn_merges(shakespeare[:8000], 400) == naive_bpe(shakespeare[:8000], 400)[0]


@given(text=st.text())
@example(text="snake_case \t\r\n\x1c\x85  e\u0301 'll ½ 👑 ")
def test_any_text_round_trips(tokenizer, text):
    assert tokenizer.decode(tokenizer.encode(text)) == text


def test_with_gpt2s_merges_the_ids_are_gpt2s(distilgpt2_file, shakespeare):
    # GPT-2's files write each byte as a printable character.
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    symbols = {byte: chr(byte) for byte in printable}
    symbols |= {byte: chr(256 + n) for n, byte in enumerate(sorted(set(range(256)) - set(printable)))}
    ids, merges = {symbol: byte for byte, symbol in symbols.items()}, []
    for line in Path(distilgpt2_file("merges.txt")).read_text("utf-8").splitlines()[1:]:
        left, right = line.split(" ")
        merges.append((ids[left], ids[right]))
        ids[left + right] = len(ids)
    theirs = Tokenizer.from_file(distilgpt2_file("tokenizer.json"))
    text = shakespeare[-30_000:] + "We'll  pay $1,234.50_x\n\n  for naïve Король 国王 राजा 👑!  "
    ours = BytePairTokenizer(merges).encode(text)
    # Only the 256 bytes are numbered differently.
    assert [theirs.token_to_id(symbols[token]) if token < 256 else token for token in ours] == theirs.encode(text).ids


def test_save_and_load(tokenizer, tmp_path):
    tokenizer.save(tmp_path / "t.json")
    assert BytePairTokenizer.load(tmp_path / "t.json").pieces == tokenizer.pieces


def test_format_1_still_opens(tmp_path):
    (tmp_path / "t.json").write_text('{"format": 1, "merges": [[105, 110], [256, 103]]}')
    assert BytePairTokenizer.load(tmp_path / "t.json").split("king") == [b"k", b"ing"]


DOUBLING = [[97, 97], *([n, n] for n in range(256, 320))]


@pytest.mark.parametrize("merges", [None, [[1]], [[1, 999]], [[-1, 2]], [["a", "b"]], [[1, 2], [1, 2]], DOUBLING])
def test_a_bad_tokenizer_file_is_named(tmp_path, merges):
    (tmp_path / "t.json").write_text(json.dumps({"format": 1, "merges": merges}))
    with pytest.raises(BookError, match="t.json"):
        BytePairTokenizer.load(tmp_path / "t.json")


def test_decoding_bad_ids(tokenizer):
    assert tokenizer.decode([0xC3]) == "\ufffd"
    with pytest.raises(ValueError, match="id -1"):
        tokenizer.decode([-1])
