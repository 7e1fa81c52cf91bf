"""The code behind Language Models by the Numbers."""

import contextlib as _contextlib
import pathlib as _pathlib

# Anywhere inside a copy of the book, that copy's modules are used, whichever `lab` is installed.
with _contextlib.suppress(OSError):
    for _folder in (_pathlib.Path.cwd(), *_pathlib.Path.cwd().parents):
        if (_folder / "_toc.yml").is_file() and (_folder / "lab" / "publish" / "cli.py").is_file():
            __path__ = [str(_folder / "lab")]
            break
