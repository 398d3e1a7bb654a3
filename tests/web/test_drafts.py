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


def test_the_queue_has_one_day_with_the_busiest_first(api, make_archive):
    stories = make_archive(600, dated=True)
    counts = pl.col("section").replace_strict({"politics": 90, "business": 20, "sport": 2})
    model = masthead.train(stories.with_columns(comments=counts + pl.int_range(600) % 4), "comments")
    archives = api.app.state.desk.archives
    upload = archives.get(api.upload(make_archive(72, seed=3, dated=True)))
    sections = dict(archives.open(upload.id).frame.select("title", "section").rows())

    queue = queue_of(model, upload, archives.open(upload.id), date(2024, 1, 2))
    assert [sections[story] for story in queue.table["story"]] == ["politics"] * 8 + ["business"] * 8 + [
        "sport"
    ] * 8
    assert (queue.earlier, queue.later) == (date(2024, 1, 1), date(2024, 1, 3))
    assert queue_of(model, upload, archives.open(upload.id)).day == date(2024, 1, 3)
    assert queue_of(model, upload, archives.open(upload.id), date(2020, 1, 1)).table.is_empty()
