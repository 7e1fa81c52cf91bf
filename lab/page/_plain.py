"""MyST's roles and cross-references as ordinary Markdown, for Jupyter, which has no bibliography and no other pages."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from lab.files import ROOT

# A code span is matched only so that it is passed over: what stands inside it is text.
_MARKUP = re.compile(
    r"\{(?P<role>cite:p|cite:t|numref)\}`(?P<keys>[^`]+)`"
    r"|(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`)"
    r"|\[(?P<words>[^\[\]]+)\]\((?P<target>#[\w-]+|[\w./-]+\.md)\)",
    re.DOTALL,
)


@cache
def _works() -> dict[str, tuple[str, str, str | None, str]]:
    """The authors, year, address and title of each work in the bibliography."""
    from pybtex.database import parse_string

    works = {}
    for key, entry in parse_string((ROOT / "appendix/references.bib").read_text("utf-8"), "bibtex").entries.items():
        names = " and ".join(" ".join(each.prelast_names + each.last_names) for each in entry.persons["author"])
        authors = re.sub("[{}]", "", names).replace(" and others", " et al.")
        works[key] = (
            authors,
            entry.fields["year"],
            entry.fields.get("url"),
            re.sub(r"[{}\\]", "", entry.fields["title"]),
        )
    return works


def _citation(key: str, form: str) -> str:
    authors, year, address, title = _works().get(key.strip(), (key, "?", None, ""))
    text = form.format(authors, year, title)
    return f"[{text}]({address})" if address else text


def works_cited(text: str) -> list[str]:
    keys = {key for match in re.finditer(r"\{cite:[pt]\}`([^`]+)`", text) for key in match[1].split(",")}
    return [_citation(key, "{} ({}). {}") for key in sorted(keys)]


def plain_markdown(text: str, can_reach: Callable[[str], bool], figures: Sequence[str] = ()) -> str:
    """A link to another page stays if `can_reach` its path. Any other link into the book leaves just its words."""

    def plain(match: re.Match[str]) -> str:
        if match["role"] == "numref" and match["keys"] in figures:  # their names, in order
            return f"Figure {figures.index(match['keys']) + 1}"
        if match["role"] == "numref":
            return "The figure" if re.search(r"(\A|[.?!]\s|\n\n)\s*\Z", text[: match.start()]) else "the figure"
        if match["role"] == "cite:t":
            return ", ".join(_citation(key, "{} ({})") for key in match["keys"].split(","))
        if match["role"]:
            return f"({'; '.join(_citation(key, '{}, {}') for key in match['keys'].split(','))})"
        if match["words"] and not can_reach(match["target"]):
            return match["words"]
        return match[0]

    return _MARKUP.sub(plain, text)
