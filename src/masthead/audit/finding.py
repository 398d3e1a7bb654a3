"""One thing that is wrong with an archive, its remedy, and the rows or the column at fault."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.errors import MastheadError

Level = Literal["stop", "warning", "note"]
LEVELS: tuple[Level, ...] = ("stop", "warning", "note")
"""`train` would refuse; the model or its figures would suffer; or it is only good to know."""

SUSPECTS = pl.Schema({"row": pl.Int64, "detail": pl.String, "suggested": pl.String})
_MOST_NAMED = 4
_LONGEST_NAME = 60
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")


@dataclass(frozen=True)
class Finding:
    kind: str
    level: Level
    summary: str
    remedy: str
    column: str | None = None
    suspects: pl.DataFrame = field(default_factory=SUSPECTS.to_frame, repr=False, compare=False)
    """Surest first, with rows counted from 0. Empty if the finding is about a column or the archive."""

    @classmethod
    def of_message(
        cls, kind: str, level: Level, message: str | MastheadError, remedy: str, column: str | None = None
    ) -> Self:
        """From what `train` would say. `remedy` serves where that is one sentence, and so names none."""
        summary, *advice = _SENTENCE_END.split(str(message), maxsplit=1)
        return cls(kind, level, summary, advice[0] if advice else remedy, column)


def level_of(faulty: int, rows: int, share: float = 0.01) -> Level:
    """A fault in a few rows of many does a model no harm."""
    return "warning" if faulty >= share * rows else "note"


def suspects(
    rows: pl.Series | NDArray[Any], detail: str | pl.Series, suggested: pl.Series | None = None
) -> pl.DataFrame:
    table = pl.DataFrame({"row": rows}).with_columns(detail=pl.lit(detail), suggested=pl.lit(suggested))
    return table.cast(SUSPECTS)


def row_names(ids: pl.Series | None, rows: NDArray[np.int64]) -> pl.Series:
    """What a sentence calls these rows: by id, or else by number from 1."""
    numbers = "row " + pl.Series(rows + 1).cast(pl.String)
    if ids is None or ids.dtype.is_nested():
        return numbers
    return ("id " + ids.gather(rows).cast(pl.String)).fill_null(numbers)


def quoted(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + "…")


def some_of(items: Iterable[str], separator: str = ", ") -> str:
    """The first few, and how many more there are."""
    listed = list(items)
    more = len(listed) - _MOST_NAMED
    return separator.join(listed[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
