"""Sends each place's record to the partition of its first unit, so that every string is counted in one.

Records take ten times the room of the units. They are therefore sent in a few waves, each of which is
counted and cleared before the next.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.chunks import chunk_rows
from masthead.archive.executor import Result, Work
from masthead.archive.spill import Held, Spill
from masthead.errors import MastheadError
from masthead.kernels.compiling import inlined, kernel
from masthead.mining.words.corpus import Corpus, Shard
from masthead.mining.words.counting import Scope
from masthead.mining.words.records import OTHER_CELLS, PERIOD_BITS, Records, write_record
from masthead.mining.words.units import BREAK, JOINT_BITS, JOINT_MASK
from masthead.text.folding import HASH_SEED, extend_hash

MOST_USES = 1 << 21
"""A commoner unit is split. Results depend on it, so the memory budget must not change it."""
_FEWEST_PLACES, _USUAL_PARTITIONS = 1 << 18, 128
_WAVE_PLACES, _MOST_WAVES = 1 << 22, 8
_ROOM_A_PLACE, _USUAL_CELLS = 250, 10
_MOST_CELLS = 2**32 - 1


class Partition(NamedTuple):
    """A unit that is too common for one has several.

    The first has that unit alone, from one text in `thinning`. The `followers` after it share its longer
    strings, by a hash of their second unit.
    """

    roots: range
    """The units that its strings start with."""
    thinning: int = 1
    followers: int = 0
    is_follower: bool = False

    def scope(self, longest: int, least: int, periods: int) -> Scope:
        """Its share of the strings that are to be counted."""
        shortest = 2 if self.is_follower else 1
        return Scope(shortest, 1 if self.followers else longest, max(least // self.thinning, 1), periods)


class _Routes(NamedTuple):
    firsts: NDArray[np.uint32]
    """Each unit's first partition."""
    thinnings: NDArray[np.int64]
    followers: NDArray[np.int64]
    longest: int


def plan_partitions(corpus: Corpus) -> list[Partition]:
    starts = np.concatenate([[0], np.cumsum(corpus.uses)])
    largest = min(corpus.work.budget // 8 // _ROOM_A_PLACE, MOST_USES)
    size = min(max(int(starts[-1]) // _USUAL_PARTITIONS, _FEWEST_PLACES), largest)
    common = np.flatnonzero(corpus.uses > MOST_USES).tolist()
    cuts = {0, *(run.stop for run in chunk_rows(starts, size)), *common, *(unit + 1 for unit in common)}
    partitions = []
    for first, last in pairwise(sorted(cuts)):
        roots, uses = range(first, last), int(corpus.uses[first])
        if uses <= MOST_USES:
            partitions.append(Partition(roots))
        else:
            followers = -(-uses // size)
            partitions.append(Partition(roots, -(-uses // MOST_USES), followers))
            partitions += [Partition(roots, is_follower=True)] * followers
    return partitions


def map_partitions(
    task: Callable[[Partition, Records], Result],
    partitions: Sequence[Partition],
    corpus: Corpus,
    longest: int,
) -> Iterator[Result]:
    """The task's result for each partition, whose records reach up to `longest` units."""
    work = corpus.work
    leaders = np.flatnonzero([not each.is_follower for each in partitions])
    routes = _Routes(
        np.repeat(leaders, [len(partitions[int(leader)].roots) for leader in leaders]).astype(np.uint32),
        np.array([each.thinning for each in partitions]),
        np.array([each.followers for each in partitions]),
        longest,
    )
    sizes = np.array(list(corpus.spread(partial(_measure, routes), corpus.shards, "Measuring texts")))
    totals = sizes.sum(axis=0)
    if totals.max() > _MOST_CELLS:
        raise MastheadError(
            "One pair of words is used hundreds of millions of times, which is too often to count. "
            "Give a part of the archive."
        )
    memory = _ROOM_A_PLACE * int(totals.max()) // _USUAL_CELLS
    waves = min(int(corpus.uses.sum()) // _WAVE_PLACES + 1, _MOST_WAVES)
    # Waves are about equal, and never part a unit's partitions.
    earlier = (np.cumsum(totals) - totals)[leaders]
    cuts = leaders[earlier.searchsorted(np.arange(1, waves) / waves * totals.sum()) - 1]
    for wave, (first, last) in enumerate(pairwise(sorted({0, *cuts.tolist(), len(partitions)})), start=1):
        roots = range(partitions[first].roots.start, partitions[last - 1].roots.stop)
        starts = np.zeros((len(sizes), len(partitions) + 1), np.int64)
        starts[:, first + 1 : last + 1] = np.cumsum(sizes[:, first:last], axis=1)
        send = partial(_send, routes, roots, corpus.spill)
        sent = list(
            corpus.spread(send, list(zip(corpus.shards, starts, strict=True)), f"Dealing out wave {wave}")
        )
        items = [
            (partitions[at], [held.within(*own[at : at + 2]) for held, own in zip(sent, starts, strict=True)])
            for at in range(first, last)
        ]
        yield from work.spread(partial(_receive, task), items, f"Counting strings of wave {wave}", memory)
        for held in sent:
            held.discard()
        del sent, items, held  # which frees them, if they are in memory


def _measure(routes: _Routes, shard: Shard, _: Work) -> NDArray[np.int64]:
    """How many cells the shard has for each partition."""
    sizes = np.zeros(len(routes.followers), np.int64)
    _deal_shard(shard, routes, range(len(routes.firsts)), sizes, np.empty(0, np.uint32))
    return sizes


def _send(
    routes: _Routes, roots: range, spill: Spill, item: tuple[Shard, NDArray[np.int64]], _: Work
) -> Held[NDArray[np.uint32]]:
    shard, starts = item
    cells = np.empty(starts.max(), np.uint32)
    _deal_shard(shard, routes, roots, starts.copy(), cells)
    return spill.hold(cells)


def _receive(
    task: Callable[[Partition, Records], Result],
    item: tuple[Partition, Sequence[Held[NDArray[np.uint32]]]],
    _: Work,
) -> Result:
    partition, parcels = item
    return task(partition, Records.of([parcel.load() for parcel in parcels if len(parcel)], partition.roots))


def _deal_shard(
    shard: Shard, routes: _Routes, roots: range, free: NDArray[np.int64], cells: NDArray[np.uint32]
) -> None:
    units, starts, rows = shard.load()
    facts = rows.select(pl.col("rank", "period", "account").cast(pl.Int64)).to_numpy(order="c", writable=True)
    picks = np.empty(int(np.diff(starts).max(initial=0)) + 1, np.int64)
    _deal(units, starts, facts, routes, roots.start, len(roots), picks, free, cells)


@inlined
def _pick(value: int, among: int) -> int:
    return np.int64(extend_hash(HASH_SEED, np.uint64(value)) >> np.uint64(32)) % among  # type: ignore[return-value]


@kernel
def _deal(
    units: NDArray[np.uint32],
    starts: NDArray[np.int64],
    facts: NDArray[np.int64],
    routes: _Routes,
    first_root: int,
    roots: int,
    picks: NDArray[np.int64],
    free: NDArray[np.int64],
    cells: NDArray[np.uint32],
) -> None:
    """Write the records that start with these roots, each where its partition is `free`.

    Without `cells`, `free` only moves on.
    """
    firsts, thinnings, followers, longest = routes
    for row in range(len(facts)):
        rank, account, picked = facts[row, 0], facts[row, 2], 0
        text = rank << PERIOD_BITS | facts[row, 1]
        # Listing the places first spares a branch that cannot be foreseen.
        for place in range(starts[row], starts[row + 1]):
            picks[np.uint64(picked)] = place
            root = np.uint64((units[np.uint64(place)] >> JOINT_BITS) - first_root)
            picked += int(root < np.uint64(roots))
        end = 0
        for pick in range(picked):
            place = picks[pick]
            end = max(end, place + 1)
            while units[np.uint64(end)] & JOINT_MASK > BREAK:
                end += 1
            partition = np.int64(firsts[np.uint64(units[np.uint64(place)] >> JOINT_BITS)])
            last = min(end, place + longest)
            if followers[partition]:
                if not _pick(rank, thinnings[partition]):
                    if len(cells):
                        write_record(units, place, place + 1, text, account, cells, free[partition])
                    free[partition] += 1 + OTHER_CELLS
                if last == place + 1:
                    continue
                partition += 1 + _pick(units[place + 1], followers[partition])
            if len(cells):
                write_record(units, place, last, text, account, cells, free[partition])
            free[partition] += last - place + OTHER_CELLS
