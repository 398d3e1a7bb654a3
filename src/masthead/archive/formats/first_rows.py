"""Rows that are not what their place suggests: a first row that is no header, a second that is no story."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import zip_longest

import polars as pl

from masthead.archive.cells import is_missing
from masthead.archive.formats.header import Row, is_usual_name

SENTENCE = re.compile(r"\S\s+\S+\s+\S+\s+\S|[\u0e00-\u0eff\u3000-\u9fff\uff00-\uffef]{8}")
"""Longer than a column's name: four words, or eight characters of a script without spaces."""

_FIGURES = re.compile(r"\s*[-+]?\d[\d\s.,:/+TZ-]*")
_DIGIT = re.compile(r"\d")
_BRACKETED = re.compile(r"\s*[(\[（].{1,24}[)\]）]\s*")
_LONGEST_UNIT = 24
_MOST = 0.8
_MOST_COLUMNS_CHECKED = 50


def lacks_header(rows: Sequence[Row]) -> bool:
    """Whether the first row is like those under it: some cell is plainly data, and none plainly a name."""
    # Files that were joined repeat their header.
    below = [row for row in rows[1:] if row != rows[0]]
    signs = [_sign(cell, column) for cell, column in _over_columns(rows[0], below)] if below else []
    return "name" not in signs and ("data" in signs or set(signs) == {"figures"})


def _sign(cell: str, column: list[str]) -> str:
    if _FIGURES.fullmatch(cell):  # weak, since years name columns too
        return "figures" if _mostly(_FIGURES.fullmatch, column) else "unclear"
    counts = Counter(column)
    if counts[cell] > is_usual_name(cell):
        return "data"
    if is_usual_name(cell) or _mostly(_FIGURES.fullmatch, column):
        return "name"
    if SENTENCE.search(cell):
        return "data" if _mostly(SENTENCE.search, column) else "unclear"
    is_closed_set = len(column) > 10 * (1 + sum(count == 1 for count in counts.values()))
    return "name" if is_closed_set else "unclear"


def is_row_of_units(rows: Sequence[Row]) -> bool:
    """Whether the first row has only dashes, brackets and short words over figures, such as `count`."""
    if len(rows) < 2 or len(rows[0]) < 2:
        return False
    cells = _over_columns(rows[0], rows[1:])
    worded = [(cell, column) for cell, column in cells if cell.strip(" -")]
    if not worded:
        return bool(cells)
    if not all(_is_unit(cell, column) or _BRACKETED.fullmatch(cell) for cell, column in worded):
        return False
    units = pl.Series([cell for cell, column in worded if _is_unit(cell, column)], dtype=pl.String)
    return not is_missing(units).all()


def _is_unit(cell: str, column: list[str]) -> bool:
    is_short_word = len(cell) <= _LONGEST_UNIT and not _DIGIT.match(cell.strip(" +-"))
    return is_short_word and cell not in column and _mostly(_FIGURES.fullmatch, column)


def _over_columns(row: Row, below: Sequence[Row]) -> list[tuple[str, list[str]]]:
    """Each filled cell of the row, with the filled cells under it."""
    columns = zip_longest(*(each[:_MOST_COLUMNS_CHECKED] for each in (row, *below)))
    return [
        (cell, [each for each in rest if each and each.strip()])
        for cell, *rest in columns
        if cell and cell.strip()
    ]


def _mostly(test: Callable[[str], object], cells: list[str]) -> bool:
    return sum(bool(test(cell[:200])) for cell in cells) > _MOST * len(cells)
