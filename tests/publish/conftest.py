"""A two-page book with the real `lab` and configuration, for running `lmbook` on."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lab.files import ROOT

HEADER = "---\nfile_format: mystnb\nkernelspec: {name: python3, display_name: Python 3}\n---\n\n# A page\n"
FIGURE = """---
mystnb: {figure: {name: wave, caption: A wave.}, image: {alt: A wave.}}
---
import matplotlib.pyplot as plt
import numpy as np
heights = 2 + np.sin(np.arange(1000) / 50)
plt.plot(heights)
plt.show()"""
FIRST = [
    'from lab.page.results import begin, claim, result\nbegin("01-first")',
    "from lab.helper import half\nfrom lab.text.corpus import read_corpus\ntext = read_corpus()",
    'result("half_length", half(len(text)))\nclaim("The text is short", len(text) < 100)',
    'print(f"a third is {len(text) / 3:.3f}")',
    FIGURE,
]
SCRATCH = """import pathlib, tempfile
from lab.files import read_bytes
with tempfile.NamedTemporaryFile() as scratch:  # no input of the page, since it is gone afterwards
    read_bytes(pathlib.Path(scratch.name))"""
SECOND = ['print(open("../Sources/Data/note.txt").read())', SCRATCH]


def page(cells):
    return HEADER + "".join(f"\n```{{code-cell}} ipython3\n{cell}\n```\n" for cell in cells)


class Book:
    def __init__(self, root):
        self.root = root

    def start(self, *arguments, **options):
        command = [Path(sys.executable).with_name("lmbook"), *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        return subprocess.Popen(command, cwd=self.root, **pipes, **options)

    def run(self, *arguments, **options):
        """The exit status and everything printed."""
        with self.start(*arguments, **options) as process:
            printed = process.communicate(timeout=600)[0]
        return process.returncode, printed

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text, "utf-8")

    def edit(self, name, old, new):
        text = (self.root / name).read_text("utf-8")
        assert old in text
        self.write(name, text.replace(old, new))

    def tracked(self):
        """The content of every file that git would track."""
        files = (path for path in self.root.rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in files if not {"_build", "__pycache__", "Images"} & set(path.parts)}


@pytest.fixture(scope="session")
def checked_book(tmp_path_factory):
    book = Book(tmp_path_factory.mktemp("book"))
    for folder in ("lab", "_static", "_templates"):
        shutil.copytree(ROOT / folder, book.root / folder)
    shutil.copy(ROOT / "_config.yml", book.root)
    chapters = "[{file: chapters/01-first}, {file: chapters/02-second}]"
    for name, text in {
        "_toc.yml": f"{{format: jb-book, root: index, chapters: {chapters}}}",
        "index.md": "# A small book\n",
        "appendix/references.bib": "",
        "chapters/01-first.md": page(FIRST),
        "chapters/02-second.md": page(SECOND),
        "lab/helper.py": "def half(number):\n    return number / 2\n",
        "Sources/Data/tinyshakespeare.txt": "To be or not to be.",
        "Sources/Data/note.txt": "a note",
    }.items():
        book.write(name, text)
    for arguments in (["accept", "1", "2"], ["check"]):
        status, printed = book.run(*arguments)
        assert status == 0, printed
    return book


@pytest.fixture
def book(checked_book, tmp_path):
    """A copy of the book that passes its check, with a warm cache."""
    root = tmp_path / "my bóok"
    shutil.copytree(checked_book.root, root, ignore=shutil.ignore_patterns("sphinx", "mathjax"))
    return Book(root)
