"""Faults planted in a book with a warm cache must fail `lmbook check`, and fail it again."""

import pytest

PAGE, REFERENCE = "chapters/01-first.md", "Sources/Reference/01-first.json"
PLANTED = {
    "a moved reference value": (REFERENCE, "9.5", "9.501", "`half_length`: expected 9.501, found 9.5, tolerance"),
    "a missing reference value": (
        REFERENCE,
        '"half_length": {"value": 9.5, "kind": "computed"}',
        "",
        "`half_length`: not in the reference",
    ),
    "a result dropped from the page": (PAGE, 'result("half_length", half(len(text)))', "", "no longer on the page"),
    "a new printed number": (PAGE, "text = read_corpus()", "text = read_corpus()\nprint(42)", "reference: ['42']"),
    "a changed plotted point": (
        PAGE,
        "plt.plot(",
        "heights[123] += 0.01\nplt.plot(",
        "`wave`: figures 1 panel 1 line 1 y",
    ),
    "a NaN": (PAGE, "half(len(text))", 'float("nan")', "half_length is NaN"),
    "a false claim": (PAGE, "len(text) < 100", "len(text) < 10", "false claim: The text is short"),
    "an edit in lab": ("lab/helper.py", "/ 2", "/ 2.01", "01-first.md:19: result `half_length`: expected 9.5"),
    "an edit to the data": ("Sources/Data/tinyshakespeare.txt", "be.", "be!", "tinyshakespeare.txt has been altered"),
    "a failing cell": (
        PAGE,
        "len(text) / 3",
        "len(text) / 0",
        "01-first.md:24: this cell failed with ZeroDivisionError",
    ),
    "a Sphinx warning": (PAGE, "# A page\n", "# A page\n\nSee {ref}`nowhere`.\n", "undefined label: 'nowhere'"),
}


@pytest.mark.parametrize("fault", PLANTED)
def test_the_check_fails_twice_running(book, fault):
    name, old, new, report = PLANTED[fault]
    book.edit(name, old, new)
    for _ in range(2):
        status, printed = book.run("check")
        assert status == 1 and report in printed, printed
        assert "02-second: unchanged" in printed


@pytest.mark.parametrize("fault", ["a NaN", "a false claim", "a failing cell"])
def test_accept_cannot_bless(book, fault):
    name, old, new, report = PLANTED[fault]
    book.edit(name, old, new)
    before = book.tracked()
    status, printed = book.run("accept", "1")
    assert status == 1 and report in printed, printed
    assert book.tracked() == before


def test_drift_is_a_notice_to_build_and_is_ended_by_accept(book):
    book.edit("lab/helper.py", "/ 2", "/ 4")
    before = book.tracked()
    status, printed = book.run("build")
    assert status == 0 and "notice: " in printed and "found 4.75" in printed, printed
    assert book.tracked() == before
    status, printed = book.run("accept", "01-first")
    assert status == 0 and "expected 9.5, found 4.75" in printed, printed
    assert [path.name for path, content in book.tracked().items() if before[path] != content] == ["01-first.json"]
    assert book.run("check")[0] == 0
