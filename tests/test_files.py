import os

import pytest

from lab.files import SOURCES, BookError, read_bytes, read_json, write_atomically


def test_an_interrupted_write_keeps_the_old_file_and_leaves_nothing_else(tmp_path, monkeypatch):
    path = tmp_path / "reference.json"
    path.write_bytes(b"old")

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_atomically(path, b"new")
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_only_the_books_own_files_are_restored_from_git(tmp_path):
    with pytest.raises(BookError, match="git restore Sources/Data/absent.txt"):
        read_bytes(SOURCES / "Data" / "absent.txt")
    with pytest.raises(BookError, match="no such file") as error:
        read_bytes(tmp_path / "absent.txt")
    assert "git restore" not in str(error.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_reads_the_same_however_an_editor_saved_it(tmp_path, encoding):
    (tmp_path / "a.json").write_bytes('{\r\n"format": 1, "x": "é"}\r\n'.encode(encoding))
    assert read_json(tmp_path / "a.json", 1) == {"format": 1, "x": "é"}


@pytest.mark.parametrize(
    "content, cause",
    [("", "not a JSON"), ("[1]", "not a JSON"), ("[" * 100_000, "not a JSON"), ('{"format": 2}', "has format 2")],
    ids=["empty", "list", "deep", "newer"],
)
def test_bad_json_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "a.json").write_text(content)
    with pytest.raises(BookError, match=cause):
        read_json(tmp_path / "a.json", 1)
