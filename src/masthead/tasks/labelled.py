"""The rows of an archive that can be learnt from or scored: those with a target and a text."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead import notes
from masthead.archive.executor import Work
from masthead.errors import MastheadError
from masthead.features.stories import ALL_TEXT
from masthead.text.folding import fingerprints


@dataclass(frozen=True)
class Labelled:
    stories: pl.DataFrame
    target: pl.Series
    hashes: NDArray[np.uint64]
    """Equal for texts that are equal once normalised."""

    @classmethod
    def of(cls, stories: pl.DataFrame, target: pl.Series, work: Work) -> Self:
        """Leaves the other rows out, and counts them aloud."""
        has_target, has_text = target.is_not_null(), stories[ALL_TEXT].is_not_null()
        if not (usable := has_target & has_text).any():
            raise MastheadError(f"No row has both a text and a value in {target.name!r}.")
        if untagged := int((~has_target).sum()):
            notes.warn(f"Left out {notes.counted(untagged, 'row')} with no {target.name!r}.")
        if blank := int((has_target & ~has_text).sum()):
            notes.warn(f"Left out {notes.counted(blank, 'row')} with no text.")
        stories = stories.filter(usable)
        return cls(stories, target.filter(usable), fingerprints(stories[ALL_TEXT], work))

    def __len__(self) -> int:
        return len(self.hashes)

    def where(self, chosen: NDArray[Any]) -> Self:
        return type(self)(self.stories.filter(chosen), self.target.filter(chosen), self.hashes[chosen])


def without(column: pl.Series, missing: Collection[str]) -> pl.Series:
    """The column with null in place of the values, in any case, that the user calls missing."""
    if not missing or column.dtype.is_nested():
        return column
    spellings = [value.strip().lower() for value in missing]
    is_missing = column.cast(pl.String).str.strip_chars().str.to_lowercase().is_in(spellings)
    if column.dtype.is_numeric():
        is_missing |= column.cast(pl.Float64).is_in(
            pl.Series(spellings).cast(pl.Float64, strict=False).implode()
        )
    return pl.select(pl.when(~is_missing).then(column)).to_series().rename(column.name)
