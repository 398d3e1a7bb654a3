import base64
import hashlib
from datetime import date, datetime

import polars as pl
import pytest

import masthead
from masthead.reports.charts import records
from masthead.reports.page import excerpt, number, percent

MARKUP = {
    "business": "</script><img src=x onerror=alert(1)>",
    "politics": "<!--<script>{{ 7 * 7 }}\"'&amp;",
    "sport": "constructor",
}
OPENING = "a <blink>b"


@pytest.fixture(scope="module")
def marked_up(make_archive, tmp_path_factory):
    """A report whose target's name, labels and texts all hold markup."""
    archive = make_archive(noise=0.2).select(
        pl.col("section").replace(MARKUP).alias("<u>desk</u>"), title=OPENING + " " + pl.col("title")
    )
    path = tmp_path_factory.mktemp("report") / "report.html"
    masthead.train(archive, "<u>desk</u>", report=path)
    return path


def test_markup_in_names_labels_and_texts_stays_text(marked_up, read_page):
    page = read_page(marked_up)
    assert page.tree.css("img, u, blink") == []
    assert "<u>desk</u>" in page.texts("h1")[0]
    assert set(page.section("Label by label").texts("tbody th [dir=auto]")) == set(MARKUP.values())
    assert {row["truth"] for row in page.section("What it confuses").chart_rows()} == set(MARKUP.values())
    assert {quote[: len(OPENING)] for quote in page.texts(".quote[dir=auto]")} == {OPENING}


def test_a_browser_draws_every_chart_with_its_labels_as_text(marked_up, browse):
    page = browse(marked_up)
    assert len(page.tree.css(".chart > svg")) == len(page.tree.css("figure")) == 2
    assert page.tree.css("img, u, blink") == []
    drawn = page.texts(".role-axis-label text")
    assert all(any(text.startswith(label[:6]) for text in drawn) for label in MARKUP.values())


def test_nothing_is_fetched_and_only_the_pages_own_scripts_may_run(marked_up, read_page):
    tree = read_page(marked_up).tree
    assert [node.html for node in tree.css("[src], [href], [srcset], [action]")] == [
        '<link rel="icon" href="data:,">'
    ]
    assert not any(word in tree.css_first("style").text() for word in ("url(", "@import"))
    policy = tree.css_first("meta[http-equiv=Content-Security-Policy]").attributes["content"]
    rules = {name: sources for name, *sources in map(str.split, policy.split(";"))}
    digests = [hashlib.sha256(script.text().encode()).digest() for script in tree.css("script:not([type])")]
    assert rules["default-src"] == ["'none'"]
    assert rules["script-src"] == [f"'sha256-{base64.b64encode(digest).decode()}'" for digest in digests]


def test_chart_rows_keep_their_own_clock_and_have_no_nan():
    tokyo = pl.Series([datetime(2024, 1, 1, 5)]).dt.replace_time_zone("Asia/Tokyo")
    rows = pl.DataFrame({"day": [date(2024, 3, 1)], "time": tokyo, "score": [float("nan")]})
    assert records(rows) == [{"day": "2024-03-01T00:00:00", "time": "2024-01-01T05:00:00", "score": None}]


def test_shares_are_never_rounded_to_all_or_nothing():
    assert [percent(share) for share in (0, 0.001, 0.456, 0.999, 1)] == ["0%", "<1%", "46%", ">99%", "100%"]


def test_small_numbers_keep_their_fractions():
    assert [number(value) for value in (0, 0.034, 3.46, 7.0, 1204.4)] == ["0", "0.034", "3.5", "7", "1,204"]


def test_a_long_text_is_cut_to_one_line():
    assert excerpt("  one\ntwo   three " + "x" * 5000, 14) == "one two three…"
