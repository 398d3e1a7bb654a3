"""A sheet of an Excel workbook."""

from datetime import time

import fastexcel
import polars as pl

from masthead import notes
from masthead.archive.formats.grid import to_table
from masthead.archive.formats.header import SAMPLE_ROWS, find_header, tell_captions
from masthead.archive.formats.values import EXACT_IN_FLOAT
from masthead.errors import MastheadError, unknown_name

_COVER_SHARE = 0.25  # of the largest sheet's cells


def read_xlsx(data: bytes, name: str, sheet: str | None) -> pl.DataFrame:
    try:
        book = fastexcel.read_excel(data)
        sheet, texts = _choose(book, name, sheet)
        rows = texts.head(SAMPLE_ROWS).rows()
        index = find_header(rows)
        # Read as text, no cell is lost. Read again below the header, numbers and dates keep their types.
        typed = book.load_sheet(
            sheet, header_row=None, skip_rows=index + 1, schema_sample_rows=None
        ).to_polars()
    except fastexcel.FastExcelError as error:
        raise MastheadError(f"Cannot read {name} as a workbook: {str(error).splitlines()[0]}.") from None
    tell_captions(rows[:index], name)
    cells = texts.slice(index + 1)
    table = to_table(rows[index], pl.DataFrame(list(map(_typed_if_whole, cells, typed))), name)
    return pl.DataFrame([_narrowed(column, name) for column in table])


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


def _narrowed(column: pl.Series, name: str) -> pl.Series:
    """Excel has one type for all numbers and one for all dates."""
    if column.dtype == pl.Datetime and (column.dt.time() == time()).all():
        return column.dt.date()
    if column.dtype != pl.Float64 or not (column == column.round()).all():
        return column
    if (column.abs() > EXACT_IN_FLOAT).any():
        raise MastheadError(
            f"The column {column.name!r} of {name} has numbers of 16 digits or more, which a workbook "
            "rounds. Store them as text, or use the CSV or JSON that they came from."
        )
    return column.cast(pl.Int64)
