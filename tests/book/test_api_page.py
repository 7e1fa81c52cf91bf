"""docs/api.md says what is public, so it must agree with `lab` and with what the pages use."""

import ast
import importlib
import re

import pytest

from lab import formulas
from lab.files import ROOT
from lab.publish.pages import all_pages

ROWS = re.findall(r"(?m)^\| `(lab[\w.]*)` \|([^|]*)", (ROOT / "docs/api.md").read_text("utf-8"))
LISTED = {(module, name) for module, names in ROWS for name in re.findall(r"`(\w+)`", names)}
MODULES = {module for module, _ in LISTED}


def names_from_lab(page):
    nodes = [node for cell in page.code_cells for node in ast.walk(ast.parse(cell.source))]
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "lab"]
    imported = {(node.module, alias.name) for node in imports for alias in node.names}
    modules = {name: f"{package}.{name}" for package, name in imported if f"{package}.{name}" in MODULES}
    attributes = [node for node in nodes if isinstance(node, ast.Attribute) and ast.unparse(node.value) in modules]
    return {(package, name) for package, name in imported if name not in modules} | {
        (modules[node.value.id], node.attr) for node in attributes
    }


def test_every_listed_name_exists():
    assert [(module, name) for module, name in LISTED if not hasattr(importlib.import_module(module), name)] == []


def test_the_formulas_are_listed_in_full():
    assert {name for module, name in LISTED if module == "lab.formulas"} == set(formulas.__all__)


@pytest.mark.parametrize("page", all_pages(), ids=lambda page: page.name)
def test_a_page_uses_only_public_names(page):
    used = names_from_lab(page)
    checkers = {(module, name) for module, name in used if re.match(r"lab\.exercises\.\w+ check_", f"{module} {name}")}
    assert used and used - checkers - LISTED == set()
