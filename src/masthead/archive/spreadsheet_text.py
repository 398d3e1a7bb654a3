"""The reversible apostrophe that stops a spreadsheet from running a text as a formula."""

import polars as pl

# Both patterns look past leading apostrophes, so a text that already looks guarded gets one more,
# and taking one off always gives the original back.
_RUNS = r"^'*(?:[\t\r]|\s*[=+\-@＝＋－＠])"
_HARMLESS = r"^'* *(?:[+-][.,]?[0-9][0-9.,]*(?:[eE][+-]?[0-9]+)?%?|[+-]) *$"


def guard(frame: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before each header and String cell that a spreadsheet would run."""
    return _each_text(frame, adding=True)


def unguard(frame: pl.DataFrame) -> pl.DataFrame:
    """Take off the apostrophes that `guard` adds, and no others."""
    return _each_text(frame, adding=False)


def _each_text(frame: pl.DataFrame, *, adding: bool) -> pl.DataFrame:
    names = _changed(pl.Series(frame.columns, dtype=pl.String), adding)
    columns = [_changed(column, adding) if column.dtype == pl.String else column for column in frame]
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def _changed(texts: pl.Series, adding: bool) -> pl.Series:
    rows = (texts.str.contains(_RUNS) if adding else texts.str.starts_with("'")).arg_true()
    if rows.is_empty():
        return texts
    suspects = texts.gather(rows)
    runs = suspects.str.contains(_RUNS) & ~suspects.str.contains(_HARMLESS)
    found = suspects.filter(runs)
    return texts.clone().scatter(rows.filter(runs), "'" + found if adding else found.str.slice(1))
