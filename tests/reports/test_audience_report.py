import base64
import gzip
import json
import shutil
from datetime import datetime, timedelta
from urllib.parse import urlencode

import numpy as np
import polars as pl
import pytest

import masthead
from masthead.audience.interests import Interests
from masthead.reports.audience_users import REST, slices

MARKUP = "</script><img src=x onerror=alert(1)>"
FAN = f"球迷 & {MARKUP}"


@pytest.fixture(scope="module")
def model(make_archive):
    ball = pl.col("title").str.contains("(?i)goal|striker")
    fine = pl.when(section="sport").then(pl.when(ball).then(pl.lit("足球")).otherwise(pl.lit("other")))
    archive = make_archive().with_columns(pl.col("section").replace("sport", MARKUP), fine=fine)
    return masthead.train(archive, ["section", "fine"])


@pytest.fixture(scope="module")
def posts(make_archive):
    """600 users with two posts of business each, and after them in the list a fan with one of sport."""
    titles = make_archive(3600, seed=3).filter(section="business")["title"]
    crowd = pl.DataFrame({"user": [f"u{row // 2}" for row in range(1200)], "text": titles})
    posts = pl.concat([crowd, pl.DataFrame({"user": [FAN], "text": f"goal striker\n进球 {MARKUP}"})])
    return posts.with_columns(
        time=pl.Series([datetime(2024, 1, 1) + timedelta(row % 300) for row in range(1201)])
    )


def data_of(page):
    data = json.loads(page.tree.css_first("#data").text())
    return data | {"blocks": [json.loads(gzip.decompress(base64.b64decode(each))) for each in data["blocks"]]}


class Linked:
    def __init__(self, path, user):
        self.as_uri = lambda: f"{path.as_uri()}#{urlencode({'user': user})}"


def test_slices_are_in_order_with_the_small_ones_gathered(model):
    interests = Interests.of(model)
    assert interests.names.rows() == [
        (MARKUP, "other"),
        (MARKUP, "足球"),
        ("business", None),
        ("politics", None),
    ]
    drawn = slices(np.array([[0.01, 0.29, 0.695, 0.005]]), interests)
    assert drawn.drop("user").rows() == [(1, 2, 695), (0, 1, 290), (0, REST, 10), (REST, REST, 5)]


def test_a_browser_opens_a_users_page_with_everything_as_text(model, posts, tmp_path, browse):
    table = masthead.portraits(model, posts, report=tmp_path / "a.html")
    page = browse(Linked(tmp_path / "a.html", FAN))
    assert page.tree.css("img") == []
    assert page.texts("#user h2") == [FAN]
    assert page.texts("#user .quote") == [f"goal striker · 进球 {MARKUP}足球 · 2024-01-01"]
    share = table.filter(user=FAN, interest=MARKUP)["share"].sum()
    assert page.texts("#user tbody tr:nth-child(2) :is(th > bdi, td)")[:2] == [MARKUP, f"{share:.0%}"]
    assert len(page.tree.css("#user .mark-arc")) == 2
    assert len(page.tree.css("#user .mark-rect path")) == 1
    assert page.texts("#matches") == ["601 users, of whom the 50 most active are listed."]


def test_the_audience_is_the_mean_of_the_users(model, posts, tmp_path, read_page):
    table = masthead.portraits(model, posts.tail(3), report=tmp_path / "a.html")
    mean = table.filter(interest="business")["share"].mean()
    page = read_page(tmp_path / "a.html")
    assert page.section("The audience").rows()[0] == ["business", f"{mean:.0%}", "1", "2"]
    assert page.texts(".verdict.doubtful")[0].startswith(
        f"Among 2 users, the largest interests are business ({mean:.0%})"
    )


def test_a_large_audience_is_rationed_and_the_page_says_so(model, posts, tmp_path, read_page, monkeypatch):
    monkeypatch.setattr("masthead.reports.audience_users.MOST_USERS", 550)
    monkeypatch.setattr("masthead.reports.audience_users._QUOTES", 600)
    masthead.portraits(model, posts, report=tmp_path / "a.html")
    page = read_page(tmp_path / "a.html")
    data = data_of(page)
    assert FAN not in data["users"]["name"]
    assert [block["quotes"]["user"] for block in data["blocks"]] == [[*range(500)], [*range(500, 550)]]
    own = posts.filter(user=data["users"]["name"][520])["text"]
    assert data["blocks"][1]["quotes"]["text"][20] in own
    assert "Only the 550 most active users" in page.tree.text()
    assert "at most 1 post of each user" in page.tree.text()


@pytest.mark.parametrize(
    ("times", "periods"),
    [
        ([None, None], []),
        ([datetime(1970, 1, 1), datetime(2024, 3, 2)], ["1970-01-01", "2024-03-02"]),
        ([datetime(2020 + month // 12, month % 12 + 1, 1) for month in range(60)], ["2020 Q1", "2020 Q2"]),
    ],
)
def test_periods_suit_the_times(topic_model, posts, tmp_path, read_page, times, periods):
    dated = posts.head(len(times)).with_columns(time=pl.Series(times, dtype=pl.Datetime))
    masthead.portraits(topic_model, dated, report=tmp_path / "a.html")
    assert data_of(read_page(tmp_path / "a.html"))["periods"][:2] == periods


def test_users_are_found_by_name_and_by_main_interest(model, posts, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    if (
        chromium := next(
            filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
        )
    ) is None:
        pytest.skip("no Chromium on PATH")
    fans = posts.tail(3).with_columns(user=pl.lit("fan"), text=pl.Series(["goal", "league coach", "medal"]))
    masthead.portraits(model, pl.concat([posts, fans]), report=tmp_path / "a.html")
    with playwright.sync_playwright() as driver:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        page = driver.chromium.launch(executable_path=chromium, args=flags).new_page()
        page.goto((tmp_path / "a.html").as_uri())
        page.get_by_label("Name").fill("Ｕ12")
        assert sorted(page.locator("#found a").all_inner_texts()) == [
            "u12",
            *(f"u12{last}" for last in range(10)),
        ]
        page.keyboard.press("Enter")
        page.locator("#user h2:text-is('u12')").wait_for()
        own = posts.filter(user="u12")["text"]
        assert {quote.split("\n")[0] for quote in page.locator("#user .quote").all_inner_texts()} == set(own)
        page.get_by_label("Name").fill("")
        page.get_by_label("Main interest").select_option(label=MARKUP)
        assert page.locator("#found a").all_inner_texts() == ["fan"]
