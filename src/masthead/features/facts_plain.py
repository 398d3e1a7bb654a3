"""Facts that a story carries itself: its names, its numbers and its hour."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.cells import is_missing
from masthead.features.facts_names import Names
from masthead.features.stories import ALL_TEXT, FEATURE, LOCAL_TIME

WEEKDAYS = "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"

_NUMBERS = {
    "number of authors": "authors",
    "weekday": LOCAL_TIME,
    "hour": LOCAL_TIME,
    "images": "images",
    "videos": "videos",
    "length": ALL_TEXT,
    "title length": "title",
}
"""The column that each comes from."""


def readable(column: str) -> str:
    return column.removeprefix(FEATURE)


def name_columns(stories: pl.DataFrame) -> list[str]:
    """The columns that hold names, and have any."""
    own = [name for name, kind in stories.schema.items() if name.startswith(FEATURE) and kind == pl.String]
    return [name for name in ["section", "authors", "outlet", *own] if _is_filled(stories, name)]


def number_facts(stories: pl.DataFrame) -> list[str]:
    """What `Plain.numbers` can give for these stories."""
    own = [name for name, kind in stories.schema.items() if name.startswith(FEATURE) and kind != pl.String]
    return [fact for fact in [*_NUMBERS, *own] if _is_filled(stories, _NUMBERS.get(fact, fact))]


def names_of(stories: pl.DataFrame, column: str) -> pl.Series:
    """For each story a list of distinct names, which is empty if it has none or the column is absent."""
    return Names.of(stories, column).lists()


class Plain:
    """Some stories' plain facts, each read when it is first asked for. Any column may be absent."""

    def __init__(self, stories: pl.DataFrame) -> None:
        self.stories = stories
        self._names: dict[str, Names] = {}
        self._numbers: dict[str, NDArray[np.float64]] = {}

    def names(self, column: str) -> Names:
        if column not in self._names:
            self._names[column] = Names.of(self.stories, column)
        return self._names[column]

    def numbers(self, fact: str) -> NDArray[np.float64]:
        """NaN where a story lacks it."""
        if fact not in self._numbers:
            self._numbers[fact] = np.asarray(self._read(fact), np.float64)
        return self._numbers[fact]

    def phrases(self, names: Iterable[str], numbers: Iterable[str]) -> dict[str, pl.Series]:
        """By each fact's readable name, what it says of each story; null where the story lacks it."""
        spelt = {
            readable(fact): _in_words(fact, pl.Series(self.numbers(fact), nan_to_null=True))
            for fact in numbers
        }
        for column in names:
            listed = self.names(column).lists().list.join(" & ").replace("", None)
            spelt[readable(column)] = f"{'by' if column == 'authors' else readable(column)} " + listed
        return spelt

    def _read(self, fact: str) -> NDArray[np.float64]:
        column = _NUMBERS.get(fact, fact)
        if not _is_filled(self.stories, column):
            return np.full(len(self.stories), np.nan)
        cells = self.stories[column]
        match fact:
            case "number of authors":
                sizes = self.names(column).sizes
                return np.where(sizes, sizes, np.nan)
            case "weekday":
                cells = cells.dt.weekday()
            case "hour":
                cells = cells.dt.hour()
            case "length" | "title length":
                cells = cells.str.len_chars()
            case "images" | "videos":
                cells = _how_many(cells).cast(pl.Float64)
        return cells.to_numpy()


def _in_words(fact: str, values: pl.Series) -> pl.Series:
    if fact == "weekday":
        return pl.Series(WEEKDAYS).gather(values.cast(pl.Int64) - 1)
    spelt = values.round_sig_figs(6).cast(pl.String).str.strip_suffix(".0")
    if fact == "hour":
        return "published at " + spelt + "h"
    return f"{readable(fact)} " + spelt + (" characters" if fact in ("length", "title length") else "")


def _is_filled(stories: pl.DataFrame, column: str) -> bool:
    return column in stories and stories[column].null_count() < len(stories)


def _how_many(cells: pl.Series) -> pl.Series:
    """Of a cell that is a number, a list, or the addresses of some files."""
    if isinstance(cells.dtype, pl.List | pl.Array):
        return cells.cast(pl.List(cells.dtype.inner)).list.len()
    if cells.dtype.is_nested():
        return cells.is_not_null()
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells
    texts = cells.cast(pl.String)
    if (numbers := texts.cast(pl.Float64, strict=False)).null_count() == texts.null_count():
        return numbers
    texts = texts.str.strip_chars().str.to_lowercase()
    numbers = texts.replace({"true": "1", "yes": "1", "false": "0", "no": "0"}).cast(pl.Float64, strict=False)
    listed = texts.set(is_missing(texts), None).str.count_matches(r"""[^\s;|,\[\]'"]+""")
    return numbers.fill_null(listed.cast(pl.Float64))
