"""Measure how far each page's numbers move when the arithmetic changes: `calibrate.py [PAGE...]`.

Pages run with their saved experiments whole, under each setting below. For every trained value this prints the
largest movement from the first setting, which is the `spread` to state on the page. For computed values it prints
the largest share of a tolerance that was used. It exits non-zero if a page would drift.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from unittest import mock

from lab.page._reference import tolerance
from lab.publish.cache import Execution
from lab.publish.gate import NUMBER, drift, parse_number
from lab.publish.held import Held, gather
from lab.publish.pages import select_pages
from lab.publish.runner import run_pages

SETTINGS = {
    "default": {},
    "two threads": {"OMP_NUM_THREADS": "2", "PYTHONHASHSEED": "1"},
    "other processor": {
        "ATEN_CPU_CAPABILITY": "default",
        "MKL_CBWR": "COMPATIBLE",
        "OPENBLAS_CORETYPE": "Sandybridge",
    },
}


def numbers(value: Any, printed: bool) -> Iterator[float]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from numbers(item, printed)
    elif isinstance(value, str) and printed:
        yield from (float(parse_number(number)) for number in NUMBER.findall(value))
    elif isinstance(value, int | float):
        yield value


def entries(held: Held, execution: Execution) -> dict[str, dict[str, Any]]:
    runs = {f"saved run {run['name']}": run["found"] for run in execution.reports("summaries")}
    return held.values | held.shown | {name: {"kind": "trained", "value": found} for name, found in runs.items()}


def main(names: list[str]) -> int:
    pages, observed, problems = select_pages(names), defaultdict(list), []
    for setting, variables in SETTINGS.items():
        print(f"== {setting}")
        # Two threads each would make pages that run side by side fight for the cores.
        for batch in [[page] for page in pages] if "OMP_NUM_THREADS" in variables else [pages]:
            with mock.patch.dict(os.environ, variables):
                for page, execution in run_pages(batch, "check", fresh=True).items():
                    observed[page].append((gather(page, execution), execution))
    for page, ((first, first_execution), *others) in observed.items():
        used = (0.0, "nothing moved")
        for name, entry in entries(first, first_execution).items():
            trained = entry["kind"] == "trained"  # computed text has its own allowance of one last digit
            pairs = [
                pair
                for other in others
                for pair in zip(numbers(entry, trained), numbers(entries(*other).get(name), trained), strict=False)
            ]
            if trained:
                print(f"{page.name}: spread {max(abs(a - b) for a, b in pairs):.1e} in {name}")
            elif entry["kind"] == "computed":
                used = max([used, *((abs(a - b) / tolerance(float(a), "computed"), name) for a, b in pairs if a != b)])
        print(f"{page.name}: computed values used {used[0]:.0%} of their tolerance ({used[1]})")
        problems += [line for held, _ in others for line in held.faults + drift(page.name, first.as_reference(), held)]
    print("\n".join(problems or ["No page drifts under these settings."]))
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
