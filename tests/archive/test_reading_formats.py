import json
import sqlite3
import zipfile
from contextlib import closing
from datetime import date, datetime

import openpyxl
import polars as pl
import pytest

from masthead.archive.reading import read_archive
from masthead.errors import MastheadError

ROWS = [{"title": "Budget passes", "n": 3}, {"title": "猫 wins", "n": None}]


@pytest.fixture
def read_json(tmp_path):
    def read(document, name="news.json", **options):
        text = document if isinstance(document, str) else json.dumps(document)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_archive(tmp_path / name, **options).frame

    return read


@pytest.fixture
def workbook(tmp_path):
    def save(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "News.XLSX")
        return tmp_path / "News.XLSX"

    return save


@pytest.mark.parametrize(
    "document",
    [
        ROWS,
        {"status": "ok", "response": {"total": 2, "articles": ROWS}},
        {"title": ["Budget passes", "猫 wins"], "n": [3, None]},
        {"title": {"0": "Budget passes", "1": "猫 wins"}, "n": {"0": 3, "1": None}},
        {"columns": ["title", "n"], "index": [0, 1], "data": [["Budget passes", 3], ["猫 wins", None]]},
        "\ufeff" + "\r\n\r\n".join(map(json.dumps, ROWS)),
    ],
)
def test_each_shape_of_json_gives_the_same_table(read_json, document):
    assert read_json(document).to_dicts() == ROWS


def test_a_key_or_a_text_that_first_appears_in_row_5000_is_kept(read_json):
    lines = ['{"n": 1}'] * 4999 + ['{"n": "many", "late": true}']
    frame = read_json("\n".join(lines), "news.jsonl")
    assert frame.rows() == [("1", None)] * 4999 + [("many", True)]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([2**62 + 1, None], [2**62 + 1, None]),
        ([10**30 + 1, 1], ["1" + "0" * 29 + "1", "1"]),
        ([2**62 + 1, 0.5], ["4611686018427387905", "0.5"]),
        ([1, 0.5, float("nan")], [1.0, 0.5, None]),
        ([1, True], ["1", "true"]),
        ([["a", "b"], "c", None, []], [["a", "b"], ["c"], None, []]),
        ([[], []], [[], []]),
        ([[{"src": "a.jpg"}], []], [['{"src": "a.jpg"}'], []]),
        (["cut \ud83d", "😀"], ["cut \ufffd", "😀"]),
    ],
)
def test_json_values_are_kept_exactly(read_json, values, expected):
    assert read_json([{"value": value} for value in values])["value"].to_list() == expected


def test_nested_objects_become_dotted_columns(read_json):
    frame = read_json([{"source": {"name": "Post", "place": {"city": "Bled"}}}, {"source": "Wire"}])
    assert frame.to_dict(as_series=False) == {
        "source": [None, "Wire"],
        "source.name": ["Post", None],
        "source.place.city": ["Bled", None],
    }


def test_a_lone_story_is_not_taken_for_a_wrapper_of_its_images(read_json):
    story = {"text": "word " * 100, "images": [{"src": "a"}, {"src": "b"}]}
    assert read_json(story).shape == (1, 2)
    assert read_json(story, table="images")["src"].to_list() == ["a", "b"]


def test_stories_keyed_by_id_keep_the_id(read_json):
    assert read_json({"a1": {"title": "x"}, "b2": {"title": "y"}}).rows() == [("a1", "x"), ("b2", "y")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1}\n{"a": oops}\n', "line 2, column 7"),
        ('[{"a": 1}, 2]', "Row 2 "),
        ("[" * 100_000, "nested too deeply"),
        ('{"a":' * 100_000, "nested too deeply"),
    ],
    ids=["syntax", "row", "lists", "objects"],
)
def test_bad_json_is_explained(read_json, text, message):
    with pytest.raises(MastheadError, match=message):
        read_json(text)


def test_a_workbook_keeps_types_below_a_title_and_around_empty_rows(workbook):
    rows = [
        [],
        [None, "Story export"],
        [],
        [None, "id", "n", "share", "day", "time"],
        [None, "007", 3, 0.1234567890123, date(2024, 4, 3), datetime(2024, 4, 3, 9, 30)],
        [],
        [None, "008", 1234567890123456, 2, None, None],
    ]
    frame = read_archive(workbook(stories=rows)).frame
    assert frame.columns == ["id", "n", "share", "day", "time"]
    assert frame["n"].dtype == pl.Int64
    assert frame.rows() == [
        ("007", 3, 0.1234567890123, date(2024, 4, 3), datetime(2024, 4, 3, 9, 30)),
        ("008", 1234567890123456, 2.0, None, None),
    ]


@pytest.mark.parametrize("late", ["many", "NA"])
def test_a_text_among_a_workbooks_numbers_is_kept(workbook, late):
    frame = read_archive(workbook(stories=[["n"], *[[1]] * 1500, [late]])).frame
    assert frame["n"].to_list() == ["1"] * 1500 + [late]


def test_a_column_of_ids_that_a_workbook_rounds_is_refused(workbook):
    with pytest.raises(MastheadError, match=r"'id' .* rounds"):
        read_archive(workbook(stories=[["id"], [1234567890123456789], [1]]))


def test_sheets_are_chosen_by_name_or_else_the_first_with_cells(workbook):
    path = workbook(blank=[], old=[["title"], ["a"]], new=[["title"], ["b"]], bare=[["title", "n"]])
    assert read_archive(path).frame.item() == "a"
    assert read_archive(path, sheet="NEW").frame.item() == "b"
    assert read_archive(path, sheet="bare").frame.shape == (0, 2)
    with pytest.raises(MastheadError, match="Did you mean 'new'"):
        read_archive(path, sheet="news")


def test_a_cover_sheet_is_passed_over(workbook):
    path = workbook(about=[["Exported from the desk"]], stories=[["title", "n"], ["a", 1], ["b", 2]])
    assert read_archive(path).frame.rows() == [("a", 1), ("b", 2)]


def test_parquet_keeps_its_types(tmp_path):
    frame = pl.DataFrame({"id": [2**62 + 1], "tags": [["a"]], "day": [date(2024, 4, 3)]})
    frame.write_parquet(tmp_path / "news[1].parquet")
    assert read_archive(tmp_path / "news[1].parquet").frame.equals(frame)


def test_a_database_is_read_by_table_and_left_as_it_was(tmp_path):
    path = tmp_path / "news #1.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript("""CREATE TABLE "my ""news"" x" (title, n);
            INSERT INTO "my ""news"" x" VALUES ('a', 1), ('b', 'many')""")
        assert read_archive(path).frame.rows() == [("a", "1"), ("b", "many")]
        database.executescript("CREATE TABLE drafts (title)")
    before = path.read_bytes()
    assert read_archive(path, table="drafts").frame.shape == (0, 1)
    with pytest.raises(MastheadError, match="--table"):
        read_archive(path)
    with pytest.raises(MastheadError, match="no table"):
        read_archive(path, table="drafts; DROP TABLE drafts")
    assert path.read_bytes() == before


def test_a_zip_of_tables_is_to_be_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as file:
        file.writestr("stories.csv", "title\nRovers win\n")
    with pytest.raises(MastheadError, match="unpack it first"):
        read_archive(tmp_path / "export.zip")
