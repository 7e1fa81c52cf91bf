"""Hands Sphinx each page with its outputs from the cache. Under plain `jupyter-book build` it runs them first."""

import json
import os
from pathlib import Path
from typing import Any

import nbformat
from sphinx.application import Sphinx
from sphinx.errors import ExtensionError

from lab.files import BookError
from lab.publish import cache
from lab.publish.kernel import is_report
from lab.publish.pages import Page, all_pages
from lab.publish.runner import run_pages
from lab.publish.site import PAGES_ARE_READY, export_figures

_NOT_RUN = "```{warning}\nThis page has not been run yet, so it has no outputs. `lmbook build` runs every page.\n```"


def _run_pages(app: Sphinx) -> None:
    if not os.environ.get(PAGES_ARE_READY):
        try:
            export_figures(run_pages(all_pages(), "build"))
        except BookError as error:
            raise ExtensionError(str(error)) from None


def _add_outputs(app: Sphinx, docname: str, source: list[str]) -> None:
    """Turn a page's text into notebook JSON, which _config.yml tells myst-nb to expect from .md files."""
    page = Page(Path(app.env.doc2path(docname)), source[0])
    notebook = page.notebook()
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    if cells:
        app.env.note_dependency(str(cache.entry_path(page)))
        notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3", "file_extension": ".py"}
        if execution := cache.last_execution(page):
            for cell, outputs in zip(cells, execution.outputs, strict=True):
                cell.outputs = [_for_readers(output) for output in outputs if not is_report(output)]
        else:
            notebook.cells.insert(1, nbformat.v4.new_markdown_cell(_NOT_RUN))
            notebook.metadata.source_map.insert(1, 0)
    source[0] = json.dumps(notebook)


def _for_readers(output: dict[str, Any]) -> dict[str, Any]:
    if "metadata" not in output:
        return output
    return output | {
        "metadata": {key: item for key, item in output["metadata"].items() if not key.startswith("lmbook")}
    }


def _drop_thebe(app: Sphinx, pagename: str, template: str, context: dict[str, Any], doctree: object) -> None:
    """Jupyter Book always loads sphinx-thebe, whose scripts log an error on pages that do not use it."""
    for kind in ("script_files", "css_files"):
        context[kind][:] = [
            file for file in context[kind] if "thebe" not in f"{file.filename}{file.attributes}".lower()
        ]


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("builder-inited", _run_pages)
    app.connect("source-read", _add_outputs)
    app.connect("html-page-context", _drop_thebe, priority=900)
    return {"parallel_read_safe": True}
