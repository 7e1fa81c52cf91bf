"""Links from the chapters to the glossary: the first use of each term on a page, with its meaning as a tooltip."""

import re

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

GLOSSARY = "appendix/glossary"
_LEFT_ALONE = (nodes.reference, nodes.literal, nodes.math, nodes.raw, nodes.title, nodes.caption, nodes.table)


def _entries(app: Sphinx) -> dict[str, tuple[str, str]]:
    """The anchor and the first sentence for each term, in lower case."""
    entries: dict[str, tuple[str, str]] = {}
    for glossary in app.env.get_doctree(GLOSSARY).findall(addnodes.glossary):
        for item in glossary.findall(nodes.definition_list_item):
            meaning = " ".join(item[-1].astext().split()).split(". ")[0].rstrip(".")
            entries |= {term.astext().lower(): (term["ids"][0], meaning) for term in item.findall(nodes.term)}
    return entries


def _is_prose(text: nodes.Node) -> bool:
    ancestors = []
    while text := text.parent:
        ancestors.append(text)
    in_paragraph = any(isinstance(ancestor, nodes.paragraph) for ancestor in ancestors)
    return in_paragraph and not any(isinstance(ancestor, _LEFT_ALONE) for ancestor in ancestors)


def _join_lines(element: nodes.Element) -> None:
    """Each line of the source arrives as a node of its own, and a term may run over two."""
    for place in reversed(range(1, len(element))):
        first, second = element[place - 1 : place + 1]
        if isinstance(first, nodes.Text) and isinstance(second, nodes.Text):
            element[place - 1 : place + 1] = [nodes.Text(first + second)]


def link_terms(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    if not docname.startswith("chapters/") or GLOSSARY not in app.env.found_docs:
        return
    unlinked, address = _entries(app), app.builder.get_relative_uri(docname, GLOSSARY)
    longest_first = "|".join(r"\s+".join(map(re.escape, term.split())) for term in sorted(unlinked, key=len)[::-1])
    pattern = re.compile(rf"(?<![\w-])({longest_first})s?(?![\w-])", re.IGNORECASE)
    for element in list(doctree.findall(nodes.TextElement)):
        _join_lines(element)
    for text in list(filter(_is_prose, doctree.findall(nodes.Text))):
        pieces: list[nodes.Node] = []
        done = 0
        for match in pattern.finditer(text):
            if entry := unlinked.pop(" ".join(match[1].lower().split()), None):
                link = nodes.reference(
                    "", match[0], refuri=f"{address}#{entry[0]}", reftitle=entry[1], internal=True, classes=["term"]
                )
                pieces += [nodes.Text(text[done : match.start()]), link]
                done = match.end()
        if pieces:
            place = next(index for index, child in enumerate(text.parent) if child is text)
            text.parent[place : place + 1] = [*pieces, nodes.Text(text[done:])]
