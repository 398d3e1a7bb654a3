"""A whole archive as numbered units, and every place in it grouped by the unit that stands there."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.chunks import chunk_rows
from masthead.archive.executor import Work
from masthead.errors import MastheadError
from masthead.features.vocabulary import Vocabulary
from masthead.kernels.compiling import inlined, kernel
from masthead.mining.words.units import CUT, JOINT_BITS, WIDTH_MASK, split_units
from masthead.text.utf8 import text_chunks

_MOST_UNITS = 2**32 - 2
_PARTITION_PLACES = 1 << 18
_MOST_PARTITIONS = 512
"""Each has tables as long as the vocabulary, so their number must not grow with the archive."""
_BLOCK_BITS = 5


@dataclass(frozen=True)
class Corpus:
    texts: pl.Series
    segmented: bool
    units: NDArray[np.uint32]
    """Each unit's number, above its joint. An opening closes the last text."""
    starts: NDArray[np.int64]
    """Where each text's units start."""
    block_rows: NDArray[np.int32]
    """The text in which each block of places starts, which spares a search for a place's text."""
    widths: NDArray[np.uint8]
    """By unit number."""
    places: NDArray[np.uint32]
    """Indices of `units`. Counting reorders them, until those of any one string lie side by side."""
    groups: NDArray[np.int64]
    """Unit `i` stands at `places[groups[i]:groups[i + 1]]`."""

    @classmethod
    def of(cls, texts: pl.Series, work: Work, segmented: bool = False) -> Self:
        vocabulary = Vocabulary()
        # Room for a unit a byte; the pages that stay unused cost nothing.
        units = np.empty(int(texts.str.len_bytes().cast(pl.Int64).sum()) + 1, np.uint32)
        starts, found = [np.zeros(1, np.int64)], 0
        chunks = [texts[rows] for rows in text_chunks(texts)]
        for chunk in work.map(partial(split_units, segmented=segmented), chunks, "Reading texts"):
            units[found : found + len(chunk.joints)] = (
                vocabulary.add(chunk.hashes) << JOINT_BITS | chunk.joints
            )
            starts.append(chunk.starts[1:] + found)
            found += len(chunk.joints)
            if found > _MOST_UNITS:
                raise MastheadError(
                    f"The texts have over {_MOST_UNITS:,} words and characters. Give a part of the archive."
                )
        units[found] = 0
        every_start = np.concatenate(starts)
        block_rows = np.searchsorted(every_start, np.arange(0, found, 1 << _BLOCK_BITS), "right") - 1
        places, groups = np.empty(found, np.uint32), np.zeros(vocabulary.size + 2, np.int64)
        _group_places(units[:found], places, groups)
        widths = (vocabulary.terms & WIDTH_MASK).astype(np.uint8)
        return cls(
            texts,
            segmented,
            units[: found + 1],
            every_start,
            block_rows.astype(np.int32),
            widths,
            places,
            groups[:-1],
        )

    def partitions(self) -> list[slice]:
        """Runs of unit numbers. The strings that start with one run's units are counted on their own."""
        return chunk_rows(self.groups, max(_PARTITION_PLACES, len(self.places) // _MOST_PARTITIONS))

    def rows(self, places: NDArray[np.uint32]) -> NDArray[np.int32]:
        """The text that each place is in."""
        rows = np.empty(len(places), np.int32)
        _find_rows(places, self.starts, self.block_rows, rows)
        return rows

    def spell(self, places: NDArray[np.uint32], lengths: NDArray[np.integer]) -> list[str]:
        """The strings of these many units at these places, as the texts have them."""
        rows = self.rows(places)
        distinct, among = np.unique(rows, return_inverse=True)
        spelt = np.empty(len(places), object)
        texts = self.texts.gather(distinct)
        for chunk in text_chunks(texts):
            units = split_units(texts[chunk], self.segmented)
            here = np.flatnonzero((among >= chunk.start) & (among < chunk.stop))
            firsts = units.starts[among[here] - chunk.start] + places[here] - self.starts[rows[here]]
            spans = zip(units.spans[firsts, 0], units.spans[firsts + lengths[here] - 1, 1], strict=True)
            data = units.data.tobytes()
            spelt[here] = [" ".join(data[a:b].decode().replace(CUT, "").split()) for a, b in spans]
        return list(spelt)


@kernel
def _group_places(units: NDArray[np.uint32], places: NDArray[np.uint32], groups: NDArray[np.int64]) -> None:
    """A counting sort."""
    for unit in units:
        groups[(unit >> JOINT_BITS) + 2] += 1
    for number in range(1, len(groups)):
        groups[number] += groups[number - 1]
    for place in range(len(units)):
        following = (units[place] >> JOINT_BITS) + 1
        places[groups[following]] = place
        groups[following] += 1


@kernel
def _find_rows(
    places: NDArray[np.uint32],
    starts: NDArray[np.int64],
    block_rows: NDArray[np.int32],
    rows: NDArray[np.int32],
) -> None:
    for at in range(len(places)):
        rows[at] = row_of(places[at], starts, block_rows)


@inlined
def row_of(place: np.uint32, starts: NDArray[np.int64], block_rows: NDArray[np.int32]) -> int:
    row = int(block_rows[place >> _BLOCK_BITS])
    while starts[row + 1] <= place:
        row += 1
    return row
