"""Numbers as people write them: `1,234.5`, `1.234,5`, `1 234`."""

from collections.abc import Iterable

import polars as pl

from masthead import notes
from masthead.archive.cells import is_missing, is_textual, spread_sample
from masthead.errors import MastheadError

_SPACERS = " '’\u00a0\u202f\u2009"


def parse_numbers(column: pl.Series, mark: str | None = None, first_row: int = 0) -> pl.Series:
    """The column as Float64, with missing cells null. The decimal mark is decided once for all cells.

    For a part of a longer column, `mark` is what `decimal_mark` decided, and `first_row` is its place.
    """
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        numbers = column.cast(pl.Float64).fill_nan(None)
        _refuse(column, numbers.is_infinite(), "is not a finite number", first_row)
        return numbers
    if not is_textual(column):
        raise MastheadError(f"Column {column.name!r} holds {column.dtype} values, not numbers.")
    texts = column.cast(pl.String)
    whole = texts.cast(pl.Int64, strict=False)
    if whole.null_count() == texts.null_count():
        return whole.cast(pl.Float64)

    readings = _readings(column, first_row)
    mark = mark or decimal_mark(column.name, [_evidence(column, *readings, first_row)])
    numbers, others = readings if mark == "point" else readings[::-1]
    fault = f"does not fit the decimal {mark} of other rows. Write them all one way"
    _refuse(column, numbers.is_null() & others.is_not_null(), fault, first_row)
    return numbers


def mark_evidence(column: pl.Series, first_row: int) -> pl.DataFrame:
    """One row, with what a part of a textual column says about its decimal mark."""
    return _evidence(column, *_readings(column, first_row), first_row)


def decimal_mark(name: str, evidence: Iterable[pl.DataFrame]) -> str:
    """`point` or `comma`. Where all marks are like that of `1.234`, the unmarked numbers' size decides."""
    parts = pl.concat(evidence)
    points, commas = parts["points"].sum(), parts["commas"].sum()
    doubts = parts.drop_nulls("doubt")
    if points or commas or doubts.is_empty():
        return "point" if points >= commas else "comma"
    doubt = doubts.row(0, named=True)
    larger = next((mark for mark in ("point", "comma") if parts[f"{mark} is larger"].all()), None)
    # Whole numbers that climb into the hundreds and stop there go on as the marked ones.
    if larger and parts.select(pl.col("unmarked").max().is_between(100, 1000, "left")).item():
        notes.warn(f"In column {name!r}, values like {doubt['doubt']!r} are read as {doubt[larger]:.0f}.")
        return larger
    raise MastheadError(
        f"Column {name!r}, row {doubt['row'] + 1:,}: {doubt['doubt'][:60]!r} could have a decimal mark or a "
        "thousands separator, and no other row settles which. "
        "Save the column without thousands separators, or with a fourth decimal."
    )


def holds_numbers(column: pl.Series) -> bool:
    """Whether the column has numbers and, missing cells aside, nothing else, under either decimal mark."""
    if not is_textual(column):
        return column.dtype.is_numeric() and bool(column.cast(pl.Float64).is_not_nan().any())
    texts = column.cast(pl.String)
    # The sample turns a column of words away without reading it all.
    if not _all_numbers(_tidied(spread_sample(texts, 20).str.head(100))):
        return False
    others = _tidied(texts.filter(texts.cast(pl.Int64, strict=False).is_null()))
    return _all_numbers(others) and others.null_count() < len(texts)


def _all_numbers(texts: pl.Series) -> bool:
    texts = texts.drop_nulls()
    return bool((_read(texts, ".", ",").is_not_null() | _read(texts, ",", ".").is_not_null()).all())


def _tidied(texts: pl.Series) -> pl.Series:
    plain = texts.str.normalize("NFKC").str.strip_chars().str.replace("−", "-", literal=True)
    return plain.set(is_missing(plain), None)


def _read(texts: pl.Series, decimal: str, thousands: str) -> pl.Series:
    """Each text's value under one convention, or null where it breaks that convention."""
    gap = f"[{thousands}{_SPACERS}]"
    # Groups of three, or of two before the last as in India.
    grouped = f"[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+|[1-9][0-9]?(?:{gap}[0-9]{{2}})+{gap}[0-9]{{3}}"
    form = f"^[+-]?(?:(?:[0-9]+|{grouped})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?$"
    bare = texts.str.replace_all(gap, "").str.replace(decimal, ".", literal=True)
    numbers = bare.cast(pl.Float64, strict=False)
    return numbers.set(~(texts.str.contains(form) & numbers.is_finite()).fill_null(False), None)


def _readings(column: pl.Series, first_row: int) -> tuple[pl.Series, pl.Series]:
    """The cells' values with a decimal point, and with a decimal comma."""
    texts = _tidied(column.cast(pl.String))
    point, comma = _read(texts, ".", ","), _read(texts, ",", ".")
    unread = texts.is_not_null() & point.is_null() & comma.is_null()
    _refuse(column, unread, "is not a number. Correct it, or leave the cell empty", first_row)
    return point, comma


def _evidence(column: pl.Series, points: pl.Series, commas: pl.Series, first_row: int) -> pl.DataFrame:
    cells = pl.DataFrame({"doubt": column.cast(pl.String), "point": points, "comma": commas})
    point, comma = pl.col("point"), pl.col("comma")
    return cells.with_row_index("row", first_row).select(
        pl.all().filter(point != comma).first(),
        (point.abs() >= comma.abs()).all().alias("point is larger"),
        (comma.abs() >= point.abs()).all().alias("comma is larger"),
        points=(point.is_not_null() & comma.is_null()).sum(),
        commas=(comma.is_not_null() & point.is_null()).sum(),
        unmarked=point.filter(point == comma).abs().max(),
    )


def _refuse(column: pl.Series, faulty: pl.Series, fault: str, first_row: int) -> None:
    if faulty.any():
        row = faulty.arg_true()[0]
        cell = str(column[row])[:60]
        raise MastheadError(f"Column {column.name!r}, row {first_row + row + 1:,}: {cell!r} {fault}.")
