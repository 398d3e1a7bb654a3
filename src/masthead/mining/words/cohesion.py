"""How firmly a string's parts hold together.

A string's tails are counted in other partitions. So each partition files its counts, and the parts that it
asks about, under their hashes, and each range of hashes is answered alone.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.archive.spill import Held, Spill
from masthead.kernels.compiling import kernel
from masthead.kernels.lanes import prefetch
from masthead.mining.words.counting import extend_unit, laid_out
from masthead.text.folding import HASH_SEED

_ROOM_A_HASH = 64
_LOOK_AHEAD = 16
_HALF = np.uint64(32)

Answers = list[Held[NDArray[np.uint64]]]
"""Pairs of a question's number and its part's uses, which are 0 if that was not counted."""


class Filed(NamedTuple):
    """Pairs of a hash and a value, in the order of the ranges that the hashes fall in."""

    pairs: Held[NDArray[np.uint64]]
    starts: NDArray[np.int64]

    @classmethod
    def of(
        cls, hashes: NDArray[np.uint64], values: NDArray[np.integer], ranges: int, spill: Spill
    ) -> "Filed":
        numbers = ((hashes >> _HALF) * np.uint64(ranges) >> _HALF).astype(np.uint16)
        starts = np.concatenate([[0], np.cumsum(np.bincount(numbers, minlength=ranges))])
        order = np.argsort(numbers, kind="stable")
        return cls(spill.hold(np.stack([hashes[order], values[order].astype(np.uint64)], axis=1)), starts)

    def range(self, number: int) -> Held[NDArray[np.uint64]]:
        return self.pairs.within(*self.starts[number : number + 2])


class Enquiry(NamedTuple):
    """Of one partition."""

    counts: Filed
    questions: Filed

    @classmethod
    def of(cls, strings: pl.DataFrame, counted: pl.DataFrame, ranges: int, spill: Spill) -> "Enquiry":
        units, starts = laid_out(strings)
        hashes = np.empty(2 * (len(units) - len(strings)), np.uint64)
        _hash_parts(units, starts, hashes)
        counts = Filed.of(counted["hash"].to_numpy(), counted["uses"].to_numpy(), ranges, spill)
        return cls(counts, Filed.of(hashes, np.arange(len(hashes)), ranges, spill))


def answer(enquiries: Sequence[Enquiry], work: Work, spill: Spill) -> list[Answers]:
    """For each enquiry, the uses of the parts that it asks about."""
    items = [
        (
            [each.counts.range(number) for each in enquiries],
            [each.questions.range(number) for each in enquiries],
        )
        for number in range(len(enquiries[0].counts.starts) - 1)
    ]
    memory = _ROOM_A_HASH * max(sum(map(len, counts + questions)) for counts, questions in items)
    answers: list[Answers] = [[] for _ in enquiries]
    for held, (_, questions) in zip(
        work.spread(partial(_answer, spill), items, "Weighing words' parts", memory), items, strict=True
    ):
        done = 0
        for own, asked in zip(answers, questions, strict=True):
            own.append(held.within(done, done := done + len(asked)))
    for enquiry in enquiries:
        for filed in enquiry:
            filed.pairs.discard()
    return answers


def _answer(
    spill: Spill, item: Sequence[Sequence[Held[NDArray[np.uint64]]]], _: Work
) -> Held[NDArray[np.uint64]]:
    counts, questions = (np.concatenate([held.load() for held in side]) for side in item)
    _look_up(counts, questions, np.zeros(2 << len(counts).bit_length(), np.uint32))
    return spill.hold(questions)


@kernel
def _look_up(counts: NDArray[np.uint64], questions: NDArray[np.uint64], slots: NDArray[np.uint32]) -> None:
    """Turn questions into answers, by an open-addressing table of the rows of `counts`, numbered from 1."""
    mask = len(slots) - 1
    for row in range(len(counts)):
        prefetch(slots, np.int64(counts[min(row + _LOOK_AHEAD, len(counts) - 1), 0]) & mask)
        slot = np.int64(counts[row, 0]) & mask
        while slots[slot]:
            slot = slot + 1 & mask
        slots[slot] = row + 1
    for row in range(len(questions)):
        prefetch(slots, np.int64(questions[min(row + _LOOK_AHEAD, len(questions) - 1), 0]) & mask)
        slot = np.int64(questions[row, 0]) & mask
        while slots[slot] and counts[slots[slot] - 1, 0] != questions[row, 0]:
            slot = slot + 1 & mask
        questions[row, 0] = questions[row, 1]
        questions[row, 1] = counts[slots[slot] - 1, 1] if slots[slot] else np.uint64(0)


def with_cohesion(strings: pl.DataFrame, answers: Answers, units: int) -> pl.DataFrame:
    """The strings with measures of their weakest cut, in an archive of this many `units`.

    `pmi` is the log of how much commoner the string is than chance would make it. `loyalty` is the share
    of the rarer part's uses that lie in it. A lone unit is as firm as can be. Of a pair, `grip` is that
    share for the commoner unit, and `commonness` is that unit's share of all units.
    """
    answered = np.concatenate([held.load() for held in answers])
    part_uses, parts = np.empty(len(answered)), np.empty((len(strings), 2))
    part_uses[answered[:, 0]] = answered[:, 1]
    _weakest_cuts(strings.select("length", "uses").to_numpy(order="c").astype(np.int64), part_uses, parts)
    uses = strings["uses"].to_numpy().astype(np.float64)
    product, lesser = parts.T
    return strings.with_columns(
        pmi=np.log(uses * units / product),
        loyalty=uses / lesser,
        grip=uses * lesser / product,
        commonness=product / lesser / units,
    )


@kernel
def _hash_parts(units: NDArray[np.uint32], starts: NDArray[np.int64], hashes: NDArray[np.uint64]) -> None:
    """The head and the tail at each cut of each string."""
    found = 0
    for row in range(len(starts) - 1):
        start, stop, head = starts[row], starts[row + 1], HASH_SEED
        for cut in range(start + 1, stop):
            head = extend_unit(head, units[cut - 1], cut - 1 == start)
            tail = HASH_SEED
            for at in range(cut, stop):
                tail = extend_unit(tail, units[at], at == cut)
            hashes[found], hashes[found + 1] = head, tail
            found += 2


@kernel
def _weakest_cuts(
    sizes: NDArray[np.int64], part_uses: NDArray[np.float64], parts: NDArray[np.float64]
) -> None:
    """Over each string's cuts, the largest product of its two parts' uses, and the largest lesser of them."""
    at = 0
    for row in range(len(sizes)):
        tail_uses = float(sizes[row, 1])
        product, lesser = tail_uses**2, tail_uses
        for _ in range(1, sizes[row, 0]):
            # A tail that was not counted always follows the same unit, so it is as common as the one before.
            head_uses, tail_uses = part_uses[at], part_uses[at + 1] or tail_uses
            product, lesser = max(product, head_uses * tail_uses), max(lesser, min(head_uses, tail_uses))
            at += 2
        parts[row, 0], parts[row, 1] = product, lesser
