"""Numbers as people write them: `1,234.5`, `1.234,5`, `1 234`."""

import polars as pl

from masthead import notes
from masthead.archive.cells import is_missing, is_textual, spread_sample
from masthead.errors import MastheadError

_SPACERS = " '’\u00a0\u202f\u2009"


def parse_numbers(column: pl.Series) -> pl.Series:
    """The column as Float64, with missing cells null. The decimal mark is decided once for all cells."""
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        numbers = column.cast(pl.Float64).fill_nan(None)
        _refuse(column, numbers.is_infinite(), "is not a finite number")
        return numbers
    if not is_textual(column):
        raise MastheadError(f"Column {column.name!r} holds {column.dtype} values, not numbers.")
    texts = column.cast(pl.String)
    whole = texts.cast(pl.Int64, strict=False)
    if whole.null_count() == texts.null_count():
        return whole.cast(pl.Float64)

    texts = _tidied(texts)
    point, comma = _read(texts, ".", ","), _read(texts, ",", ".")
    unread = texts.is_not_null() & point.is_null() & comma.is_null()
    _refuse(column, unread, "is not a number. Correct it, or leave the cell empty")
    only_point, only_comma = point.is_not_null() & comma.is_null(), comma.is_not_null() & point.is_null()
    if only_point.any() or only_comma.any():
        numbers, misfits, mark = (
            (point, only_comma, "point")
            if only_point.sum() >= only_comma.sum()
            else (comma, only_point, "comma")
        )
        _refuse(column, misfits, f"does not fit the decimal {mark} of other rows. Write them all one way")
        return numbers
    return _settled_by_scale(column, point, comma)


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


def _settled_by_scale(column: pl.Series, point: pl.Series, comma: pl.Series) -> pl.Series:
    """Read a column whose only marks are like that of `1.234`, by the size of its unmarked numbers."""
    doubtful = point != comma
    if not doubtful.any():
        return point
    unmarked = point.filter(~doubtful).abs()
    larger, smaller = (point, comma) if (point.abs() >= comma.abs()).all() else (comma, point)
    # Whole numbers that climb into the hundreds and stop there go on as the marked ones.
    if (unmarked >= 100).any() and (unmarked < 1000).all() and (larger.abs() >= smaller.abs()).all():
        row = doubtful.arg_true()[0]
        notes.warn(f"In column {column.name!r}, values like {column[row]!r} are read as {larger[row]:.0f}.")
        return larger
    _refuse(
        column,
        doubtful,
        "could have a decimal mark or a thousands separator, and no other row settles which. "
        "Save the column without thousands separators, or with a fourth decimal",
    )
    return point


def _refuse(column: pl.Series, faulty: pl.Series, fault: str) -> None:
    if faulty.any():
        row = faulty.arg_true()[0]
        raise MastheadError(f"Column {column.name!r}, row {row + 1:,}: {str(column[row])[:60]!r} {fault}.")
