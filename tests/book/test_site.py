"""The built book in a real browser, opened from disk with every other request refused."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from lab.files import ROOT
from lab.publish import commands
from lab.publish.pages import all_pages
from lab.publish.site import SITE


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    commands.build(all_pages(), fresh=False)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def visit(browser, path, width):
    tab, trouble = browser.new_page(viewport={"width": width, "height": 800}), []
    tab.route("http*://**", lambda route: route.abort())
    tab.on("requestfailed", lambda request: trouble.append(request.url))
    tab.on("pageerror", lambda error: trouble.append(str(error)))
    tab.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    tab.goto((SITE / path).as_uri())
    return tab, trouble


@pytest.mark.parametrize("page", all_pages(), ids=lambda page: page.name)
def test_a_page_renders_its_math_and_figures_with_no_network(browser, page):
    tab, trouble = visit(browser, page.path.relative_to(ROOT).with_suffix(".html"), 1280)
    tab.evaluate("MathJax.startup.promise")
    assert tab.locator(".math mjx-container").count() == tab.locator("span.math, div.math").count() > 0
    assert tab.locator("mjx-merror").count() == 0
    pictures = tab.locator("article figure img").evaluate_all(
        "images => images.map(image => image.width / image.height * image.naturalHeight / image.naturalWidth)"
    )
    assert pictures == pytest.approx([1] * page.text.count("plt.show()"), abs=0.02)  # all there, and none squeezed
    assert trouble == []


def test_the_menu_opens_on_a_phone(browser):
    tab, trouble = visit(browser, "index.html", 390)
    tab.locator("button.primary-toggle:visible").click()
    expect(tab.locator("nav.bd-links a", has_text="N-gram models")).to_be_in_viewport()
    assert trouble == []
