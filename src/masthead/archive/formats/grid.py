"""From a spreadsheet's grid of cells to a table."""

import polars as pl

from masthead import notes
from masthead.archive.formats.header import Row, is_blank, unique_names


def to_table(header: Row, cells: pl.DataFrame, name: str) -> pl.DataFrame:
    """Name the columns, and leave out padding: empty rows, and empty columns that have no name."""
    named = [
        (label and label.strip(), column)
        for label, column in zip(header, cells, strict=True)
        if not is_blank(label) or column.null_count() < len(column)
    ]
    names = unique_names(label for label, _ in named)
    table = pl.DataFrame({unique: column for unique, (_, column) in zip(names, named, strict=True)})
    # With one column, an empty row is a row whose text is missing.
    if table.width < 2 or not all(column.has_nulls() for column in table[:, 1:]):
        return table
    kept = table.filter(
        pl.any_horizontal(
            pl.nth(1, *range(2, table.width)).is_not_null(), pl.first().cast(pl.String).str.contains(r"\S")
        )
    )
    if kept.height < table.height:
        notes.tell(f"Skipped {notes.counted(table.height - kept.height, 'empty row')} in {name}.")
    return kept
