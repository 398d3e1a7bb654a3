import csv
import io
import json
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import openpyxl
import polars as pl
import pytest

from masthead.archive.writing import write_csv, write_table
from masthead.errors import MastheadError

RICH = pl.DataFrame(
    {
        "tags": [["a,b", "体育"], None],
        "figure": [{"bytes": b"\xff", "days": [date(2024, 3, 4)]}, None],
        "pair": pl.Series([[1, 2], None], dtype=pl.Array(pl.Int64, 2)),
        "wait": [timedelta(minutes=90), None],
        "clock": [time(9, 30), None],
        "at": [datetime(2024, 3, 4, 9, tzinfo=UTC), None],
        "kind": pl.Series(["=x", None], dtype=pl.Categorical),
    }
)
RICH_AS_TEXT = [
    '["a,b","体育"]',
    '{"bytes":"ff","days":["2024-03-04"]}',
    "[1,2]",
    "PT1H30M",
    "09:30:00",
    "2024-03-04T09:00:00+00:00",
]


def sheet_of(frame, tmp_path):
    write_table(frame, tmp_path / "out.xlsx")
    return openpyxl.load_workbook(tmp_path / "out.xlsx").active


@pytest.mark.parametrize(("name", "separator"), [("out.csv", ","), ("OUT.TSV", "\t")])
def test_flat_files_spell_every_type_readably(tmp_path, name, separator):
    write_table(RICH, tmp_path / name)
    rows = csv.reader(io.StringIO((tmp_path / name).read_text("utf-8")), delimiter=separator)
    assert list(rows) == [RICH.columns, [*RICH_AS_TEXT, "'=x"], [""] * 7]


def test_json_lines_and_parquet_keep_structure_and_add_no_apostrophe(tmp_path):
    write_table(RICH, tmp_path / "out.jsonl")
    first, second = map(json.loads, (tmp_path / "out.jsonl").read_text("utf-8").splitlines())
    assert (first["tags"], first["figure"]["bytes"], first["kind"]) == (["a,b", "体育"], "ff", "=x")
    assert second == dict.fromkeys(RICH.columns)
    write_table(RICH, tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").equals(RICH)


def test_a_lone_null_is_not_a_blank_line():
    stream = io.BytesIO()
    write_csv(pl.DataFrame({"a": ["x\ny", None, "-5"]}), stream)
    assert stream.getvalue() == b'a\n"x\ny"\n""\n-5\n'


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet", "xlsx"])
def test_a_table_without_rows_is_written(tmp_path, suffix):
    write_table(RICH.clear(), tmp_path / f"out.{suffix}")
    assert [path.name for path in tmp_path.iterdir()] == [f"out.{suffix}"]


def test_an_unknown_extension_lists_the_known_ones(tmp_path):
    with pytest.raises(MastheadError, match=r"\.csv, \.tsv, \.jsonl, \.parquet, \.xlsx"):
        write_table(RICH, tmp_path / "out.xls")


def test_xlsx_texts_stay_texts(tmp_path):
    texts = ["=1+1", "{=A1}", "https://example.org/a", "<r>a & b</r>", " padded ", "a\nb"]
    cells = sheet_of(pl.DataFrame({"=name": texts}), tmp_path)["A"]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [
        (text, "s", None) for text in ["=name", *texts]
    ]


def test_xlsx_spells_what_it_has_no_type_for(tmp_path):
    assert [cell.value for cell in sheet_of(RICH, tmp_path)[2]] == [*RICH_AS_TEXT, "=x"]


@pytest.mark.parametrize(
    ("column", "kept"),
    [
        (["12", None, "-0.25"], [12, None, -0.25]),
        (["12", "00123"], ["12", "00123"]),
        (["1.50"], ["1.50"]),
        (["1234567890123456"], ["1234567890123456"]),
        ([999_999_999_999_999], [999_999_999_999_999]),
        ([1, 2**62 + 1], ["1", "4611686018427387905"]),
        ([0.1 + 0.2, 1e-300, float("nan"), float("-inf")], [0.30000000000000004, 1e-300, "NaN", "-inf"]),
        (pl.Series([0.1], dtype=pl.Float32), [0.1]),
        ([Decimal("1.50")], [1.5]),
        ([Decimal("0.12345678901234567")], ["0.12345678901234567"]),
        ([True], [True]),
        ([date(2024, 3, 4)], [datetime(2024, 3, 4)]),
        ([datetime(2024, 3, 4, 9, 30, 1)], [datetime(2024, 3, 4, 9, 30, 1)]),
        ([datetime(2024, 3, 4, 9, 30, 1, 123456)], ["2024-03-04T09:30:01.123456"]),
        ([date(1851, 9, 18)], ["1851-09-18"]),
    ],
)
def test_xlsx_keeps_types_where_that_loses_nothing(tmp_path, column, kept):
    assert [cell.value for cell in sheet_of(pl.DataFrame({"a": column}), tmp_path)["A"][1:]] == kept


@pytest.mark.parametrize(
    ("column", "fault"),
    [
        (["新" * 32_767, "x" * 32_768], "Row 2 of column 'a' has 32,768"),
        (["😀" * 20_000], "40,000 characters"),
        (pl.int_range(2**20, eager=True), "1,048,576"),
    ],
)
def test_xlsx_refuses_what_it_would_cut(tmp_path, column, fault):
    with pytest.raises(MastheadError, match=fault):
        write_table(pl.DataFrame({"a": column}), tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())
