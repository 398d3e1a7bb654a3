import gzip
import io
import random
import subprocess
import sys
from datetime import datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from masthead.archive.reading import read_archive
from masthead.errors import MastheadError


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "part10.JSONL.GZ").write_bytes(gzip.compress(b'{"title": "c", "n": 3, "tags": ["x"]}'))
    (tmp_path / "part2.csv").write_text("Title,n,tags\nb,02,y\n")
    (tmp_path / "part1.csv").write_text("title\na\n")
    for other in ("README.md", ".part0.csv", "~$part1.xlsx"):
        (tmp_path / other).write_text("not an archive")
    return tmp_path


@pytest.mark.parametrize("pattern", ["", "part*"])
def test_a_folder_or_glob_is_united_in_numbered_order(folder, pattern):
    archive = read_archive(str(folder / pattern))
    assert archive.frame.rows() == [("a", None, None), ("b", "02", ["y"]), ("c", "3", ["x"])]
    assert [path.name for path in archive.paths] == ["part1.csv", "part2.csv", "part10.JSONL.GZ"]


def test_a_list_of_paths_is_files_and_a_list_of_strings_is_texts(folder):
    paths = [folder / "part2.csv", folder / "part1.csv"]
    assert read_archive(paths).frame["Title"].to_list() == ["b", "a"]
    assert read_archive([str(paths[0])]).frame.to_dicts() == [{"text": str(paths[0])}]


def test_a_file_whose_name_looks_like_a_glob_is_that_file(tmp_path):
    (tmp_path / "news[1].csv").write_text("title\nbrackets\n")
    (tmp_path / "news1.csv").write_text("title\nother\n")
    assert read_archive(str(tmp_path / "news[1].csv")).frame.item() == "brackets"


@pytest.mark.parametrize(
    "data", [b"a,b\nx,y\n", b"a\tb\nx\ty", b'[{"a":"x","b":"y"}]', b'{"a":"x","b":"y"}\n']
)
def test_standard_input_may_hold_any_text_format(monkeypatch, data):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    archive = read_archive("-")
    assert (archive.frame.to_dicts(), archive.name) == ([{"a": "x", "b": "y"}], "standard input")


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.xlsx", "a.parquet", "a.db", "a.csv.gz"])
@pytest.mark.parametrize(
    "start",
    [
        b"",
        b"\x89PNG\r\n\x1a\n\0\0",
        b"PK\x03\x04",
        b"PAR1\x15",
        b"SQLite format 3\0",
        b"\x1f\x8b",
        b"(\xb5/\xfd",
    ],
)
def test_a_binary_or_damaged_file_is_refused_by_name(tmp_path, name, start):
    (tmp_path / name).write_bytes(start + random.Random(0).randbytes(2000))
    with pytest.raises(MastheadError, match=name):
        read_archive(tmp_path / name)


@pytest.mark.parametrize("content", [b"", b" \n\n", b"\xef\xbb\xbf", b",,\n,,\n", b"sep=;\n"])
def test_an_empty_file_is_refused(tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(MastheadError, match="is empty"):
        read_archive(tmp_path / "a.csv")


@pytest.mark.parametrize("name", ["missing.csv", "*.csv", "", "x" * 5000], ids=len)
def test_a_missing_file_or_empty_folder_is_refused(tmp_path, name):
    with pytest.raises(MastheadError, match=r"no |Cannot read"):
        read_archive(tmp_path / name)


@pytest.mark.parametrize(
    "source",
    [
        ["a", None, "b"],
        ("a", float("nan"), "b"),
        iter(["a", pd.NA, "b"]),
        np.array(["a", np.nan, "b"], dtype=object),
        np.array([["a"], [None], ["b"]]),
        [{"text": "a"}, {}, {"text": "b"}],
        {"text": ["a", None, "b"]},
        pl.Series(["a", None, "b"]),
        pl.LazyFrame({"text": ["a", None, "b"]}),
        pd.Series(["a", None, "b"]),
        pd.Series(["a", None, "b"], dtype="category"),
        pa.table({"text": ["a", None, "b"]}),
        pa.array(["a", None, "b"]),
        pa.chunked_array([["a"], [None, "b"]]),
    ],
    ids=lambda source: type(source).__name__,
)
def test_each_python_container_keeps_its_missing_rows(source):
    assert read_archive(source).frame.to_dict(as_series=False) == {"text": ["a", None, "b"]}


@pytest.mark.parametrize("texts", [[], [None], np.array(["a", "猫"])])
def test_texts_are_strings_even_when_there_are_none(texts):
    frame = read_archive(texts).frame
    assert (frame["text"].dtype, frame["text"].to_list()) == (pl.String, list(texts))


@pytest.mark.parametrize(
    "source", [None, 3, b"a", {"a"}, [["a", "b"]], [{"a": 1}, "b"], {"a": [1], "b": [1, 2]}]
)
def test_what_is_not_a_table_is_refused(source):
    with pytest.raises(MastheadError):
        read_archive(source)


def test_times_keep_their_own_offsets():
    noon = datetime(2024, 4, 3, 12, tzinfo=timezone(timedelta(hours=8)))
    assert read_archive([{"time": noon}]).frame.item() == "2024-04-03 12:00:00+08:00"


def test_a_pandas_table_is_unchanged_and_comes_back_with_its_index_and_types():
    table = pd.DataFrame([["a", 1, "x", 1], [None, "b", "y", 2]], columns=["t", "t", 0, "n"], index=[7, 7])
    table = table.astype({0: "category", "n": "Int8"})
    before = table.copy(deep=True)
    archive = read_archive(table)
    result = archive.with_added(pl.DataFrame({"predicted": ["p", "q"]}))
    assert archive.frame.to_dicts() == [
        {"t": "a", "t_2": "1", "0": "x", "n": 1},
        {"t": None, "t_2": "b", "0": "y", "n": 2},
    ]
    pd.testing.assert_frame_equal(table, before)
    pd.testing.assert_frame_equal(result.iloc[:, :4], before)
    assert result["predicted"].tolist() == ["p", "q"]
    assert isinstance(archive.like_input(pl.DataFrame({"a": [1]})), pd.DataFrame)


def test_a_polars_table_is_unchanged_by_added_columns():
    table = pl.DataFrame({"title": ["a"]})
    assert read_archive(table).with_added(pl.DataFrame({"n": [1]})).rows() == [("a", 1)]
    assert table.columns == ["title"]


def test_a_column_is_found_in_any_case_or_else_the_nearest_is_named():
    archive = read_archive({"Section ": ["a"], "title": ["b"], "Title": ["c"]})
    assert (archive.column("section"), archive.column("Title")) == ("Section ", "Title")
    with pytest.raises(MastheadError, match=r"Did you mean 'Section '\? There are: 'Section ', "):
        archive.column("secton")
    with pytest.raises(MastheadError, match="no column 'TITLE'"):
        archive.column("TITLE")


def test_a_clean_csv_loads_no_library_that_it_does_not_need(tmp_path):
    (tmp_path / "a.csv").write_text('title,n\n"a, b",1\n')
    script = (
        "import sys; from masthead.archive.reading import read_archive; read_archive(sys.argv[1]); "
        "print(sys.modules.keys() & {'pyarrow', 'pandas', 'chardet', 'fastexcel'})"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.csv"]).strip() == b"set()"


def test_a_pandas_index_is_read_if_it_has_a_name_or_holds_times():
    days = pd.to_datetime(["2024-03-02", "2024-03-01"])
    table = pd.DataFrame({"text": ["a", "b"], "user": ["ann", "bo"], "id": [7, 8]})
    assert read_archive(table.set_index(["user", "id"])).frame.rows() == [("a", "ann", 7), ("b", "bo", 8)]
    assert read_archive(table.set_index(days)).frame["time"].dt.day().to_list() == [2, 1]
    assert read_archive(table[["text"]].set_index("text")).frame.rows() == [("a",), ("b",)]
    for same in (table.set_index("id", drop=False), table.set_axis([5, 3])):
        assert read_archive(same).frame.columns == ["text", "user", "id"]
