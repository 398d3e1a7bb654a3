"""What the parsers of cells share: samples, and the spellings of a missing value."""

import polars as pl

SHEET_ERRORS = ("#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")
_MISSING = ["", "-", "--", "–", "—", "?", ".", "na", "n/a", "n.a.", "<na>", "nan", "nat"]
_MISSING += ["null", "(null)", "none", "nil", "\\n", "missing", "unknown", *map(str.lower, SHEET_ERRORS)]


def spread_sample(column: pl.Series, size: int) -> pl.Series:
    """Up to `size` of the cells that are not null or empty, spread evenly over the column."""
    filled = column.str.len_bytes() > 0 if column.dtype == pl.String else column.is_not_null()
    rows = filled.arg_true()
    if len(rows) > size:
        rows = rows.gather(pl.int_range(size, eager=True) * len(rows) // size)
    return column.gather(rows)


def is_missing(texts: pl.Series) -> pl.Series:
    """Which texts are null, blank or a usual word for no value."""
    return texts.str.strip_chars().str.to_lowercase().is_in(_MISSING).fill_null(True)


def is_missing_word(text: str) -> bool:
    """`is_missing` for one text."""
    return text.strip().lower() in _MISSING


def is_textual(column: pl.Series) -> bool:
    """Whether the cells are single texts."""
    return column.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null)
