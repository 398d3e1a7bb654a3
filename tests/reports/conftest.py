"""Reading a report as a parser and as a browser does."""

import json
import os
import shutil
import subprocess

import pytest
from selectolax.lexbor import LexborHTMLParser

_BROWSER_FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--enable-logging=stderr"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]


class Page:
    def __init__(self, html):
        self.tree = LexborHTMLParser(html)

    def texts(self, selector):
        return [" ".join(node.text().split()) for node in self.tree.css(selector)]

    def section(self, heading):
        """As a page of its own."""
        (found,) = (node for node in self.tree.css("section") if node.css_first("h2").text() == heading)
        return Page(found.html)

    def rows(self):
        """The cells of each row of the tables' bodies, without the empty ones that hold bars."""
        cells = (Page(f"<table>{row.html}</table>").texts("th, td") for row in self.tree.css("tbody tr"))
        return [[cell for cell in row if cell] for row in cells]

    def chart_rows(self):
        return json.loads(self.tree.css_first("figure script").text())["data"]["values"]


@pytest.fixture(scope="session")
def read_page():
    """`read_page(path)`: the `Page` as it was written."""
    return lambda path: Page(path.read_text(encoding="utf-8"))


@pytest.fixture
def browse(tmp_path):
    """`browse(path)`: the `Page` once its scripts have run. Anything on the console fails the test."""
    browser = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if browser is None:
        pytest.skip("no Chromium on PATH")

    def run(path):
        own = [f"--user-data-dir={tmp_path / 'browser'}", "--virtual-time-budget=5000", "--dump-dom"]
        result = subprocess.run(
            [browser, *_BROWSER_FLAGS, *own, path.as_uri()],
            capture_output=True,
            encoding="utf-8",
            timeout=120,
            check=True,
        )
        assert [line for line in result.stderr.splitlines() if ":CONSOLE" in line] == []
        return Page(result.stdout)

    return run
