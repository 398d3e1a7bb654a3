"""Each page in Chromium, as an editor uses it."""

import os
import re
import shutil

import polars as pl
import pytest

from masthead.jobs.desk.home import Desk

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

NAMES = (os.environ.get("MASTHEAD_BROWSER", ""), "chromium", "chromium-browser", "google-chrome", "chrome")
BROWSER = next(filter(None, map(shutil.which, NAMES)), None)
pytestmark = pytest.mark.skipif(not BROWSER, reason="no Chromium on PATH or in MASTHEAD_BROWSER")

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>'
PATIENCE = 90_000
"""A first run compiles kernels."""


@pytest.fixture(scope="module")
def sample_desk(tmp_path_factory, serving):
    desk = Desk(tmp_path_factory.mktemp("home"))
    desk.offer_sample()
    with serving(desk) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with playwright.sync_playwright() as driver:
        off = ("gpu", "quic", "background-networking", "component-update", "sync")
        flags = ["--no-first-run", *(f"--disable-{feature}" for feature in off)]
        yield driver.chromium.launch(executable_path=BROWSER, args=flags)


@pytest.fixture
def page(browser, sample_desk):
    """Fails its test on a script's error, on markup that ran, and on a request to anywhere else."""
    troubles = []
    with browser.new_context(base_url=sample_desk) as context:
        context.set_default_timeout(PATIENCE)
        page = context.new_page()
        page.on("pageerror", troubles.append)
        page.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or troubles.append(sent.url))
        yield page
        assert page.evaluate("window.ran") is None
    assert troubles == []


def test_no_page_is_wider_than_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    archive = page.request.get("/api/archives").json()[0]["id"]
    steps = [f"archives/{archive}?step={step}" for step in ("roles", "train")]
    for path in ("", "archives", *steps, "queue", "copies", "words", "audience", "docs", "gone"):
        page.goto(f"/{path}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path


def test_a_draft_is_answered_as_it_is_typed(page):
    page.goto("/")
    expect(page.get_by_label("Headline", exact=True)).to_be_focused()
    page.keyboard.type("😀 Rovers win the cup final with a late goal")
    expect(page.locator("[data-task=topic] .answer")).to_have_text("Sport")
    expect(page.locator("[data-task=count]")).to_contain_text(re.compile(r"About \d.* to \d", re.DOTALL))
    expect(page.locator("[data-task=lean] .ends")).to_contain_text("Left")
    expect(page.locator(".marks mark.topic", has_text=re.compile("^cup$"))).to_be_visible()
    expect(page.locator("#similar")).to_contain_text("Sport")

    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Headline B")).to_be_focused()
    page.keyboard.insert_text("Nurses warn that hospital waiting lists will grow")
    expect(page.locator("[data-task=topic] .answer")).to_have_text(["Sport", "Health"])


def test_marks_stay_with_their_words_and_a_silent_desk_is_named(page):
    page.goto("/")
    page.get_by_label("Story").fill("The cup final")
    expect(page.locator(".marks mark.topic", has_text="cup")).to_be_visible()
    marked = page.locator(".marks mark").all_text_contents()
    page.route("**/draft", lambda route: route.abort())
    page.keyboard.press("Home")
    page.keyboard.insert_text("Today: ")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(page.locator(".body .marks")).to_have_text("Today: The cup final")
    assert page.locator(".marks mark").all_text_contents() == marked


def test_markup_in_a_headline_stays_text(page):
    page.goto("/")
    page.get_by_label("Headline", exact=True).fill(f"Cup final {MARKUP}")
    expect(page.locator(".marks mark.topic", has_text="Cup")).to_be_visible()
    expect(page.locator(".marks").first).to_have_text(f"Cup final {MARKUP}")
    expect(page.locator("main :is(img, script)")).to_have_count(0)


def test_right_to_left_text_keeps_its_direction_and_unknown_text_gets_no_tag(page):
    page.goto("/")
    page.get_by_label("Headline", exact=True).fill("البرلمان يقر الميزانية")
    expect(page.locator("#headline")).to_have_css("direction", "rtl")
    expect(page.locator("[data-task=topic]")).to_contain_text("No answer")


def test_from_an_upload_to_a_model_to_its_answers(page, serving, make_archive, tmp_path):
    stories = make_archive().with_columns(pl.col("section").replace("sport", MARKUP), pl.lit(1).alias(MARKUP))
    file = {"name": "<b>May.csv", "mimeType": "text/csv", "buffer": stories.write_csv().encode()}
    with serving(Desk(tmp_path)) as address:
        page.goto(f"{address}/queue")
        page.get_by_role("link", name="Open an archive").click()
        page.locator("[type=file]").set_input_files(file | {"buffer": b" "})
        expect(page.get_by_role("alert")).to_have_text("<b>May.csv is empty.")
        page.locator("[type=file]").set_input_files(file)
        expect(page.get_by_role("heading", level=1)).to_have_text("<b>May.csv")
        expect(page.get_by_label("Role of title")).to_have_value("title")
        page.get_by_label("Role of id").select_option("")
        expect(page.locator("#roles [role=status]")).to_have_text("Saved.")

        page.get_by_role("link", name="Next: audit").click()
        page.get_by_role("button", name="Audit").click()
        expect(page.frame_locator("#check iframe").locator(".verdict")).to_be_visible()
        page.get_by_role("link", name="Next: train").click()
        page.get_by_role("button", name="Train").click()
        expect(page.frame_locator("#train iframe").locator(".verdict")).to_contain_text("beats its baseline")
        page.get_by_role("link", name="Tag the table").click()
        page.get_by_role("button", name="Tag").click()
        expect(page.locator("#predict tbody tr").nth(2)).to_contain_text(MARKUP)
        with page.expect_download() as download:
            page.locator("#predict").get_by_role("link", name="CSV").click()
        assert pl.read_csv(download.value.path())["predicted"].to_list() == stories["section"].to_list()

        page.get_by_role("link", name="3. Train").click()
        page.get_by_role("link", name="Try it on a draft").click()
        page.get_by_label("Headline", exact=True).fill("The referee and the striker")
        expect(page.locator(".answer")).to_have_text(MARKUP)
        page.goto("about:blank")


def test_the_queue_ranks_its_stories(page):
    page.goto("/queue")
    day = page.locator("[name=day]").input_value()
    page.get_by_role("link", name="Earlier").click()
    expect(page.locator("[name=day]")).not_to_have_value(day)
    assert page.locator("[name=day]").input_value() < day
    expected = list(map(float, page.locator(".queue td b").all_inner_texts()))
    assert expected == sorted(expected, reverse=True) != []


def test_copies_are_shown_in_their_report_and_a_bad_option_is_explained(page):
    page.goto("/copies")
    page.get_by_role("button", name="Find copies").click()
    expect(page.frame_locator("iframe").locator(".verdict")).to_contain_text(re.compile(r"Found \d+ copies"))
    page.get_by_text("More options").click()
    page.get_by_label("Least similarity").fill("7")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("--threshold")
    page.reload()
    expect(page.get_by_label("Least similarity")).to_be_visible()


def test_a_ticked_word_is_kept(page):
    page.goto("/words")
    page.get_by_role("button", name="Find words").click()
    page.get_by_label("Gridpass", exact=True).check()
    expect(page.locator("#kept")).to_have_text("In the dictionary: 1")
    page.reload()
    expect(page.get_by_label("Gridpass", exact=True)).to_be_checked()
    assert page.request.get("/api/dictionary").json() == ["Gridpass"]


def test_readers_get_portraits_and_recommendations(page):
    page.goto("/audience")
    page.get_by_role("button", name="Draw portraits").click()
    expect(page.frame_locator("#portraits iframe").locator("main")).to_contain_text("reader-")
    page.get_by_role("link", name="Recommendations").click()
    page.get_by_role("button", name="Recommend").click()
    page.get_by_label("Reader", exact=True).fill("reader-07")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="For reader-07")).to_be_visible()
    expect(page.locator("#recommend tbody tr")).to_have_count(5)
