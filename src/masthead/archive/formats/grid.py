"""From a spreadsheet's grid of cells to a table."""

import re
from collections.abc import Sequence

import polars as pl

from masthead import notes
from masthead.archive.formats.first_rows import is_row_of_units, lacks_header
from masthead.archive.formats.header import Row, is_blank, unique_names

_TOTAL = re.compile(
    r"\s*(?:(?:grand )?totals?|sum|summe|gesamt|skupaj|итого|[合总總][计計]|합계)[\s:：]*", re.I
)
_LETTER = re.compile(r"[^\W\d]")


def split_header(rows: Sequence[Row], name: str) -> tuple[Row, int]:
    """From a grid's first rows below its captions: the names, and how many of the rows are not data."""
    if len(rows[0]) > 1 and lacks_header(rows):
        notes.warn(f"{name} has no header, so its columns are called column_1, column_2 and so on.")
        return [None] * len(rows[0]), 0
    if is_row_of_units(rows[1:]):
        notes.tell(f"Skipped the row of units under the header of {name}.")
        return rows[0], 2
    return rows[0], 1


def to_table(
    header: Row, cells: pl.DataFrame, name: str, *, is_first: bool = True, is_last: bool = True
) -> pl.DataFrame:
    """Name the columns, and leave out what is not data: empty rows, nameless empty columns and totals."""
    named = [
        (label and label.strip(), column)
        for label, column in zip(header, cells, strict=True)
        if not is_blank(label) or column.null_count() < len(column)
    ]
    names = unique_names(label for label, _ in named)
    table = pl.DataFrame({unique: column for unique, (_, column) in zip(names, named, strict=True)})
    # With one column, an empty row is a row whose text is missing.
    if table.width < 2:
        return table
    table = _without_empty_rows(table, name)
    return _without_total(table, name) if is_last and table.height > is_first else table


def _without_empty_rows(table: pl.DataFrame, name: str) -> pl.DataFrame:
    first, *others = table
    if not all(column.has_nulls() for column in others):
        return table
    # A line of spaces puts them in the first cell.
    has_first = first.cast(pl.String).str.contains(r"\S")
    kept = table.filter(pl.any_horizontal(has_first, *(column.is_not_null() for column in others)))
    if kept.height < table.height:
        skipped = table.height - kept.height
        notes.tally(
            f"empty {name}", skipped, lambda rows: f"Skipped {notes.counted(rows, 'empty row')} in {name}."
        )
    return kept


def _without_total(table: pl.DataFrame, name: str) -> pl.DataFrame:
    """A last row of sums is no story, and would count as the busiest one."""
    if table.width < 3:
        return table
    cells = [str(cell) for cell in table.row(-1) if cell is not None]
    words = [cell for cell in cells if _LETTER.search(cell)]
    if len(words) != 1 or not 1 < len(cells) < table.width or not _TOTAL.fullmatch(cells[0]):
        return table
    notes.tell(f"Skipped the row of totals at the end of {name}.")
    return table.head(-1)
