import inspect

from bs4 import BeautifulSoup
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from lab.page.text import code, show_tokens, source, table, visible

MARKUP = "<script>alert(1)</script>&amp;"


@given(st.text("`*<>$\\ \n{}a[]()", min_size=1))
@example(MARKUP)
def test_inline_code_stays_one_piece_of_text(text):
    (token,) = MarkdownIt().parseInline(code(text))[0].children
    assert (token.type, token.content) == ("code_inline", visible(text))


def test_markup_in_tables_and_tokens_stays_text(shown):
    table([(MARKUP, 1234, -1e-9)], [MARKUP, "count", "value"])
    show_tokens({MARKUP: [MARKUP, MARKUP.encode()]})
    in_table, in_tokens = (BeautifulSoup(output.data, "html.parser") for output in shown)
    assert [cell.text.strip() for cell in in_table.select("td")] == [MARKUP, "1,234", "0.000"]
    assert in_table.text.count(MARKUP) == 2 and in_tokens.text.count(MARKUP) == 3
    assert not in_table.script and not in_tokens.script


def test_invisible_things_are_drawn():
    assert visible(" a\n\t") == "␣a↵\\t"
    assert visible("é".encode()[:1]) == "\\xc3"


def test_a_listing_is_the_source_even_if_that_holds_a_fence(shown):
    def fenced():
        return """
        ```
        """

    source(fenced)
    (block,) = MarkdownIt().parse(shown[0].data)
    assert block.content.split() == inspect.getsource(fenced).split()
