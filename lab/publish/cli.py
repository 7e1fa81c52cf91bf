"""The `lmbook` command line. Commands import what they need late, so that help and errors are quick."""

import sys
from pathlib import Path
from typing import Literal

import click

from lab.files import INSTALLED, BookError
from lab.pretrained._catalogue import MEASUREMENT_NAMES

_page_names = click.argument("pages", nargs=-1, metavar="[PAGE]...")


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
def lmbook() -> None:
    """Build, check and open Language Models by the Numbers.

    A PAGE is a page's name, such as 04-transformer, or its number. No PAGE means all of them.
    """


def _require_a_copy() -> None:
    if INSTALLED:  # whose files belong to pip
        raise BookError("This is not a copy of the book. Make one with `lmbook new DIR`, and run this in that folder.")


@lmbook.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def new(folder: Path) -> None:
    """Write a working copy of the book into a new or empty folder.

    The copy has its own `lab`, which is the one that its pages and these commands use there.
    """
    from lab.publish.copying import new_copy

    new_copy(folder)


@lmbook.command()
@_page_names
@click.option("--fresh", is_flag=True, help="Ignore the cache, run saved experiments whole and show the new runs.")
def build(pages: tuple[str, ...], fresh: bool) -> None:
    """Run the pages that changed and build the site.

    The site goes to _build/html. A failing cell is an error. A number that differs from the book's is only a notice.
    """
    _require_a_copy()
    from lab.publish import commands
    from lab.publish.pages import select_pages

    commands.build(select_pages(pages), fresh)


@lmbook.command()
@_page_names
@click.option("--fresh", is_flag=True, help="Ignore the cache, run saved experiments whole and compare the outcomes.")
@click.option(
    "--finish-within",
    type=click.FloatRange(min=0),
    default=float("inf"),
    metavar="MINUTES",
    help="Start no page whose saved runs may not end by then, and name those left.",
)
def check(pages: tuple[str, ...], fresh: bool, finish_within: float) -> None:
    """Build, and fail if anything differs from the references.

    Drift, altered data, a false claim and a Sphinx warning are all failures.
    """
    _require_a_copy()
    from lab.publish import commands
    from lab.publish.pages import select_pages

    commands.check(select_pages(pages), fresh, 60 * finish_within)


@lmbook.command()
@click.argument("pages", nargs=-1, required=True, metavar="PAGE...")
@click.option("--fresh", is_flag=True, help="Also run saved experiments whole and replace their saved runs.")
def accept(pages: tuple[str, ...], fresh: bool) -> None:
    """Show what changed on pages and rewrite their references.

    A false claim or a NaN cannot be accepted.
    """
    _require_a_copy()
    from lab.publish import commands
    from lab.publish.pages import select_pages

    commands.accept(select_pages(pages), fresh)


@lmbook.command()
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="Write here and leave the book's checkpoint alone."
)
@click.option(
    "--precision",
    type=click.Choice(["fp32", "bf16"], case_sensitive=False),
    default="fp32",
    show_default=True,
    help="bf16 needs --out. It is faster on a processor that has it, and far slower on any other.",
)
def train(out: Path | None, precision: Literal["fp32", "bf16"]) -> None:
    """Train the chapter 4 transformer again (4,000 steps).

    In fp32 this takes 15 to 30 minutes on two cores. Nothing is written until it ends.
    """
    if not out:
        _require_a_copy()
    from lab.publish.retraining import retrain

    retrain(out, precision)


@lmbook.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--check", is_flag=True, help="Measure a sample again, compare it with the records, and write nothing.")
@click.option(
    "--only",
    multiple=True,
    type=click.Choice(MEASUREMENT_NAMES, case_sensitive=False),
    help="Take just this measurement. May be repeated.",
)
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="Keep the records here and leave the book's alone."
)
def measure(names: tuple[str, ...], check: bool, only: tuple[str, ...], out: Path | None) -> None:
    """Download public models, run them, and save the raw measurements.

    A NAME is one of the book's models (MiniLM, 135M, 360M, 1.7B), whose records are replaced; or another hub id or a
    folder, whose records go to my-measurements/. No NAME means all four, or MiniLM and 135M with --check.

    With --check the exit status is 0 if all agree, 1 on drift, and 77 if the hub did not supply a model.
    """
    from lab.pretrained._command import run

    sys.exit(run(names, only, out, check))


@lmbook.command()
@click.argument("config")
@click.option(
    "--context",
    type=click.IntRange(1, 10**12),
    metavar="N",
    help="Size the KV cache for N tokens, prompt and output together.  [default: the config's own context]",
)
@click.option("--json", "json_wanted", is_flag=True, help="Print JSON, for a program to read.")
def spec(config: str, context: int | None, json_wanted: bool) -> None:
    """Count a model's parameters and memory from its config.json.

    CONFIG is the file, or the folder that holds it. No weights are needed.
    """
    from lab.formulas import model_spec
    from lab.publish.spec_report import as_json, as_text

    try:
        counted = model_spec(config)
    except ValueError as error:
        raise BookError(str(error)) from None
    print((as_json if json_wanted else as_text)(counted, context or counted.context))


@lmbook.command("open")
@click.argument("page", required=False)
def open_page(page: str | None) -> None:
    """Open a page as a notebook in JupyterLab (default: the first)."""
    _require_a_copy()
    from lab.publish.pages import select_pages
    from lab.publish.servers import open_in_jupyterlab

    sys.exit(open_in_jupyterlab(select_pages([page] if page else [])[0]))


@lmbook.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free one.")
def serve(port: int) -> None:
    """Serve the built site to this computer only."""
    _require_a_copy()
    from lab.publish import servers

    servers.serve(port)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):  # logs get each line at once, and any terminal can show any token
        stream.reconfigure(line_buffering=True, errors="backslashreplace")  # type: ignore[union-attr]
    try:
        lmbook(prog_name="lmbook")
    except BookError as error:
        sys.exit(str(error))
