"""Print the names of the pages that load saved runs, longest first, as their references list them."""

from lab.page._reference import read_reference
from lab.page._run_record import recorded_seconds
from lab.publish.pages import all_pages


def main() -> None:
    runs = {page.name: recorded_seconds(read_reference(page.name)["inputs"]) for page in all_pages()}
    print(*sorted(filter(runs.get, runs), key=lambda name: -sum(runs[name].values())))


if __name__ == "__main__":
    main()
