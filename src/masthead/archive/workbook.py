"""Writing xlsx: no formulas, no links, and nothing cut or rounded."""

import io
import math
from collections.abc import Callable
from datetime import date
from functools import partial
from typing import Any, BinaryIO

import polars as pl
from xlsxwriter import Workbook
from xlsxwriter.exceptions import XlsxFileError

from masthead.archive.flat import flat_column
from masthead.archive.spill import spill_on_disk
from masthead.errors import MastheadError

MOST_ROWS = 1_048_575  # below the header
_MOST_COLUMNS = 16_384
_MOST_CHARACTERS = 32_767
_MOST_DIGITS = 15
_FIRST_DAY = date(1900, 3, 1)  # spreadsheets disagree about the days before it
_PLAIN_NUMBER = r"^(?:0|-?[1-9][0-9]*|-?(?:0|[1-9][0-9]*)\.[0-9]*[1-9])$"
_OTHER_FORMATS = "Write .csv, .jsonl or .parquet instead."


class _Exact(float):
    """XlsxWriter formats a number with 16 digits, and a float can need 17."""

    def __format__(self, spec: str) -> str:
        return repr(self).removesuffix(".0").upper()


def write_workbook(frame: pl.DataFrame, stream: BinaryIO) -> None:
    """Write the table as the one sheet of a workbook."""
    if frame.height > MOST_ROWS or frame.width > _MOST_COLUMNS:
        raise MastheadError(
            f"An xlsx sheet holds {MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns, "
            f"and this table has {frame.height:,} and {frame.width:,}. {_OTHER_FORMATS}"
        )
    cells = pl.DataFrame({column.name: _storable(column) for column in frame})
    packed = io.BytesIO()  # after an error, its zip file would still write to a stream that is closed
    try:
        with (
            spill_on_disk(None) as spill,  # XlsxWriter leaves its own temporary files after an error
            Workbook(packed, {"constant_memory": True, "use_zip64": True, "tmpdir": spill.folder}) as book,
        ):
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            writers = [_cell_writer(book, sheet, dtype) for dtype in cells.dtypes]
            for at, column in enumerate(cells):
                sheet.set_column(at, at, 12 if column.dtype.is_numeric() else 24)
                _write_text(sheet, 0, at, column.name)
            for row, values in enumerate(cells.iter_rows(), start=1):
                for at, value in enumerate(values):
                    if value is not None:
                        writers[at](row, at, value)
    except XlsxFileError as error:
        raise OSError(str(error)) from error
    stream.write(packed.getbuffer())


def _storable(column: pl.Series) -> pl.Series:
    """The column as numbers, dates or truth values where a sheet keeps those exactly, else as text."""
    if column.dtype == pl.Boolean or _fits_calendar(column):
        return column
    texts = flat_column(column).cast(pl.String)
    if column.dtype.is_float() or _fits_digits(texts, typed=column.dtype.is_numeric()):
        return texts.cast(pl.Float64)  # by way of text, so that a Float32's 0.1 stays 0.1
    for row in (texts.str.len_bytes() > _MOST_CHARACTERS).arg_true():
        length = len(texts[row].encode("utf-16-le")) // 2  # Excel counts an emoji as two
        if length > _MOST_CHARACTERS:
            raise MastheadError(
                f"Row {row + 1:,} of column {column.name!r} has {length:,} characters, "
                f"and an xlsx cell holds {_MOST_CHARACTERS:,}. {_OTHER_FORMATS}"
            )
    return texts


def _fits_digits(texts: pl.Series, *, typed: bool) -> bool:
    if not (typed or texts.str.contains(_PLAIN_NUMBER).all()):
        return False
    digits = texts.str.strip_chars_start("-0.").str.count_matches("[0-9]")
    return bool(((digits <= _MOST_DIGITS) & (texts.str.len_bytes() < 2 * _MOST_DIGITS)).all())


def _fits_calendar(column: pl.Series) -> bool:
    """A sheet has no time zones, and keeps milliseconds."""
    match column.dtype:
        case pl.Date() | pl.Datetime(time_zone=None):
            if not column.cast(pl.Date).is_between(_FIRST_DAY, date.max).all():
                return False
            return column.dtype == pl.Date or bool((column.dt.nanosecond() % 1_000_000 == 0).all())
    return False


def _cell_writer(book: Any, sheet: Any, dtype: pl.DataType) -> Callable[[int, int, Any], object]:
    if dtype.is_temporal():
        shown = book.add_format({"num_format": "yyyy-mm-dd" if dtype == pl.Date else "yyyy-mm-dd hh:mm:ss"})
        return partial(sheet.write_datetime, cell_format=shown)
    if dtype == pl.Boolean:
        return partial(sheet.write_boolean)
    return partial(_write_number if dtype.is_float() else _write_text, sheet)


def _write_number(sheet: Any, row: int, at: int, number: float) -> None:
    if math.isfinite(number):
        sheet.write_number(row, at, _Exact(number))
    else:
        sheet.write_string(row, at, "NaN" if math.isnan(number) else str(number))


def _write_text(sheet: Any, row: int, at: int, text: str) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy such a text into the file as XML; in pieces, it is escaped.
        sheet.write_rich_string(row, at, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, at, text)
