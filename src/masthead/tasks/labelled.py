"""The rows of an archive that can be learnt from or scored: those with a target and a text."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead import notes
from masthead.archive.executor import Work
from masthead.errors import MastheadError
from masthead.features.stories import ALL_TEXT
from masthead.mining.copies import find_copies
from masthead.text.folding import fingerprints


@dataclass(frozen=True)
class Labelled:
    stories: pl.DataFrame
    target: pl.Series
    hashes: NDArray[np.uint64]
    """Equal for texts that are equal once normalised."""
    copies: NDArray[np.uint64]
    """Equal for copies, and copies of copies, which must not be on both sides of a test."""
    places: NDArray[np.int64]
    """Each row's number in the archive."""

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
        stories = stories.filter(usable).rechunk()  # Taking rows from several chunks would copy the texts.
        hashes = fingerprints(stories[ALL_TEXT], work)
        copies = hashes[find_copies(stories[ALL_TEXT], work, chained=True).cluster]
        return cls(stories, target.filter(usable), hashes, copies, np.flatnonzero(usable))

    def __len__(self) -> int:
        return len(self.hashes)

    def take(self, rows: NDArray[np.int64]) -> Self:
        return type(self)(
            self.stories[rows], self.target[rows], self.hashes[rows], self.copies[rows], self.places[rows]
        )
