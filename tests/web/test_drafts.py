"""What lies behind the Draft and Queue pages."""

from datetime import date

import polars as pl
import pytest

import masthead
from masthead.jobs.desk.draft import Opinion, marked
from masthead.jobs.desk.queue import queue_of


@pytest.mark.parametrize(
    ("text", "reasons", "pieces"),
    [
        ("Tax on taxis", [("tax", "topic")], [("Tax", ["topic"]), (" on taxis", [])]),
        ("国足赢球了", [("赢球", "topic")], [("国足", []), ("赢球", ["topic"]), ("了", [])]),
        ("a (b", [("(b", "count"), ("section: a", "count")], [("a ", []), ("(b", ["count"])]),
        (
            "death\ntax",
            [("death tax", "right"), ("tax", "topic")],
            [("death\n", ["right"]), ("tax", ["right", "topic"])],
        ),
    ],
)
def test_reasons_are_marked_as_whole_words(text, reasons, pieces):
    assert marked(text, [Opinion(None, {}, reasons)]) == pieces


def test_similar_stories_come_nearest_first(api):
    titles = ["Ferry strike ends", "Bank cuts rates", "Ferry strike enters third week", "Rain again"]
    archive = api.upload(pl.DataFrame({"title": titles}))
    found = api.app.state.desk.neighbours.of("ferry strike ends", archive)
    assert [story.text for story in found] == [titles[0], titles[2]]
    assert found[0].cosine == pytest.approx(1)


@pytest.fixture
def queue(api, make_archive, tmp_path):
    """`queue(stories, ...)` with a model for which politics draws most comments, and sport fewest."""
    counts = pl.col("section").replace_strict({"politics": 90, "business": 20, "sport": 2})
    training = make_archive(600, dated=True).with_columns(comments=counts + pl.int_range(600) % 4)
    desk = api.app.state.desk
    served = desk.models.put("comments", masthead.train(training, "comments"))

    def of(stories, *asked):
        id = api.upload(stories)
        return queue_of(served, desk.archives.get(id), desk.archives.open(id), *asked)

    return of


def test_the_queue_has_one_day_with_the_busiest_first(queue, make_archive):
    stories = make_archive(72, seed=3, dated=True)
    sections = dict(stories.select("title", "section").rows())
    found = queue(stories, date(2024, 1, 2))
    expected = [section for section in ("politics", "business", "sport") for _ in range(8)]
    assert [sections[story] for story in found.table["story"]] == expected
    assert (found.period.earlier, found.period.later) == (date(2024, 1, 1), date(2024, 1, 3))
    assert queue(stories).period.first == date(2024, 1, 3)
    assert queue(stories, date(2020, 1, 1)).table.is_empty()


def test_a_thin_day_becomes_its_week_and_a_bare_list_is_ranked_whole(queue, make_archive):
    stories = make_archive(240, seed=3, dated=True).gather_every(24)
    week = queue(stories)
    assert (week.period.first, week.period.last, len(week.table)) == (date(2024, 1, 4), date(2024, 1, 10), 7)
    bare = queue(stories.select(headline="title"))
    assert (bare.period, bare.table["expected"].count()) == (None, 10)
    assert "'published'" in bare.warnings[0]
