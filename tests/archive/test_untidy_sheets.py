"""What people leave in a sheet reads the same from CSV and from xlsx."""

import csv
import io
import sys
from datetime import date, datetime, time

import openpyxl
import polars as pl
import pytest

import masthead
from masthead.archive.clocks import clock_beside
from masthead.archive.dates import parse_times
from masthead.archive.numbers import parse_numbers
from masthead.archive.reading import read_archive
from masthead.archive.roles import guess_roles
from masthead.errors import MastheadError

STORIES = [
    ["Parliament passes the budget at last", "Politics", 12],
    ["United win the cup again", "Sport", 30],
    ["The mayor resigns after a vote", "Politics", 7],
]


@pytest.fixture(params=["csv", "xlsx"])
def read(request, tmp_path):
    def read(rows):
        path = tmp_path / f"news.{request.param}"
        if request.param == "csv":
            with path.open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows(rows)
        else:
            book = openpyxl.Workbook()
            for row in rows:
                book.active.append(row)
            book.save(path)
        return read_archive(path)

    return read


def as_text(rows):
    return [[None if cell is None else str(cell) for cell in row] for row in rows]


@pytest.mark.parametrize(
    "rows", [STORIES, STORIES[1:], [["Rain", "Video"], ["Cup", "Video"], ["Vote", "Video"], ["Sun", "Sport"]]]
)
def test_a_table_without_a_header_keeps_its_first_row(read, caplog, rows):
    frame = read(rows).frame
    assert as_text(frame.rows()) == as_text(rows)
    assert frame.columns[:2] == ["column_1", "column_2"]
    assert "no header" in caplog.text


@pytest.mark.parametrize(
    "header",
    [
        ["blurb", "kind", "n"],
        ["What did the story say?", "Which desk?", "Replies"],
        ["blurb", "kind", "2024"],
    ],
)
def test_a_header_of_unusual_names_is_still_the_header(read, header):
    frame = read([header, *STORIES]).frame
    assert (frame.columns, frame.height) == (header, 3)


@pytest.mark.parametrize("name", ["lines.txt", "-"])
@pytest.mark.parametrize(
    "first", ["Rain stops play", "Rain, wind", "Up 1,000 points", "国足获胜", "Sport | Cup final"]
)
def test_one_headline_a_line_keeps_a_short_first_line(tmp_path, monkeypatch, name, first):
    lines = [first, "United win again", "Budget passes"]
    data = "\n".join([*lines, "  \n"]).encode()
    (tmp_path / "lines.txt").write_bytes(data)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert read_archive(name).frame.to_dict(as_series=False) == {"text": lines}


@pytest.mark.parametrize("units", [[None, None, "count"], [None, None, "-"], ["(text)", "-", "[per day]"]])
def test_a_row_of_units_is_no_story(read, units):
    frame = read([["title", "section", "comments"], units, *STORIES]).frame
    assert parse_numbers(frame["comments"]).to_list() == [12, 30, 7]


@pytest.mark.parametrize(
    "first", [[None, None, "n/a"], ["Rain", None, "closed"], ["[Video]", None, None], [None, None, 3]]
)
def test_a_first_story_with_gaps_is_not_taken_for_units(read, first):
    assert read([["title", "section", "comments"], first, *STORIES]).frame.height == 4


def test_a_failed_formula_is_an_empty_cell(read):
    frame = read([["title", "section", "comments"], ["#MeToo", "#N/A", "#DIV/0!"], *STORIES]).frame
    assert frame.row(0) == ("#MeToo", None, None)
    assert parse_numbers(pl.Series(["#DIV/0!", "3"])).to_list() == [None, 3]


@pytest.mark.parametrize("read", ["xlsx"], indirect=True)
def test_a_long_id_among_texts_is_refused_as_a_number_and_kept_as_a_text(read):
    with pytest.raises(MastheadError, match=r"'id' .* rounds"):
        read([["title", "id"], ["a", "x7"], ["b", 1234567890123456789]])
    ids = ["x7", str(2**60), "1234567890123456789"]
    assert read([["id"], [5], *([each] for each in ids)]).frame["id"].to_list() == ["5", *ids]


@pytest.mark.parametrize("clocks", [[time(9, 30), None, time(23, 5, 9)], ["9:30 AM", "n/a", "11:05:09 pm"]])
def test_a_clock_beside_the_date_gives_the_time_of_day(read, clocks):
    rows = [["Rain", "03:20", date(2024, 4, 25), clock] for clock in clocks]
    archive = read([["title", "duration", "date", "time"], *rows])
    assert guess_roles(archive)["time"] == "date"
    times = parse_times(archive.frame["date"], clock=clock_beside(archive.frame, "time"))
    assert times.local.to_list() == [datetime(2024, 4, 25, *at) for at in [(9, 30), (), (23, 5, 9)]]
    assert clock_beside(archive.frame.drop("time"), "time") is None


def test_a_clock_is_not_added_to_times_that_have_one():
    times = parse_times(pl.Series(["2024-04-25 09:30"]), clock=pl.Series(["09:30"]))
    assert times.local.item() == datetime(2024, 4, 25, 9, 30)


@pytest.mark.parametrize("name", ["*", "^s.*$"])
@pytest.mark.parametrize("renamed", ["id", "title", "section", "published"])
def test_a_name_that_polars_takes_for_a_pattern_serves_in_any_role(make_archive, tmp_path, name, renamed):
    table = make_archive(30, dated=True)
    table.columns = [name if each == renamed else each for each in table.columns]
    table.write_parquet(tmp_path / "news.parquet")
    _, title, section, published = table.columns
    for source in (table, tmp_path / "news.parquet"):
        model = masthead.train(source, section, title=title, time=published, holdout="time")
        answered = masthead.predict(model, source, output=tmp_path / "out.csv")
        assert [row[:5] for row in answered.rows()] == [(*row, row[2]) for row in table.rows()]
    assert name in table.columns
