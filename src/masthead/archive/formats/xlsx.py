"""A sheet of an Excel workbook."""

from collections.abc import Callable
from datetime import date, time
from functools import partial

import fastexcel
import polars as pl

from masthead import notes
from masthead.archive.formats.grid import split_header, to_table
from masthead.archive.formats.header import SAMPLE_ROWS, find_header, tell_captions
from masthead.archive.formats.values import EXACT_IN_FLOAT
from masthead.errors import MastheadError, unknown_name

_COVER_SHARE = 0.25  # of the largest sheet's cells
_FIRST_DAY = date(1900, 1, 1)  # a bare clock falls before it


def read_xlsx(data: bytes, name: str, sheet: str | None) -> pl.DataFrame:
    try:
        book = fastexcel.read_excel(data)
        sheet, texts = _choose(book, name, sheet)
        rows = texts.head(SAMPLE_ROWS).rows()
        index = find_header(rows)
        header, above = split_header(rows[index:], name)
        # Read as text, no cell is lost. Read again below the header, numbers and dates keep their types.
        load = partial(book.load_sheet, sheet, header_row=None, skip_rows=index + above)
        cells = texts.slice(index + above)
        columns = list(map(_typed_if_whole, cells, load(schema_sample_rows=None).to_polars()))
        for place, column in enumerate(columns):
            if _has_rounded_ids(column, partial(load, use_columns=[place])):
                raise MastheadError(
                    f"The column {header[place] or place + 1!r} of {name} has numbers of 16 digits or more, "
                    "which a workbook rounds. Store them as text, or use the CSV or JSON that they came from."
                )
    except fastexcel.FastExcelError as error:
        raise MastheadError(
            f"Cannot read {name} as a workbook: {str(error).splitlines()[0]}. "
            "If it is a zip of tables, unpack it first. If it has a password, save it without one."
        ) from None
    tell_captions(rows[:index], name)
    return pl.DataFrame(list(map(_narrowed, to_table(header, pl.DataFrame(columns), name))))


def _choose(book: fastexcel.ExcelReader, name: str, wanted: str | None) -> tuple[str, pl.DataFrame]:
    """The sheet asked for, by name or number, or else the first visible one that is more than a cover."""
    names = book.sheet_names
    if wanted is not None:
        known = {str(number): sheet for number, sheet in enumerate(names, 1)}
        known |= {sheet.casefold(): sheet for sheet in names}
        if wanted.casefold() not in known:
            raise unknown_name("sheet", wanted, names, where=name)
        names = [known[wanted.casefold()]]
    sheets = [book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string") for sheet in names]
    sizes = {sheet: sheet.height * sheet.width for sheet in sheets if wanted or sheet.visible == "visible"}
    if not any(sizes.values()):
        raise MastheadError(f"The sheet {wanted!r} of {name} is empty." if wanted else f"{name} is empty.")
    chosen = next(sheet for sheet, size in sizes.items() if size >= _COVER_SHARE * max(sizes.values()))
    if others := [repr(sheet.name) for sheet, size in sizes.items() if size and sheet is not chosen]:
        notes.warn(f"Reading the sheet {chosen.name!r} of {name}, not {', '.join(others)}. --sheet chooses.")
    return chosen.name, chosen.to_polars()


def _typed_if_whole(texts: pl.Series, typed: pl.Series) -> pl.Series:
    """fastexcel empties cells such as `NA` among numbers. Such a column stays text."""
    texts = texts.replace("", None)
    is_whole = typed.dtype not in (pl.String, pl.Null) and typed.null_count() == texts.null_count()
    return typed if is_whole else texts


def _has_rounded_ids(column: pl.Series, load: Callable[..., fastexcel.ExcelSheet]) -> bool:
    if column.dtype == pl.String and (long := column.str.contains(r"^-?[0-9]{16,}$")).any():
        # Read as truth values, numbers give one and texts do not.
        is_number = load(dtypes="boolean").to_polars().to_series().is_not_null()
        column = column.filter(long & is_number).cast(pl.Float64)
    if column.dtype != pl.Float64:
        return False
    numbers = column.fill_nan(None)
    return (numbers % 1 == 0).all() and (numbers.abs() > EXACT_IN_FLOAT).any()


def _narrowed(column: pl.Series) -> pl.Series:
    """Excel has one type for all numbers, and one for all dates and clocks."""
    if column.dtype == pl.Datetime and (column.dt.date() < _FIRST_DAY).all():
        return column.dt.time()
    if column.dtype == pl.Datetime and (column.dt.time() == time()).all():
        return column.dt.date()
    if column.dtype != pl.Float64:
        return column
    column = column.fill_nan(None)
    return column.cast(pl.Int64) if (column % 1 == 0).all() else column
