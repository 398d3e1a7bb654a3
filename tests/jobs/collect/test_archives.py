import json
import os
from datetime import UTC, datetime

import openpyxl
import polars as pl
import pytest

import masthead
from masthead import MastheadError
from masthead.archive.reading import read_archive
from masthead.archive.writing import write_table

FORMATS = ["csv", "tsv", "jsonl", "parquet", "xlsx"]
COLUMNS = "origin url title lead text bold time section authors outlet images videos comments collected"


@pytest.mark.parametrize("extension", FORMATS)
def test_a_second_run_keeps_the_users_columns_and_edits(save_pages, tmp_path, extension):
    archive = tmp_path / f"a.{extension}"
    first = masthead.collect(save_pages([0, 1], comments=2), archive)
    assert first.columns == COLUMNS.split()
    edited = first.with_columns(title=pl.Series(["=Mine", "Story 1"]), code=pl.Series(["007", None]))
    write_table(edited.reverse().rename({"section": "Section"}), archive)
    masthead.collect(save_pages([0, 1, 2], comments=4), archive, refresh=True)
    table = read_archive(archive).frame
    assert table.columns == [*COLUMNS.replace("section", "Section").split(), "code"]
    assert table.select("title", "Section", pl.col("comments").cast(int), "code").rows() == [
        ("Story 1", "Money", 4, None),
        ("=Mine", "Sport", 4, "007"),
        ("Story 2", "Sport", 4, None),
    ]


@pytest.mark.parametrize("extension", FORMATS)
def test_an_empty_archive_can_be_extended(save_pages, tmp_path, extension):
    archive, folder = tmp_path / f"a.{extension}", save_pages([0])
    assert masthead.collect(folder, archive, since="2030-01-01").is_empty()
    assert masthead.collect(folder, archive)["title"].to_list() == ["Story 0"]


def test_the_users_types_are_kept_in_parquet(save_pages, tmp_path):
    archive = tmp_path / "a.parquet"
    typed = masthead.collect(save_pages([0]), archive).with_columns(
        pl.col("time").str.to_datetime(time_zone="UTC").dt.convert_time_zone("Europe/Ljubljana"),
        pl.col("authors").str.split("; "),
        pl.col("section").cast(pl.Categorical),
        pl.col("images").cast(pl.Int8),
    )
    typed.write_parquet(archive)
    table = masthead.collect(save_pages([1]), archive)
    assert table.schema == typed.schema
    assert table.select("time", "authors").row(1) == (datetime(2024, 1, 2, 8, tzinfo=UTC), ["Desk One"])


def test_the_users_json_lines_stay_as_they_are(save_pages, tmp_path):
    archive = tmp_path / "a.jsonl"
    masthead.collect(save_pages([0]), archive)
    line = json.dumps(json.loads(archive.read_text()) | {"review": {"marks": [1, "two"]}})
    archive.write_text(line)
    masthead.collect(save_pages([1]), archive)
    kept, added = archive.read_text().splitlines()
    assert kept == line
    assert list(json.loads(added)) == COLUMNS.split()


@pytest.mark.parametrize("extra", ["other sheets", "formulas"])
def test_a_workbook_that_would_lose_something_is_left_alone(save_pages, tmp_path, extra):
    archive = tmp_path / "a.xlsx"
    masthead.collect(save_pages([0]), archive)
    book = openpyxl.load_workbook(archive)
    if extra == "formulas":
        book.active["O1"], book.active["O2"] = "length", "=LEN(E2)"
    else:
        book.create_sheet("Notes")["A1"] = "Mine"
    book.save(archive)
    before = archive.read_bytes()
    with pytest.raises(MastheadError, match=extra):
        masthead.collect(save_pages([1]), archive)
    assert archive.read_bytes() == before


def test_a_story_too_long_for_a_workbook_keeps_no_other_out(save_pages, tmp_path, caplog):
    save_pages([0], extra=f"<u>{'word ' * 7000}</u>")
    assert len(masthead.collect(save_pages([1]), tmp_path / "a.xlsx", select={"notes": "u"})) == 1
    assert "longer than an xlsx cell" in caplog.text


def test_another_table_is_never_replaced(save_pages, tmp_path):
    (other := tmp_path / "other.csv").write_text("title,url\nMine,x\n")
    with pytest.raises(MastheadError, match="not an archive from collect"):
        masthead.collect(save_pages([0]), other)
    assert other.read_text() == "title,url\nMine,x\n"


def test_a_moved_folder_adds_nothing(save_pages, tmp_path):
    folder = save_pages([0, 1])
    masthead.collect(folder, tmp_path / "a.csv")
    assert len(masthead.collect(folder.rename(tmp_path / "moved"), tmp_path / "a.csv")) == 2


def test_stories_that_claim_one_address_are_all_kept_and_copies_are_not(save_pages, tmp_path):
    folder = save_pages([0, 1, 2], extra='<link rel="canonical" href="https://news.test/latest">')
    (folder / "copy.html").write_bytes((folder / "000.html").read_bytes())
    for refresh in (False, True):
        table = masthead.collect(folder, tmp_path / "a.csv", refresh=refresh)
        assert table["title"].to_list() == ["Story 0", "Story 1", "Story 2"]


def test_a_saved_pages_count_is_as_of_when_it_was_saved(save_pages):
    folder = save_pages([0])
    os.utime(folder / "000.html", (0, datetime(2024, 2, 1, tzinfo=UTC).timestamp()))
    (folder / "000_files").mkdir()
    (folder / "000_files" / "advert.html").write_text("<html><body><p>Buy now, pay later.</p></body></html>")
    assert masthead.collect(folder)["collected"].to_list() == ["2024-02-01T00:00:00+00:00"]


def test_a_script_without_a_main_guard_reads_on_several_cores(save_pages, tmp_path, python):
    folder = save_pages(range(40))
    (folder / "020.html").write_bytes(b"\x1f\x8b damaged")
    (tmp_path / "script.py").write_text(
        "import sys, masthead\nprint('started')\nmasthead.collect('pages', 'a.parquet', threads=2)\n"
        "print('trafilatura' in sys.modules)"
    )
    outcome = python("script.py")
    assert outcome.out.split() == ["started", "False"]
    assert "020.html: its compression is damaged" in outcome.err
    table = pl.read_parquet(tmp_path / "a.parquet")
    assert len(table) == 39
    assert table.equals(masthead.collect(folder, threads=1))


def test_the_archive_trains_as_it_is(save_pages, cli):
    cli("collect", save_pages(range(30)), "-o", "a.csv", "--threads", 1)
    outcome = cli("train", "a.csv", "--target", "section", "-o", "m.masthead", "--json")
    assert outcome.json["metrics"]["accuracy"] == 1
    assert "Not reading" not in outcome.err


def test_the_command_selects_and_says_what_it_did(save_pages, cli):
    folder = save_pages([0], extra='<a rel="talk">Talk (17)</a>')
    outcome = cli("collect", folder, "--select", 'comments=a[rel="talk"]', "--select", "mood=.mood")
    assert outcome.table.select("comments", "mood").rows() == [("17", None)]
    assert "--select found no mood in the 1 page read." in outcome.err
    assert cli("collect", folder, "-o", "a.csv", "--json").json == {"output": "a.csv", "rows": 1}
    assert "Added 0 stories, 1 already there. a.csv has 1 row." in cli("collect", folder, "-o", "a.csv").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.xml"], "There is no file or folder missing.xml."),
        (["www.news.test"], "write https://www.news.test"),
        (["ftp://news.test/feed"], "not an http or https address"),
        (["http://"], "not an http or https address"),
        (["table.csv"], "not a page, a feed, a sitemap or a WordPress export"),
        (["table.csv", "-o", "table.csv"], "would replace the input"),
        (["pages", "-o", "a.txt"], "which format"),
        (["pages", "--select", "a[rel=x]"], "--select takes COLUMN=CSS"),
        (["pages", "--since", "lately"], "--since takes a date"),
        (["pages", "--limit", "0"], "--limit"),
        (["pages", "--delay", "-1"], "--delay"),
    ],
)
def test_bad_input_is_named(save_pages, tmp_path, cli, arguments, message):
    save_pages([0])
    (tmp_path / "table.csv").write_text("a,b\n1,2\n")
    assert message in cli("collect", *arguments, code=2).err


def test_a_missing_extra_names_its_install_command(monkeypatch, cli):
    monkeypatch.setattr("masthead.errors.find_spec", lambda name: name != "trafilatura")
    assert "[collect]" in cli("collect", "pages", code=2).err
