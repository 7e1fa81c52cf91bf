"""Run ruff on the code cells of every page. Ruff reads notebooks, so each page is handed to it as one."""

import subprocess
import sys

import nbformat

from lab.files import ROOT, short_name
from lab.publish.pages import all_pages


def main() -> int:
    status = 0
    ruff = [sys.executable, "-m", "ruff", "check", "--quiet", "--config", "lint.isort.lines-after-imports = 1"]
    for page in all_pages():
        command = [*ruff, "--stdin-filename", f"{short_name(page.path)}.ipynb"]
        status |= subprocess.run(command, input=nbformat.writes(page.notebook()).encode(), cwd=ROOT).returncode
    return status


if __name__ == "__main__":
    sys.exit(main())
