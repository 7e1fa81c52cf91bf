"""What `lmbook build`, `check` and `accept` do with executed pages."""

import base64
from collections.abc import Sequence

from lab.files import ROOT, BookError, digest, short_name, write_atomically
from lab.page._reference import read_reference, reference_path, write_reference
from lab.page._run_record import recorded_seconds
from lab.publish import site
from lab.publish.cache import Execution
from lab.publish.gate import drift
from lab.publish.held import gather
from lab.publish.pages import Page
from lab.publish.runner import run_pages

_LINES_PER_PAGE = 25
_SLOWER_MACHINE = 1.5  # how much longer than it recorded a saved run is allowed to take


def _abridged(page: Page, lines: list[str]) -> list[str]:
    extra = len(lines) - _LINES_PER_PAGE
    return lines if extra <= 0 else [*lines[:_LINES_PER_PAGE], f"{page.name}: and {extra} more differences"]


def _problems(page: Page, execution: Execution) -> list[str]:
    held = gather(page, execution)
    reruns = [f"{page.name}: {run['objection']}" for run in execution.reports("ran whole") if run["objection"]]
    try:
        return reruns + held.faults + _abridged(page, drift(page.name, read_reference(page.name), held))
    except BookError as error:
        return [*reruns, *held.faults, str(error)]


def _render(executions: dict[Page, Execution], from_scratch: bool) -> list[str]:
    """Build the site, and list all that is amiss with it and with these pages."""
    site.export_figures(executions)
    print("rendering the site")
    warnings = site.render(from_scratch)
    return [line for page, execution in executions.items() for line in _problems(page, execution)] + warnings


def build(pages: Sequence[Page], fresh: bool) -> None:
    notices = _render(run_pages(pages, "build", fresh), from_scratch=fresh)
    for notice in notices:
        print(f"notice: {notice}")
    if notices:
        print("Notices are natural if you changed something. `lmbook check` treats them as failures.")
    print(f"The book is built. Open {(site.SITE / 'index.html').as_uri()} or run `lmbook serve`.")


def check(pages: Sequence[Page], fresh: bool, finish_within: float) -> None:
    inputs = {page: read_reference(page.name)["inputs"] for page in pages}  # fails now, not after the pages have run
    seconds = {page: sum(recorded_seconds(inputs[page]).values()) if fresh else 0 for page in pages}
    pages = sorted(pages, key=lambda page: -seconds[page])  # so that no core is left to finish a long page alone
    start_within = {page: finish_within - _SLOWER_MACHINE * seconds[page] for page in pages}
    executions = run_pages(pages, "check", fresh, start_within)
    if problems := _render(executions, from_scratch=True):
        advice = "Find out why. If a change is right, record it with `lmbook accept PAGE`."
        raise BookError("\n".join(["The check failed.", *problems, advice]))
    print(f"{len(executions)} of {len(pages)} pages checked: no drift, no false claim, no warning.")


def accept(pages: Sequence[Page], fresh: bool) -> None:
    executions = run_pages(pages, "accept", fresh)
    gathered = {page: gather(page, execution) for page, execution in executions.items()}
    if faults := [fault for held in gathered.values() for fault in held.faults]:
        raise BookError("\n".join(["Nothing was accepted: mend these first.", *faults]))
    for page, held in gathered.items():
        runs = executions[page].reports("ran whole")
        files = {name: base64.b64decode(content) for run in runs for name, content in run["files"].items()}
        held.inputs = dict(sorted((held.inputs | {name: digest(content) for name, content in files.items()}).items()))
        try:
            changes = drift(page.name, read_reference(page.name), held)
        except BookError:
            changes = [f"{page.name}: new reference: {len(held.values)} results, {len(held.shown)} cells"]
        print("\n".join(changes or [f"{page.name}: nothing to accept"]))
        for name, content in files.items():
            write_atomically(ROOT / name, content)
            print(f"wrote {name}")
        if changes:
            write_reference(page.name, held.as_reference())
            print(f"wrote {short_name(reference_path(page.name))}")
