"""What `check` finds without a target."""

import random
from datetime import date, datetime, timedelta

import polars as pl
import pytest

import masthead


def rows_of(finding):
    return finding.suspects["row"].to_list()


def with_cells(table, column, cells):
    return table.with_columns(table[column].clone().scatter(list(cells), list(cells.values())))


@pytest.fixture
def articles(make_archive):
    """Bodies of 6 to 14 sentences."""
    sentences, chance = make_archive(2000, seed=1)["title"].to_list(), random.Random(0)
    bodies = [". ".join(chance.sample(sentences, chance.randint(6, 14))) + "." for _ in range(200)]
    return make_archive(200).with_columns(body=pl.Series(bodies))


def test_a_clean_archive_raises_no_alarm(make_archive):
    audit = masthead.check(make_archive(dated=True), "section")
    assert audit.findings == ()
    assert audit.verdict == "Checked 300 rows and found nothing wrong."
    assert audit.roles == {"title": "title", "time": "published", "id": "id"}
    assert audit.span == (date(2024, 1, 1), date(2024, 1, 13))
    assert audit.table.is_empty()


def test_null_nan_empty_and_blank_texts_are_empty(findings, make_archive):
    (found,) = findings(
        "empty", with_cells(make_archive(60), "title", {3: None, 9: "", 11: " \n", 20: "NaN"})
    )
    assert (found.level, rows_of(found)) == ("warning", [3, 9, 11, 20])


def test_a_missing_body_is_only_a_note(findings, articles):
    (found,) = findings("empty", with_cells(articles, "body", {7: None}))
    assert (found.level, found.column, rows_of(found)) == ("note", "body", [7])


def test_bodies_cut_by_a_field_limit_or_a_paywall(findings, articles):
    bodies = articles["body"]
    cut = {row: bodies[row][:150].rstrip(" .").ljust(150, "x") for row in range(10, 30)}
    cut |= {50: bodies[50] + " Read more", 51: bodies[51][:90] + "… [+2811 chars]"}
    (found,) = findings("cut", with_cells(articles, "body", cut))
    assert rows_of(found) == [50, 51, *range(10, 30)]
    assert found.suspects["detail"][2].startswith("stops at 150 characters")


def test_an_ellipsis_is_a_cut_only_in_the_short_texts(findings, articles):
    by_length = articles["body"].str.len_chars().arg_sort().to_list()
    by_habit = {row: articles["body"][row] + ".." for row in by_length[::20]}
    assert findings("cut", with_cells(articles, "body", by_habit)) == []
    by_feed = {row: articles["body"][row][: 80 + 7 * row] + "..." for row in range(10)}
    assert rows_of(*findings("cut", with_cells(articles, "body", by_feed))) == list(range(10))


def test_garbled_texts_are_told_from_real_accents(findings, make_archive):
    garbled = "Café opens, it’s said".encode().decode("cp1252")
    titles = {2: garbled, 4: "SÃO PAULO: Åland, déjà vu, Ðà Nẵng", 6: "Lost \ufffd byte"}
    assert rows_of(*findings("garbled", with_cells(make_archive(30), "title", titles))) == [2, 6]


def test_the_later_of_two_copies_is_listed_even_when_it_comes_first(findings, articles):
    repost = articles[20].with_columns(id=pl.lit("again"), body=pl.col("body") + " Updated.")
    times = [datetime(2024, 2, 1)] + [datetime(2024, 1, 20) + timedelta(hours=row) for row in range(200)]
    (found,) = findings("copy", pl.concat([repost, articles]).with_columns(published=pl.Series(times)))
    assert rows_of(found) == [0]
    assert found.suspects["detail"][0].startswith("copy of id s0-20,")


def test_short_different_texts_are_not_copies(findings):
    assert findings("copy", ["Yes", "好", "No comment", "", "", "No"]) == []


def test_a_regular_feature_is_no_copy_to_drop(make_archive):
    archive = with_cells(make_archive(dated=True), "title", dict.fromkeys(range(0, 300, 25), "Morning links"))
    (found,) = masthead.check(archive, "section").findings
    assert (found.kind, found.level, found.suspects["detail"][0]) == (
        "series",
        "note",
        "the first of 12 rows",
    )


def test_repeated_ids(findings, make_archive):
    assert rows_of(*findings("id", with_cells(make_archive(30), "id", {8: "s0-2", 9: None, 10: None}))) == [8]


def test_unreadable_placeholder_and_missing_dates(findings, make_archive):
    archive = make_archive(dated=True).with_columns(pl.col("published").dt.date().cast(pl.String))
    cells = {5: "2024-02-31", 6: "1970-01-01", 7: "2204-01-01", 8: None}
    audit = masthead.check(with_cells(archive, "published", cells))
    assert [rows_of(found) for found in audit.findings] == [[5], [6, 7], [8]]
    assert audit.span == (date(2024, 1, 1), date(2024, 1, 13))


def test_ambiguous_dates_are_a_finding_that_names_the_flag(findings, make_archive):
    archive = make_archive(30).with_columns(date=pl.Series(["03/04/2024", "04/05/2024", "05/04/2024"] * 10))
    (found,) = findings("time", archive)
    assert found.level == "stop"
    assert "--date-format" in found.remedy
    assert findings("time", with_cells(archive, "date", {0: "25/04/2024"})) == []


@pytest.mark.parametrize(
    ("days", "gap"),
    [
        ([*range(50), *range(80, 130)], "2024-02-20 to 2024-03-20 (30 days)"),
        ([day for day in range(140) if day % 7 < 5], None),
        (list(range(0, 3000, 30)), None),
    ],
    ids=["lost month", "weekends", "monthly"],
)
def test_a_gap_is_a_pause_that_the_pace_does_not_explain(findings, make_archive, days, gap):
    dates = pl.Series([date(2024, 1, 1) + timedelta(days=day) for day in days for _ in range(3)])
    found = [each.summary for each in findings("gap", make_archive().with_columns(published=dates))]
    assert found == ([f"There are no stories from {gap}."] if gap else [])


def test_texts_that_shrank_lately(findings, articles):
    dated = articles.with_columns(published=pl.date_range(date(2024, 1, 1), date(2024, 7, 18), eager=True))
    assert findings("drift", dated) == []
    (found,) = findings("drift", with_cells(dated, "body", dict.fromkeys(range(160, 200), "See the site.")))
    assert (found.level, found.column) == ("warning", "body")


def test_languages_and_their_shares():
    english = (
        "The council voted on {} new houses, and the mayor said that the work would start in the spring."
    )
    chinese = "市议会昨天投票通过了{}套新住房的计划，市长表示工程将在明年春天正式开始。"
    chance = random.Random(0)
    texts = [
        " ".join(chance.sample(words := english.format(n).split(), len(words))) if n % 4 else
        "".join(chance.sample(signs := chinese.format(n), len(signs)))
        for n in range(80)
    ]  # fmt: skip
    audit = masthead.check([f"{text}." for text in texts])
    assert audit.languages == pytest.approx({"en": 0.75, "zh": 0.25}, abs=0.05)
    assert [found.kind for found in audit.findings] == ["language"]
