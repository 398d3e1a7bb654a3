"""An archive as numbered units, in the parts that it was read in."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Item, Result, Work
from masthead.archive.spill import Held, Spill
from masthead.features.vocabulary import FIRST_KNOWN, Vocabulary
from masthead.kernels.compiling import kernel
from masthead.mining.words.timeline import Ranked
from masthead.mining.words.units import JOINT_BITS, JOINT_MASK, WIDTH_MASK, split_units
from masthead.text.utf8 import text_chunks

_ROOM_A_BYTE = 8


class Shard(NamedTuple):
    """One part's texts, without the copies."""

    texts: Held[pl.DataFrame]
    rows: Held[pl.DataFrame]
    """For each text: its `row` in `texts`, `rank`, `period` and `account`, and the `end` of its units."""
    units: Held[pl.DataFrame]
    """Each unit's number, above its joint. An opening closes the last text. A table is mapped, not copied."""

    def load(self) -> tuple[NDArray[np.uint32], NDArray[np.int64], pl.DataFrame]:
        """The units, where each text's start, and the rows."""
        rows = self.rows.load()
        return self.units.load().to_series().to_numpy(), np.concatenate([[0], rows["end"].to_numpy()]), rows


@dataclass(frozen=True)
class Corpus:
    shards: Sequence[Shard]
    segmented: bool
    widths: NDArray[np.uint8]
    """By unit number. Units are numbered as they first appear, wherever the parts are cut."""
    uses: NDArray[np.int64]
    period_units: NDArray[np.int64]
    memory: int
    """About what work on one shard takes."""
    work: Work
    spill: Spill

    @classmethod
    def of(
        cls,
        parts: Sequence[Ranked],
        period_starts: NDArray[np.int64],
        work: Work,
        spill: Spill,
        segmented: bool = False,
    ) -> Self:
        """Each part numbers its own units first, so that only vocabularies come together."""
        vocabulary, uses, period_units, drafts = Vocabulary(), np.zeros(0, np.int64), [], []
        memory = _ROOM_A_BYTE * max(part.size for part in parts)
        read = partial(_read, segmented, period_starts, spill)
        for shard, terms, own_uses, sizes in work.spread(read, parts, "Reading texts", memory):
            numbers = np.concatenate([np.zeros(FIRST_KNOWN, np.uint32), vocabulary.add(terms[FIRST_KNOWN:])])
            if len(uses) < vocabulary.size:
                uses = np.concatenate([uses, np.zeros(vocabulary.size, np.int64)])
            uses[numbers] += own_uses
            period_units.append(sizes)
            drafts.append((shard, spill.hold(numbers)))
        shards = []
        for shard in work.spread(partial(_renumbered, spill), tuple(drafts), "Numbering words", memory):
            drafts.pop(0)[0].units.discard()
            shards.append(shard)
        widths = (vocabulary.terms & WIDTH_MASK).astype(np.uint8)
        return cls(
            shards, segmented, widths, uses[: len(widths)], np.sum(period_units, 0), memory, work, spill
        )

    def spread(
        self, task: Callable[[Item, Work], Result], items: Sequence[Item], doing: str
    ) -> Iterator[Result]:
        """For items that each stand for a shard."""
        return self.work.spread(task, items, doing, self.memory)


def _read(
    segmented: bool, period_starts: NDArray[np.int64], spill: Spill, part: Ranked, work: Work
) -> tuple[Shard, NDArray[np.uint64], NDArray[np.int64], NDArray[np.int64]]:
    """The shard in numbers of its own, the term and the uses of each, and the units of each period."""
    rows = part.rows.load().with_row_index("row").filter(pl.col("rank") >= 0)
    texts = part.texts.load().to_series().gather(rows["row"])
    # Room for a unit a byte; the pages that stay unused cost nothing.
    units = np.empty(part.size + 1, np.uint32)
    vocabulary, ends, found = Vocabulary(), [], 0
    chunks = [texts[chunk] for chunk in text_chunks(texts)]
    for chunk in work.map(partial(split_units, segmented=segmented), chunks, "Reading texts"):
        units[found : found + len(chunk.joints)] = vocabulary.add(chunk.hashes) << JOINT_BITS | chunk.joints
        ends.append(chunk.starts[1:] + found)
        found += len(chunk.joints)
    units[found] = 0
    uses = np.zeros(vocabulary.size, np.int64)
    _count(units[:found], uses)

    periods = period_starts.searchsorted(rows["rank"].to_numpy(), "right") - 1
    rows = rows.with_columns(period=periods.astype(np.uint8), end=np.concatenate(ends))
    sizes = np.bincount(periods, np.diff(rows["end"].to_numpy(), prepend=0), len(period_starts) - 1)
    shard = Shard(part.texts, spill.hold(rows), spill.hold(pl.DataFrame({"unit": units[: found + 1]})))
    return shard, vocabulary.terms.copy(), uses, sizes.astype(np.int64)


def _renumbered(spill: Spill, draft: tuple[Shard, Held[NDArray[np.uint32]]], _: Work) -> Shard:
    shard, numbers = draft
    units = np.empty(len(shard.units), np.uint32)
    _renumber(shard.load()[0], numbers.load(), units)
    return shard._replace(units=spill.hold(pl.DataFrame({"unit": units})))


@kernel
def _count(units: NDArray[np.uint32], uses: NDArray[np.int64]) -> None:
    for unit in units:
        uses[np.uint64(unit >> JOINT_BITS)] += 1


@kernel
def _renumber(drafts: NDArray[np.uint32], numbers: NDArray[np.uint32], units: NDArray[np.uint32]) -> None:
    for at in range(len(units)):
        units[at] = numbers[np.uint64(drafts[at] >> JOINT_BITS)] << JOINT_BITS | drafts[at] & JOINT_MASK
