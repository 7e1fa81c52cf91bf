"""tools/plant_faults.py runs only on demand, so this keeps its list from going stale."""

import tomllib

from lab.files import ROOT
from lab.publish.pages import all_pages

FAULTS = tomllib.loads((ROOT / "tools/faults.toml").read_text("utf-8"))


def test_every_fault_can_still_be_planted():
    for fault in (fault for faults in FAULTS.values() for fault in faults):
        source = (ROOT / fault["file"]).read_text("utf-8")
        assert all(right in source and right != wrong for right, wrong in fault["edits"].items()), fault["name"]
        assert (ROOT / "tests" / fault["tests"]).is_file(), fault["name"]


def test_every_chapter_has_two_faults_in_lab():
    for page in (page for page in all_pages() if page.path.parent.name == "chapters"):
        assert sum(fault["file"].startswith("lab/") for fault in FAULTS[page.name]) >= 2, page.name
