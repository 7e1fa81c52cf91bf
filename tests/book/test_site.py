"""The built book in a real browser, served under a sub-path with every other request refused."""

import re
import threading
from functools import cache
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from sphinx_external_toc.parsing import parse_toc_yaml

from lab.files import ROOT
from lab.publish.pages import all_pages

DOCUMENTS = list(parse_toc_yaml(ROOT / "_toc.yml"))
EXPLORABLE = [page.name for page in all_pages() if "\nexplore(" in page.text]
DESKTOP, PHONE, PREFIX = 1280, 390, "/courses/the-book/"
PROSE = """article => {
  const copy = article.cloneNode(true);
  copy.querySelectorAll('pre, code, mjx-container, script, .book-table, .book-tokens').forEach(part => part.remove());
  return copy.textContent;
}"""
SCROLLING = """parts => parts
  .filter(part => part.checkVisibility() && part.scrollWidth > part.clientWidth + 1)
  .map(part => part.textContent.slice(0, 60))"""


@pytest.fixture(scope="module")
def address(site):
    class UnderPrefix(SimpleHTTPRequestHandler):
        def translate_path(self, path):
            path = unquote(urlsplit(path).path)
            return str(site / (path.removeprefix(PREFIX) if path.startswith(PREFIX) else "outside the book"))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), UnderPrefix) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}{PREFIX}"
        server.shutdown()


@pytest.fixture
def visit(browser, address):
    """Opens a page, and at the end of the test asserts that nothing went wrong in it."""
    context, trouble = browser.new_context(), []
    context.route(lambda url: not url.startswith((address, "file:")), lambda route: route.abort())
    context.on("requestfailed", lambda request: trouble.append(request.url))
    context.on("response", lambda response: response.status >= 400 and trouble.append(response.url))
    context.on("weberror", lambda error: trouble.append(str(error.error)))
    context.on("console", lambda message: message.type == "error" and trouble.append(message.text))

    def open_page(document, width=DESKTOP, root=address):
        tab = context.new_page()
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(f"{root}{document}.html")
        tab.evaluate("window.MathJax?.startup?.promise")
        return tab

    yield open_page
    assert trouble == []
    context.close()


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
@pytest.mark.parametrize("document", DOCUMENTS)
def test_a_page(visit, raw_markup, document, width):
    tab = visit(document, width)
    article = tab.locator("article.bd-article")
    assert tab.locator(".math mjx-container").count() == tab.locator("span.math, div.math").count()
    assert tab.locator("mjx-merror, .stderr, .traceback, .problematic").count() == 0
    assert not re.search(raw_markup, article.evaluate(PROSE))
    assert not re.search(r"\d%\||it/s\]|\r", article.text_content())  # what a progress bar leaves
    pictures = article.locator("img").evaluate_all(
        "all => all.map(image => [image.alt, image.width / image.height * image.naturalHeight / image.naturalWidth])"
    )
    figures = (ROOT / f"{document}.md").read_text("utf-8").count("plt.show()")
    assert [shape for _, shape in pictures] == pytest.approx([1] * figures, abs=0.02)  # all there, and none squeezed
    assert all(len(alt.split()) > 5 for alt, _ in pictures)
    # On a phone, a line of code or a wide table scrolls within its own box.
    boxes = ", pre, div.math, mjx-container[display], .book-table" * (width == DESKTOP)
    assert tab.locator(f"html, article.bd-article, .book-explorable{boxes}").evaluate_all(SCROLLING) == []


@cache
def parsed(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


@pytest.mark.parametrize("document", DOCUMENTS)
def test_every_link_within_the_book_leads_somewhere(site, document):
    page = site / f"{document}.html"
    for link in {urlsplit(anchor["href"]) for anchor in parsed(page).select("a[href]")}:
        if not link.scheme:
            target = (page.parent / unquote(link.path)).resolve() if link.path else page
            assert target.is_file() and target.is_relative_to(site), link
            assert not link.fragment or parsed(target).find(id=unquote(link.fragment)), link


def test_every_chapter_links_to_the_glossary_and_offers_its_notebook(site):
    for path in (site / "chapters").glob("*.html"):
        assert len(parsed(path).select("article a[href*='glossary.html#term-'][title]")) >= 3, path.name
        assert parsed(path).select(f"a[href$='{path.stem}.ipynb']")


def test_a_chapter_that_is_only_mentioned_is_linked(site):
    links = parsed(site / "chapters/17-model-specs.html").select("article a.chapter")
    assert [link["href"] for link in links if link.text.lower().split() == ["chapter", "4"]] == ["04-transformer.html"]


def test_a_term_is_linked_whole_even_across_a_line_of_the_source(site):
    links = parsed(site / "chapters/17-model-specs.html").select("article a.term")
    assert "grouped-query attention" in [" ".join(link.text.split()) for link in links]


def test_there_are_eight_explorables():
    assert len(EXPLORABLE) >= 8


@pytest.mark.parametrize("name", EXPLORABLE)
def test_an_explorable_opened_from_disk(visit, site, move_each_control, name):
    move_each_control(visit(f"chapters/{name}", root=f"{site.as_uri()}/").locator(".book-explorable"))


def test_the_menu_opens_on_a_phone(visit):
    tab = visit("index", PHONE)
    tab.locator("button.primary-toggle:visible").click()
    expect(tab.locator("nav.bd-links a", has_text="N-gram models")).to_be_in_viewport()


def test_search_finds_kneser(visit):
    tab = visit("search")
    tab.locator("main input[name=q]").fill("Kneser")
    tab.keyboard.press("Enter")
    expect(tab.locator("#search-results a[href*='02-ngrams']").first).to_be_visible(timeout=30_000)
    tab.wait_for_load_state("networkidle")  # the summaries are fetched one by one
