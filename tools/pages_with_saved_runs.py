"""Print the names of the pages that load saved runs, longest first, as their references list them."""

import json

from lab.files import ROOT
from lab.page._reference import read_reference
from lab.publish.pages import all_pages


def main() -> None:
    seconds = {}
    for page in all_pages():
        inputs = read_reference(page.name)["inputs"]
        if runs := [name for name in inputs if name.startswith("Sources/Runs/") and name.endswith(".json")]:
            seconds[page.name] = sum(json.loads((ROOT / name).read_bytes())["seconds"] for name in runs)
    print(*sorted(seconds, key=seconds.__getitem__, reverse=True))


if __name__ == "__main__":
    main()
