import polars as pl
import pytest

from masthead.archive.roles import describe_roles, guess_roles
from masthead.archive.table import Archive
from masthead.errors import MastheadError

PROSE = ["The council voted to rebuild the old bridge.", "Rain delays the harvest for a second week."]
DATES = ["2024-03-04", "03/05/2024"]
NAMES = ["Courier", "Gazette"]
LINKS = ["https://example.org/a/1", "https://example.org/a/2"]
NUMBERS = ["12", "7"]


def roles_of(columns, given=None, **options):
    return guess_roles(Archive(pl.DataFrame(columns), "news.csv"), given or {}, **options)


@pytest.mark.parametrize(
    ("role", "cells", "names"),
    [
        (
            "title",
            NAMES,
            [
                "HEADLINE",
                " Title ",
                "post_title",
                "title.rendered",
                "webTitle",
                "标题",
                "Naslov",
                "Titulo",
                "제목",
            ],
        ),
        ("lead", NAMES, ["standfirst", "short_description", "post_excerpt", "摘要"]),
        (
            "text",
            NAMES,
            ["body_markdown", "articleBody", "content:encoded", "fields.bodyText", "Full Text", "正文"],
        ),
        (
            "time",
            DATES,
            ["published_at", "pubDate", "datePublished", "created_utc", "Datum", "发布时间", "post_date_gmt"],
        ),
        ("section", NAMES, ["Category", "sectionName", "Ressort", "news_desk"]),
        ("authors", NAMES, ["Author(s)", "author.name", "dc:creator", "byline"]),
        ("outlet", NAMES, ["source.name", "Publisher", "publication"]),
        ("user", NUMBERS, ["userID", "user.screen_name", "user.id"]),
        ("id", NUMBERS, ["ID", "_id", "article_id"]),
        ("images", NUMBERS, ["n_images", "imageCount"]),
        ("collected", DATES, ["scraped_at", "crawl_date"]),
    ],
)
def test_common_names_are_known(role, cells, names):
    assert [roles_of({name: cells}) for name in names] == [{role: name} for name in names]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        *[("source", LINKS), ("time", NUMBERS), ("time", ["10:30", "11:00"]), ("content", NUMBERS)],
        *[("article", LINKS), ("updated_at", DATES), ("date_modified", DATES), ("last_comment_time", DATES)],
        *[
            ("content_type", NAMES),
            ("title_length", NUMBERS),
            ("video_views", NUMBERS),
            ("image.title", NAMES),
        ],
    ],
)
def test_a_misleading_name_gets_no_role(name, cells):
    assert roles_of({name: cells}) == {}


def test_the_likeliest_name_wins_and_roles_come_in_order():
    roles = roles_of(
        {"created": DATES, "date": DATES, "published_at": DATES, "subject": NAMES, "Title": PROSE}
    )
    assert describe_roles(roles) == "title: Title, time: published_at"


def test_a_column_with_cells_wins_over_an_empty_one():
    assert roles_of({"text": ["", None], "body": PROSE}) == {"text": "body"}
    assert roles_of({"text": ["", None]}) == {"text": "text"}


def test_a_date_with_a_clock_wins_over_the_bare_day():
    assert roles_of({"date": DATES, "datetime": ["2024-03-04 10:00", "2024-03-05 11:00"]}) == {
        "time": "datetime"
    }


@pytest.mark.parametrize(
    "prose",
    [
        PROSE,
        ["市议会投票决定重建旧桥", "降雨使收割再推迟一周"],
        ["สภาเมืองลงมติสร้างสะพานใหม่", "ฝนทำให้การเก็บเกี่ยวล่าช้า"],
    ],
)
def test_prose_under_any_name_is_the_text(prose):
    stamps = ["Mon, 04 Mar 2024 10:00:00 GMT", "Tue, 05 Mar 2024 10:00:00 GMT"]
    assert roles_of({"a": LINKS, "b": prose, "c": NAMES, "d": stamps}) == {"text": "b"}


def test_labels_named_like_a_title_do_not_hide_the_prose():
    assert roles_of({"subject": NAMES * 5, "copy": PROSE * 5})["text"] == "copy"


def test_unused_prose_is_named_unless_ignored(caplog):
    columns = {"title": PROSE, "top_comment": PROSE}
    assert roles_of(columns, ignore=["TOP_COMMENT"]) == {"title": "title"}
    assert not caplog.text
    assert roles_of(columns) == {"title": "title"}
    assert "--text 'top_comment'" in caplog.text


def test_flags_win_and_the_target_gets_no_role():
    columns = {"title": PROSE, "Other": NAMES, "section": NAMES}
    assert roles_of(columns, {"text": "title", "outlet": "other"}, reserved=["section"]) == {
        "text": "title",
        "outlet": "Other",
    }


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ({"given": {"text": "titel"}}, "Did you mean 'title'"),
        ({"given": {"txt": "title"}}, "no role 'txt'"),
        ({"ignore": ["nope"]}, "no column 'nope'"),
        ({"given": {"text": "title"}, "reserved": ["title"]}, "target.*--text"),
        ({"given": {"text": "title"}, "ignore": ["title"]}, "--ignore"),
    ],
)
def test_wrong_flags_are_refused(options, fault):
    with pytest.raises(MastheadError, match=fault):
        roles_of({"title": PROSE}, **options)


def test_a_name_beside_a_text_is_its_title_only_if_it_is_prose():
    assert roles_of({"name": PROSE, "content": PROSE}) == {"title": "name", "text": "content"}
    assert roles_of({"name": NAMES, "content": PROSE}) == {"text": "content"}


def test_the_hashtag_that_gave_a_label_is_never_offered_as_a_text(caplog):
    assert roles_of({"text": PROSE, "hashtag": PROSE[::-1]}) == {"text": "text"}
    assert not caplog.messages
