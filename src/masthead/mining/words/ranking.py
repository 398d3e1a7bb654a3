"""From a corpus to its candidate words: each partition is counted and sifted alone, and few rows remain."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.archive.spill import Held, Spill
from masthead.mining.words.accounts import excess_texts
from masthead.mining.words.cohesion import Answers, Enquiry, answer, with_cohesion
from masthead.mining.words.corpus import Corpus
from masthead.mining.words.counting import count_strings, units_of
from masthead.mining.words.methods import Method, Sizes
from masthead.mining.words.partitions import Partition, map_partitions, plan_partitions
from masthead.mining.words.records import Records

_MAY_BE_A_WORD = (pl.col("width") >= 2) & (2 * pl.col("inside") <= pl.col("uses"))
"""Not a lone character, a number, or the end of a Korean word."""
_RISES = pl.col("change") > 0
_PARTITIONS_A_GROUP = 8
_BUDGET_A_UNIT, _FEWEST_RANGES = 150, 4
"""How many ranges of hashes there are changes no result."""

_Shortlist = tuple[Held[pl.DataFrame], Held[pl.DataFrame]]
"""The rising strings and the fading ones, each best first."""


@dataclass(frozen=True)
class Ranking:
    shortlists: Sequence[_Shortlist]

    @classmethod
    def of(cls, corpus: Corpus, period_starts: NDArray[np.int64], method: Method, wanted: int) -> Self:
        """It has at least the best `wanted` of each trend."""
        work, spill, partitions = corpus.work, corpus.spill, plan_partitions(corpus)
        sizes = Sizes(np.diff(period_starts).astype(np.float64), np.maximum(corpus.period_units, 1.0))
        units = int(corpus.uses.sum())
        ranges = max(_BUDGET_A_UNIT * units // work.budget, _FEWEST_RANGES)
        sieve = _Sieve(method, corpus.widths, sizes, wanted, ranges, spill)
        sifted, enquiries = zip(*map_partitions(sieve.sift, partitions, corpus, method.longest), strict=True)
        answers = answer(enquiries, work, spill) if method.needs_cohesion else [[] for _ in sifted]
        pairs = list(zip(sifted, answers, strict=True))
        items = [
            pairs[first : first + _PARTITIONS_A_GROUP] for first in range(0, len(pairs), _PARTITIONS_A_GROUP)
        ]
        score = partial(_shortlist, method, units, spill)
        return cls(list(corpus.spread(score, items, "Scoring strings")))

    def best(self, count: int) -> pl.DataFrame:
        """At most this many of each trend, with their `units`, `length`, `score`, and if they `rise`."""
        trends = [
            _best_first(pl.concat(held.within(0, min(count, len(held))).load() for held in trend)).head(count)
            for trend in zip(*self.shortlists, strict=True)
        ]
        return pl.concat(trends, rechunk=True)


@dataclass(frozen=True)
class _Sieve:
    method: Method
    widths: NDArray[np.uint8]
    sizes: Sizes
    wanted: int
    hash_ranges: int
    spill: Spill

    def sift(self, partition: Partition, records: Records) -> tuple[Held[pl.DataFrame], Enquiry | None]:
        """The partition's strings that may be words and have changed, and what their cohesion needs."""
        method, weight = self.method, partition.thinning
        scope = partition.scope(method.longest, method.least, len(self.sizes.texts))
        counted = count_strings(records, self.widths, scope)
        strings = counted.filter(_MAY_BE_A_WORD & method.is_whole())
        texts = strings["texts"].to_numpy() * float(weight)
        trend = np.sign(method.change(texts, self.sizes))
        strings, texts, trend = strings.filter(trend != 0), texts[trend != 0], trend[trend != 0]

        # The trend must hold with the loudest account turned down, on the side where the string is commoner.
        excess = excess_texts(strings, records.cells, records.places) * weight
        excess[trend > 0, :-1] = excess[trend < 0, -1] = 0
        change = method.change(texts - excess, self.sizes)
        uses = pl.col("uses").cast(pl.Int64) * weight
        strings = strings.drop("texts", "inside", "left_top", "right_top").with_columns(uses, change=change)
        strings = strings.filter(change * trend > 0)
        if not method.needs_cohesion:
            strings = _scored(strings, method).filter(pl.int_range(pl.len()).over(_RISES) < self.wanted)
        strings = strings.with_columns(units_of(strings, records))
        if not method.needs_cohesion:
            return self.spill.hold(strings), None
        enquiry = Enquiry.of(strings, counted.select("hash", uses), self.hash_ranges, self.spill)
        return self.spill.hold(strings), enquiry


def _shortlist(
    method: Method,
    units: int,
    spill: Spill,
    group: Sequence[tuple[Held[pl.DataFrame], Answers]],
    _: Work,
) -> _Shortlist:
    strings = pl.concat(
        with_cohesion(held.load(), answers, units) if answers else held.load() for held, answers in group
    )
    scored = _scored(strings, method).select("units", "length", "uses", "hash", "score", rise=_RISES)
    return spill.hold(scored.filter("rise")), spill.hold(scored.filter(~pl.col("rise")))


def _scored(strings: pl.DataFrame, method: Method) -> pl.DataFrame:
    return _best_first(strings.with_columns(score=method.score().cast(pl.Float64)).drop_nulls("score"))


def _best_first(strings: pl.DataFrame) -> pl.DataFrame:
    return strings.sort("score", "uses", "length", "hash", descending=True)
