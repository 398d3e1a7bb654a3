"""An archive read in parts is the archive read whole."""

import gzip
import io
import json
import logging
import os
import sqlite3
import threading
from contextlib import closing
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from masthead import MastheadError
from masthead.archive.formats.file import unpacked_size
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


def _jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def _lines(header, row, last="", end="\n"):
    return end.join([header, *map(row, range(300)), last]).encode()


def _late(**keys):
    """Rows whose keys have the first value, and from row 250 on the second."""
    return _jsonl({"title": "A story"} | {k: v[row >= 250] for k, v in keys.items()} for row in range(300))


AWKWARD = {
    "bare.tsv": (
        _lines("id\ttitle", lambda row: f'{row}\t"Quoted whole"' if row else '0\tA 5" disk'),
        {"id": "299", "title": '"Quoted whole"'},
    ),
    "nameless.csv": (
        _lines("id,,,title", lambda row: f"{row},,{'x' * (row == 299)},A story"),
        {"id": "299", "column_2": "x", "title": "A story"},
    ),
    "dotted.csv": (
        _lines("user,title,user.name", ",{},x".format),
        {"user": None, "title": "299", "user.name": "x"},
    ),
    "dotted.jsonl": (_jsonl([{"a.x": 1, "b": 2, "a.y": 3}] * 300), {"a.x": 1, "b": 2, "a.y": 3}),
    "objects.jsonl": (
        _late(v=({"a": 1}, 2), n=("", [1])),
        {"title": "A story", "v": 2, "v.a": None, "n": [1]},
    ),
    "returns.csv": (_lines("id,title", '{},"A, story"'.format, end="\r"), {"id": "299", "title": "A, story"}),
    "braces.txt": (_lines("{Live} from the city hall", "Story {}".format), {"text": "Story 299"}),
    "texts.jsonl": (_jsonl(f"Line one\nand {row}" for row in range(300)), {"text": "Line one\nand 299"}),
    "wide.jsonl": (("\ufeff" + _late().decode()).encode("utf-16-be"), {"title": "A story"}),
    "numbers.jsonl": (
        _late(score=(0, 0.5), id=(2**60 + 1, 0.5), votes=([], [3])),
        {"title": "A story", "score": 0.5, "id": "0.5", "votes": [3]},
    ),
    "lists.jsonl": (_late(tags=(["a"], ""), n=([1], 2)), {"title": "A story", "tags": [], "n": [2]}),
    "nested.jsonl": (
        _late(user=(None, {"name": "x"}), place=({"a": 1}, {"b": 2}), z=(1, 1)),
        {"title": "A story", "user.name": "x", "place.a": None, "place.b": 2, "z": 1},
    ),
    "cases.jsonl": (_late() + _jsonl([{"Title": "x"}] * 200), {"title": None, "Title": "x"}),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_no_block_decides_for_itself(name, tmp_path, small_parts):
    data, last_row = AWKWARD[name]
    (path := tmp_path / name).write_bytes(data)
    small_parts(700)
    table = in_parts(path)
    assert list(table.row(-1, named=True).items()) == list(last_row.items())
    assert_frame_equal(table, read_archive(path).frame)
    assert_frame_equal(in_parts(path, table.columns[-1:]), table[:, -1:])


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv", b"title,desk,views\n" + b"A story,news,4\n" * 12 + b"Total,,48\n,,\n,,\n"),
        ("a.jsonl", b'{"title": "A story"}\n' * 12 + b"\n\n"),
        ("a.tsv", b"id\ttitle\tdesk\n" + b'1\t5" or 3" or 2"\tx\n2\t"Two\nlines"\tx\n' * 6),
    ],
)
def test_it_does_not_matter_where_the_last_block_starts(name, data, tmp_path, small_parts):
    (path := tmp_path / name).write_bytes(data)
    whole = read_archive(path).frame
    assert len(whole) == 12
    for size in range(len(data) - 42, len(data), 3):
        small_parts(size)
        with open_parts(path, {}) as parts:
            assert_frame_equal(parts.joined("").frame, whole)


def test_errors_name_the_line_whatever_ends_it(tmp_path, small_parts):
    (tmp_path / "a.csv").write_bytes(_lines("id,title", "{},A story".format, "1,2,3", end="\r"))
    small_parts(700)
    with pytest.raises(MastheadError, match="Line 302 of"):
        in_parts(tmp_path / "a.csv")


def test_the_header_alone_can_tell_the_encoding(tmp_path, small_parts):
    data = _lines("numéro,résumé détaillé", "{},A story".format).decode().encode("cp1252")
    (tmp_path / "a.csv").write_bytes(data)
    small_parts(700)
    assert in_parts(tmp_path / "a.csv").columns == ["numéro", "résumé détaillé"]


@pytest.mark.parametrize("codec", ["gzip", "zstd"])
def test_a_compressed_file_is_measured_and_may_be_damaged(codec, tmp_path, small_parts):
    text = np.random.default_rng(0).integers(97, 101, 6_000_000, np.uint8).tobytes()
    (path := tmp_path / "a.csv.gz").write_bytes(_packed(text, codec))
    assert unpacked_size(path, "", 10**9) == pytest.approx(len(text), rel=0.25)
    path.write_bytes(path.read_bytes()[:-100])
    small_parts(10**6)
    with pytest.raises(MastheadError, match="is damaged"):
        in_parts(path)


def _packed(data, codec):
    return pa.Codec(codec, 1).compress(data, asbytes=True)


@pytest.mark.parametrize("codec", [None, "gzip", "zstd"])
def test_standard_input_is_read_in_parts_and_its_lines_are_texts(codec, small_parts, monkeypatch):
    data = b"A line with many words in it\n" * 600
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(_packed(data, codec) if codec else data)))
    small_parts()
    with open_parts("-", {}) as parts:
        assert (parts.whole, parts.rows, parts.sample.bare_texts) == (None, 600, True)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read_in_parts(tmp_path, small_parts):
    os.mkfifo(path := tmp_path / "pipe")
    threading.Thread(target=path.write_bytes, args=[CSV.encode()], daemon=True).start()
    small_parts()
    assert_frame_equal(in_parts(path), ROWS)


@pytest.mark.parametrize("group", [100, 900])
def test_parquet_keeps_its_types_and_a_huge_row_group_is_streamed(group, tmp_path, small_parts):
    table = ROWS.with_columns(
        pl.col("section").cast(pl.Categorical),
        desk=pl.lit("b", pl.Enum(["b", "a"])),
        nested=pl.struct("id", tags=pl.concat_list("section")),
        nothing=None,
        time=pl.datetime(2024, 3, 1, time_zone="Europe/Berlin"),
        noise=pl.col("id").hash().cast(pl.String).repeat_by(3).list.join("") + pl.col("id"),
    )
    table.write_parquet(path := tmp_path / "a.parquet", row_group_size=group)
    small_parts()
    assert_frame_equal(in_parts(path), table)
    with open_parts(path, {}) as parts:
        assert any(parts.spill.folder.iterdir()) == (group == 900)


def test_repeated_long_texts_make_small_parts(tmp_path, small_parts):
    pq.write_table(pa.table({"text": ["word " * 400] * 1000}), path := tmp_path / "a.parquet")
    small_parts(7000)
    with open_parts(path, {}) as parts:
        assert max(map(len, parts.each)) <= 4


def test_a_parquet_file_may_have_no_rows(tmp_path, small_parts):
    ROWS.clear().write_parquet(tmp_path / "1.parquet")
    ROWS.write_csv(tmp_path / "2.csv")
    small_parts()
    assert_frame_equal(in_parts(tmp_path), ROWS)


def test_a_column_that_few_parts_fill_gets_its_role(tmp_path, small_parts):
    rows = [{"title": "A story", "body": "Its own few words" if row == 14 else None} for row in range(2000)]
    (tmp_path / "a.jsonl").write_bytes(_jsonl(rows))
    small_parts(400)
    with open_parts(tmp_path / "a.jsonl", {}) as parts:
        assert parts.sample.frame["body"].count() == 1


def _stories(tmp_path, features=(), **columns):
    pl.DataFrame({"title": "A story of the day"} | columns).write_csv(tmp_path / "a.csv")
    with open_parts(tmp_path / "a.csv", {}) as parts:
        assert len(parts.each) > 2
        reader = story_reader(parts, {}, ["title", "time", "collected"], features=features)
        return pl.concat(parts.map(lambda part, _: reader.read(part), ""))


def test_collected_has_an_order_of_its_own(tmp_path, small_parts):
    small_parts()
    stories = _stories(tmp_path, date="2024-03-01", collected=["03/04/2024"] * 599 + ["03/25/2024"])
    assert stories["collected"][0] == datetime(2024, 3, 4)
    with pytest.raises(MastheadError, match="day or the month first"):
        _stories(tmp_path, date="2024-03-01", collected=["03/04/2024"] * 600)


def test_one_far_offset_means_that_there_is_no_one_zone(tmp_path, small_parts):
    dates = ["2024-03-01T10:00:00+01:00"] * 3000
    dates[1234] = "2024-03-01T10:00:00+09:00"
    small_parts(20_000)
    assert _stories(tmp_path, date=dates)["local_time"].dt.hour().unique().to_list() == [10]


def test_the_decimal_mark_is_decided_for_all_parts(tmp_path, small_parts):
    small_parts()
    sizes = ["250", "1,234"] * 300
    assert _stories(tmp_path, ["size"], size=[*sizes, "2,5"])["feature:size"][1] == 1.234
    assert _stories(tmp_path, ["size"], size=["250", *["1,234"] * 600])["feature:size"][-1] == 1234
    with pytest.raises(MastheadError, match=r"row 601: '2,5' does not fit the decimal point"):
        _stories(tmp_path, ["size"], size=["1.5"] * 300 + ["7"] * 300 + ["2,5"])
