"""`lmbook open` on a copy of the book, driven in a real browser."""

import json
import os
import re
import signal
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest
from playwright.sync_api import expect

from lab.publish.copying import new_copy

PROSE = """notebook => {
  const copy = notebook.cloneNode(true);
  copy.querySelectorAll('pre, code, .cm-editor, .katex, mjx-container, .book-table').forEach(part => part.remove());
  return copy.textContent;
}"""


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    new_copy(folder := tmp_path_factory.mktemp("my copy"))
    return folder


@pytest.fixture(scope="module")
def chapter_4(browser, copy, tmp_path_factory):
    """The tab that `lmbook open 4` leads to."""
    home = tmp_path_factory.mktemp("jupyter")
    options = {
        "ServerApp": {"allow_root": True, "ip": "127.0.0.1"},
        "LabApp": {"open_browser": False, "expose_app_in_browser": True, "news_url": None},
    }
    (home / "jupyter_server_config.json").write_text(json.dumps(options))
    (settings := home / "lab/user-settings/@jupyterlab/notebook-extension").mkdir(parents=True)
    (settings / "tracker.jupyterlab-settings").write_text('{"windowingMode": "none"}')  # draw every cell
    private = dict.fromkeys(["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"], str(home))
    with (home / "log").open("w") as log:
        server = subprocess.Popen(
            [Path(sys.executable).with_name("lmbook"), "open", "4"],
            cwd=copy,
            env=os.environ | private | {"OMP_NUM_THREADS": "1"},
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        for _ in range(240):  # Jupyter prints its address before it listens
            time.sleep(0.5)
            with suppress(OSError):
                if found := re.search(r"(http://127\.0\.0\.1:\d+)\S*\?token=\w+", (home / "log").read_text()):
                    urllib.request.urlopen(f"{found[1]}/api", timeout=30)
                    break
        tab = browser.new_page(viewport={"width": 1280, "height": 900})
        tab.route(lambda url: not url.startswith(found[1]), lambda route: route.abort())
        tab.goto(found[0])
        tab.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'",
            timeout=180_000,
        )
        yield tab
    finally:
        os.killpg(server.pid, signal.SIGTERM)


def test_a_chapter_opens_runs_and_saves_unchanged(chapter_4, copy, raw_markup, move_each_control):
    tab, path = chapter_4, copy / "chapters" / "04-transformer.md"
    before, written = path.read_bytes(), path.stat().st_mtime_ns
    notebook = tab.locator(".jp-Notebook")
    tab.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    expect(notebook.get_by_text("Your results agree with the book's")).to_be_visible(timeout=60_000)
    assert notebook.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
    figures = notebook.locator(".jp-OutputArea img").count()
    assert figures == notebook.get_by_text("Figure.", exact=True).count() == before.count(b"plt.show()")
    expect(notebook.locator(".jp-OutputArea").get_by_text(re.compile(r"puts \d+% of\s+its weight"))).to_be_visible()
    assert not re.search(raw_markup, notebook.evaluate(PROSE))
    move_each_control(notebook.locator(".book-explorable"))
    tab.evaluate("jupyterapp.commands.execute('docmanager:save')")
    assert path.stat().st_mtime_ns > written and path.read_bytes() == before
