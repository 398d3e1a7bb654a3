"""An archive read in parts is the archive read whole."""

import gzip
import json
import logging
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from masthead import MastheadError
from masthead.archive.reading import read_archive
from masthead.jobs.reading import story_reader
from masthead.tasks.options import open_parts

ROWS = pl.DataFrame(
    {
        "id": [f"{row:05}" for row in range(900)],
        "title": [
            f'Čevlji "{row}", nova cena\nžetev se začne' if row % 7 else f"Šola {row}" for row in range(900)
        ],
        "section": [None if row % 5 == 0 else "šport" for row in range(900)],
    }
)
CSV = ROWS.write_csv()


def in_parts(source, columns=None, **options):
    with open_parts(source, options) as parts:
        assert parts.whole is None
        assert len(parts.each) > 2
        archives = list(parts.map(lambda part, _: part, "", columns))
        assert [each.first_row for each in archives[1:]] == list(
            pl.Series([len(each.frame) for each in archives[:-1]]).cum_sum()
        )
        return pl.concat(each.frame for each in archives)


def _database(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE news (id, title, section)")
        database.executemany("INSERT INTO news VALUES (?, ?, ?)", ROWS.rows())


WRITERS = {
    "a.csv": lambda path: path.write_bytes(CSV.encode()),
    "marked.csv": lambda path: path.write_bytes(("\ufeffExport of 2024\n\n" + CSV).encode()),
    "wide.csv": lambda path: path.write_bytes(CSV.encode("utf-16")),
    "old.csv": lambda path: path.write_bytes(CSV.encode("cp1250")),
    "a.tsv.gz": lambda path: path.write_bytes(gzip.compress(ROWS.write_csv(separator="\t").encode())),
    "a.jsonl": ROWS.write_ndjson,
    "a.json": ROWS.write_json,
    "a.parquet": lambda path: ROWS.write_parquet(path, row_group_size=200),
    "a.db": _database,
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_rows(name, tmp_path, small_parts):
    WRITERS[name](tmp_path / name)
    small_parts()
    assert_frame_equal(in_parts(tmp_path / name), ROWS)
    assert_frame_equal(in_parts(tmp_path / name, ["section"]), ROWS.select("section"))


CELLS = st.sampled_from(
    ["plain", "", '"a, b"', '"two\nlines"', '5" disk', '"Yes" wins', '"say ""hi"""', "新闻"]
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=60, max_size=90), st.sampled_from(["\n", "\r\n"]))
def test_blocks_never_cut_a_record(tmp_path, small_parts, rows, end):
    path = tmp_path / "odd.csv"
    path.write_bytes(end.join(["id,title,text", *(f"{i},{a},{b}" for i, (a, b) in enumerate(rows))]).encode())
    small_parts(100)
    whole = read_archive(path).frame
    assert len(whole) == len(rows)
    assert_frame_equal(in_parts(path), whole)


def test_late_keys_and_other_types_are_kept(tmp_path, small_parts):
    rows = [{"title": f"Story {row}", "n": row} for row in range(500)] + [
        {"title": "Last", "n": "x", "late": 1}
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    small_parts()
    table = in_parts(tmp_path / "a.jsonl")
    assert table.row(7) == ("Story 7", "7", None)
    assert table.row(-1) == ("Last", "x", 1)


def test_files_of_a_folder_are_united(tmp_path, small_parts):
    ROWS[:400].write_parquet(tmp_path / "1.parquet")
    ROWS[400:].rename({"title": "Title"}).drop("section").write_csv(tmp_path / "2.csv")
    small_parts()
    assert_frame_equal(in_parts(tmp_path), read_archive(tmp_path).frame)
    assert in_parts(tmp_path, ["section"])["section"].count() == 320


def test_notes_and_errors_count_across_parts(tmp_path, small_parts, caplog):
    lines = ["title,section"] + [f"Story number {row},news" if row % 100 else "," for row in range(1, 1001)]
    (tmp_path / "a.csv").write_text("\n".join(lines) + "\n")
    small_parts()
    with caplog.at_level(logging.INFO, "masthead"):
        in_parts(tmp_path / "a.csv")
    assert [note.split(" in ")[0] for note in caplog.messages] == ["Skipped 10 empty rows"]

    for fault, message in [(b"a,b,c", "has 3 cells"), (b"caf\xe9,b", "has a byte")]:
        data = [f"Šola {line}".encode() for line in lines]
        (tmp_path / "a.csv").write_bytes(b"\n".join([b"title,section", *data[1:776], fault, *data[777:]]))
        with pytest.raises(MastheadError, match=f"Line 777 of .* {message}"):
            in_parts(tmp_path / "a.csv")


def test_one_late_date_decides_the_order_for_every_part(tmp_path, small_parts):
    times = [datetime(2024, 3, 1) + timedelta(minutes=5 * row) for row in range(3000)]
    times[1234] = datetime(2024, 3, 25)
    dates = [f"{time:%m/%d/%Y %H:%M}" for time in times]
    pl.DataFrame({"title": "A story of the day", "date": dates}).write_csv(tmp_path / "a.csv")
    small_parts()
    with open_parts(tmp_path / "a.csv", {}) as parts:
        reader = story_reader(parts, {}, ["title", "time"])
        assert pl.concat(parts.map(lambda part, _: reader.read(part), ""))["time"].to_list() == times


def test_scratch_is_left_empty_and_must_be_usable(tmp_path, small_parts):
    (scratch := tmp_path / "scratch").mkdir()
    (tmp_path / "a.csv").write_bytes(CSV.encode())
    small_parts()
    with open_parts(tmp_path / "a.csv", {"scratch": scratch}):
        assert list(scratch.rglob("*.arrow"))
    assert not list(scratch.iterdir())
    with pytest.raises(MastheadError, match="--scratch"):
        in_parts(tmp_path / "a.csv", scratch=tmp_path / "absent")
