"""Rules for the pages' sources, and for which parts of `lab` may import which."""

import re

import jupytext
import pytest

from lab.files import ROOT, SOURCES
from lab.page._reference import read_reference
from lab.publish.pages import all_pages

PAGES = pytest.mark.parametrize("page", all_pages(), ids=lambda page: page.name)


@PAGES
def test_every_figure_has_a_name_a_caption_and_alt_text(page):
    figures = [cell.metadata.get("mystnb", {}) for cell in page.code_cells if "plt.show()" in cell.source]
    assert all(f["figure"]["name"] and f["figure"]["caption"] and f["image"]["alt"] for f in figures)
    held = [name for name, entry in read_reference(page.name)["shown"].items() if "figures" in entry]
    assert set(held) <= {figure["figure"]["name"] for figure in figures}


@PAGES
def test_every_exercise_has_a_folded_solution(page):
    exercises = re.findall(r"\{exercise\}.*\n:label: (\S+)", page.text)
    assert len(exercises) == page.text.count("{exercise}")
    assert re.findall(r"\{solution(?:-start)?\} (\S+)\n:class: dropdown", page.text) == exercises


@PAGES
def test_open_cells_fit_the_page(page):
    open_cells = [cell for cell in page.code_cells if not re.search("hide-|remove-", str(cell.metadata.get("tags")))]
    assert [line for cell in open_cells for line in cell.source.splitlines() if len(line) > 88] == []


def test_every_reference_has_its_page():
    assert {path.stem for path in (SOURCES / "Reference").glob("*.json")} == {page.name for page in all_pages()}


def test_committed_data_stays_small():
    assert sum(path.stat().st_size for path in SOURCES.rglob("*.*") if path.parent.name != "Images") < 25e6


@pytest.mark.parametrize(
    "package, forbidden",
    [
        ("text", r"lab\.(page|publish|models)|matplotlib|IPython|torch"),
        ("models", r"lab\.(page|publish)|matplotlib|IPython"),
        ("studies", r"lab\.(page|publish)|matplotlib|IPython"),
        ("pretrained", r"lab\.(page|publish)|matplotlib|IPython"),
        ("page", r"lab\.publish"),
        ("formulas", r"lab\.(page|publish|models|text)"),
    ],
)
def test_layers(package, forbidden):
    sources = "\n".join(path.read_text("utf-8") for path in (ROOT / "lab" / package).glob("*.py"))
    assert sources and not re.search(rf"(?m)^\s*(from|import) ({forbidden})", sources)


def test_no_page_can_reach_the_model_hub():
    others = [path.read_text("utf-8") for path in (ROOT / "lab").rglob("*.py") if path.parent.name != "pretrained"]
    sources = "\n".join([*others, *(page.text for page in all_pages())])
    assert not re.search(r"(?m)^\s*(from|import) (transformers|huggingface_hub|lab\.pretrained\._(?!cat|com))", sources)


@PAGES
def test_saving_a_page_in_jupyter_leaves_no_diff(page):
    assert jupytext.writes(jupytext.reads(page.text, "md:myst"), "md:myst") == page.text


@PAGES
def test_what_the_site_folds_or_removes_is_folded_in_jupyter(page):
    in_solution = False
    for cell in page.notebook().cells:
        for edge in re.findall(r"\{solution-(start|end)\}", cell.source):
            in_solution = edge == "start"
        if cell.cell_type == "code" and (in_solution or re.search("hide-|remove-", str(cell.metadata.get("tags")))):
            assert cell.metadata.get("jupyter") == {"source_hidden": True}, cell.source[:60]
