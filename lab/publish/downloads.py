"""A page as an ordinary notebook with its outputs, for any Jupyter and any folder."""

import copy
import re
from collections.abc import Iterator
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from lab.page._plain import plain_markdown
from lab.publish.cache import Execution
from lab.publish.kernel import Outputs, is_report
from lab.publish.pages import Page

_DIRECTIVE = re.compile(r"(?ms)^(`{3,})\{([\w-]+)\} ?([^\n]*)\n(?::[^\n]*\n)*(.*?)^\1$")
_FORMS = {
    "exercise": "### Exercise: {title}\n\n{body}",
    "solution": "<details><summary><b>Solution</b></summary>\n\n{body}\n\n</details>",
    "solution-start": "**Solution.** (Its code is folded.)",
    "solution-end": "",
}
_MACHINE = "*These numbers depend on the computer, so yours will differ.*"


def _plain(text: str) -> str:
    return plain_markdown(text, can_reach=lambda target: False)


def _prose(source: str) -> str:
    def undirected(match: re.Match[str]) -> str:
        return _FORMS.get(match[2], "{body}").format(title=match[3], body=match[4].strip())

    return _plain(_DIRECTIVE.sub(undirected, re.sub(r"(?m)^\([\w-]+\)=\n", "", source))).strip()


def for_readers(outputs: Outputs) -> Outputs:
    """Without what was meant for the gate."""
    shown = [copy.deepcopy(output) for output in outputs if not is_report(output)]
    for metadata in (output["metadata"] for output in shown if "metadata" in output):
        for key in [key for key in metadata if key.startswith("lmbook")]:
            del metadata[key]
    return shown


def _code_and_caption(cell: NotebookNode, outputs: Outputs, number: int) -> Iterator[NotebookNode]:
    tags, figure, shown = cell.metadata.get("tags", []), cell.metadata.get("mystnb", {}), for_readers(outputs)
    for output in shown:
        data: dict[str, Any] = output.get("data", {})
        if "text/markdown" in data:
            data["text/markdown"] = _plain(data["text/markdown"])
        if "image/png" in data and "image" in figure:
            output["metadata"].setdefault("image/png", {})["alt"] = figure["image"]["alt"]
        if "execution_count" in output:
            output["execution_count"] = number
    metadata = {"jupyter": cell.metadata.jupyter} if "jupyter" in cell.metadata else {}  # which folds it
    yield new_code_cell(cell.source, execution_count=number, outputs=nbformat.from_dict(shown), metadata=metadata)
    if caption := figure.get("figure", {}).get("caption"):
        yield new_markdown_cell(f"**Figure.** {_plain(caption)}")
    if "machine" in tags:
        yield new_markdown_cell(_MACHINE)


def as_notebook(page: Page, execution: Execution | None) -> str:
    all_outputs = enumerate(execution.outputs if execution else [[] for _ in page.code_cells], start=1)
    cells: list[NotebookNode] = []
    for cell in page.notebook().cells:
        if cell.cell_type == "code":
            number, outputs = next(all_outputs)
            cells += _code_and_caption(cell, outputs, number)
        else:
            cells += [new_markdown_cell(prose)] if (prose := _prose(cell.source)) else []
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"  # not random, so that two builds give the same file
    kernel = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}
    return nbformat.writes(
        new_notebook(cells=cells, metadata={"kernelspec": kernel, "language_info": {"name": "python"}})
    )
