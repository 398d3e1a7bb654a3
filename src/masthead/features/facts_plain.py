"""Facts that a story carries itself: its names, its numbers and its hour."""

from collections.abc import Iterable

import polars as pl

from masthead.archive.cells import is_missing
from masthead.features.stories import ALL_TEXT, FEATURE, LOCAL_TIME

WEEKDAYS = "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"

_BETWEEN_AUTHORS = r"[;|,，、；]| and | & "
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
    """What `numbers_of` can give for these stories."""
    own = [name for name, kind in stories.schema.items() if name.startswith(FEATURE) and kind != pl.String]
    return [fact for fact in [*_NUMBERS, *own] if _is_filled(stories, _NUMBERS.get(fact, fact))]


def names_of(stories: pl.DataFrame, column: str) -> pl.Series:
    """For each story a list of distinct names, which is empty if it has none or the column is absent."""
    if not _is_filled(stories, column):
        return pl.Series([[]], dtype=pl.List(pl.String)).new_from_index(0, len(stories))
    cells = stories[column]
    if isinstance(cells.dtype, pl.List | pl.Array):
        cells = cells.cast(pl.List(cells.dtype.inner))
        cells = cells.list.eval(_as_text(pl.element(), cells.dtype.inner)).list.join("\n")  # type: ignore[attr-defined]
    else:
        cells = pl.select(_as_text(pl.lit(cells), cells.dtype)).to_series()
        if column == "authors":
            cells = cells.str.replace_all(_BETWEEN_AUTHORS, "\n")
    distinct = cells.fill_null("").unique(maintain_order=True)
    names = pl.DataFrame({"cell": distinct, "name": distinct.str.split("\n")}).explode("name")
    names = names.with_columns(pl.col("name").str.strip_chars().str.strip_chars("[]'\""))
    lists = (
        names.with_columns(name=names["name"].set(is_missing(names["name"]), None))
        .group_by("cell", maintain_order=True)
        .agg(pl.col("name").drop_nulls().unique(maintain_order=True))
    )
    return lists["name"].gather(cells.fill_null("").cast(pl.Enum(distinct)).to_physical())


def numbers_of(stories: pl.DataFrame, fact: str) -> pl.Series:
    """As Float64; null where a story lacks it."""
    column = _NUMBERS.get(fact, fact)
    if not _is_filled(stories, column):
        return pl.repeat(None, len(stories), dtype=pl.Float64, eager=True)
    cells = stories[column]
    match fact:
        case "number of authors":
            cells = names_of(stories, column).list.len().replace(0, None)
        case "weekday":
            cells = cells.dt.weekday()
        case "hour":
            cells = cells.dt.hour()
        case "length" | "title length":
            cells = cells.str.len_chars()
        case "images" | "videos":
            cells = _how_many(cells)
    return cells.cast(pl.Float64).fill_nan(None)


def phrases(stories: pl.DataFrame, names: Iterable[str], numbers: Iterable[str]) -> dict[str, pl.Series]:
    """By each fact's readable name, what it says of each story; null where the story lacks it."""
    spelt = {readable(fact): _in_words(fact, numbers_of(stories, fact)) for fact in numbers}
    for column in names:
        listed = names_of(stories, column).list.join(" & ").replace("", None)
        spelt[readable(column)] = f"{'by' if column == 'authors' else readable(column)} " + listed
    return spelt


def _in_words(fact: str, values: pl.Series) -> pl.Series:
    if fact == "weekday":
        return pl.Series(WEEKDAYS).gather(values.cast(pl.Int64) - 1)
    spelt = values.round_sig_figs(6).cast(pl.String).str.strip_suffix(".0")
    if fact == "hour":
        return "published at " + spelt + "h"
    return f"{readable(fact)} " + spelt + (" characters" if fact in ("length", "title length") else "")


def _is_filled(stories: pl.DataFrame, column: str) -> bool:
    return column in stories and stories[column].null_count() < len(stories)


def _as_text(cells: pl.Expr, kind: object) -> pl.Expr:
    """A record stands for its name, and pandas' `7.0` for 7."""
    if isinstance(kind, pl.Struct):
        field = next((each for each in kind.fields if "name" in each.name.lower()), kind.fields[0])
        return _as_text(cells.struct.field(field.name), field.dtype)
    text = cells.cast(pl.String)
    return text.str.strip_suffix(".0") if kind in (pl.Float32, pl.Float64) else text


def _how_many(cells: pl.Series) -> pl.Series:
    """Of a cell that is a number, a list, or the addresses of some files."""
    if isinstance(cells.dtype, pl.List | pl.Array):
        return cells.cast(pl.List(cells.dtype.inner)).list.len()
    if cells.dtype.is_nested():
        return cells.is_not_null()
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells
    texts = cells.cast(pl.String).str.strip_chars().str.to_lowercase()
    numbers = texts.replace({"true": "1", "yes": "1", "false": "0", "no": "0"}).cast(pl.Float64, strict=False)
    listed = texts.set(is_missing(texts), None).str.count_matches(r"""[^\s;|,\[\]'"]+""")
    return numbers.fill_null(listed.cast(pl.Float64))
