import hashlib
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.files import BookError
from lab.text.corpus import MAX_CORPUS_BYTES, SHAKESPEARE, Alphabet, read_corpus, split_text, split_words
from lab.text.pretokens import pretokenize


def test_the_corpus_is_tiny_shakespeare_byte_for_byte():
    digest = hashlib.sha256(SHAKESPEARE.read_bytes()).hexdigest()
    assert digest == "86c4e6aa9db7c042ec79f339dcb96d42b0075e16b8fc2e86bf0ca57e2dc565ed"


def test_published_counts(shakespeare):
    words = split_words(shakespeare)
    assert words == re.findall(r"[a-z]+(?:'[a-z]+)?", shakespeare.lower())
    assert (len(words), len(set(words))) == (203_839, 12_373)
    held_out = split_text(shakespeare, 0.9)[1]
    assert (len(held_out), len(pretokenize(held_out))) == (111_540, 30_838)


def test_words_in_any_script_and_punctuation():
    assert split_words("Don’t, don't") == ["don't", "don't"]
    assert split_words("O'er, CAFÉ! राजा 12", punctuation=True) == ["o'er", ",", "café", "!", "राजा"]


@pytest.mark.parametrize("saved", [b"caf\xc3\xa9\r\nb", b"\xef\xbb\xbfcaf\xc3\xa9\nb", b"caf\xc3\xa9\rb"])
def test_a_byte_order_mark_and_line_ends_change_nothing(tmp_path, saved):
    (tmp_path / "a.txt").write_bytes(saved)
    assert read_corpus(tmp_path / "a.txt") == "café\nb"


@pytest.mark.parametrize(
    "saved, cause",
    [
        ("café".encode("cp1252"), "not UTF-8"),
        ("cafe".encode("utf-16"), "not UTF-8"),
        ("cafe".encode("utf-16-le"), "UTF-16"),
        (b" \n", "empty"),
    ],
)
def test_other_files_are_refused_with_the_cause(tmp_path, saved, cause):
    (tmp_path / "a.txt").write_bytes(saved)
    with pytest.raises(BookError, match=f"a.txt: .*{cause}"):
        read_corpus(tmp_path / "a.txt")


def test_a_huge_file_is_refused(tmp_path):
    with (tmp_path / "a.txt").open("wb") as file:
        file.truncate(MAX_CORPUS_BYTES + 1)
    with pytest.raises(BookError, match="limit of 100 MB"):
        read_corpus(tmp_path / "a.txt")


def test_cuts_round_down_and_must_rise():
    assert split_text("abcdefg", 0.5, 0.8) == ["abc", "de", "fg"]
    with pytest.raises(ValueError, match="cuts"):
        split_text("abc", 0.9, 0.8)


@given(st.text())
def test_alphabet_round_trip(text):
    alphabet = Alphabet.of(text)
    assert alphabet.decode(alphabet.encode(text)) == text


def test_alphabet_is_in_code_point_order_and_names_a_stranger():
    assert Alphabet.of("baB").encode("Bab").tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="'é'"):
        Alphabet.of("abc").encode("é")
