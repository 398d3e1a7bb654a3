"""From articles and readers' histories to ranked articles, with reasons."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.audience.catalogue import Catalogue
from masthead.audience.ranking import ALREADY_READ, NONE, Scratch, score_given
from masthead.audience.reads import faded
from masthead.audience.searching import Index, Search, search_best
from masthead.features.sparse import SparseRows
from masthead.features.stories import ALL_TEXT

_CHUNK_READERS = 1024
_LONGEST_QUOTE = 70
_READ_SCORE = -1000.0
"""Far under any real score."""


@dataclass(frozen=True)
class Recommender:
    """Readers are numbered from 0, and articles by row. Results have `reader, story, score, because`."""

    catalogue: Catalogue
    reads: SparseRows
    """By reader: articles, and how much each counts."""
    quotes: pl.Series
    work: Work

    @classmethod
    def of(
        cls,
        stories: pl.DataFrame,
        facets: pl.DataFrame,
        reads: pl.DataFrame,
        readers: int,
        half_life: float,
        work: Work,
    ) -> Self:
        """`reads` has `reader, story, time`. An article that was read again counts once, at the last time."""
        once = reads.group_by("reader", "story").agg(pl.col("time").max()).sort("reader", "story")
        rows = SparseRows(
            _starts(once["reader"], readers),
            once["story"].to_numpy().astype(np.uint32),
            once.select(faded(half_life, "reader")).to_series().to_numpy().astype(np.float32),
        )
        line = pl.col(ALL_TEXT).str.strip_chars().str.extract(r"\A(.*)")
        short = pl.when(line.str.len_chars() > _LONGEST_QUOTE).then(line.str.head(_LONGEST_QUOTE - 1) + "…")
        quotes = stories.select("like “" + short.otherwise(line) + "”").to_series()
        return cls(Catalogue.of(stories, facets, once, work), rows, quotes, work)

    def best(self, top: int) -> pl.DataFrame:
        """Each reader's `top` unread articles."""
        articles, readers = self.catalogue.articles, self.reads.height
        index = Index.of(articles, self.catalogue.columns, top)
        chosen, scores = np.full((readers, top), NONE), np.zeros((readers, top))
        reasons = np.zeros((readers, top, 2), np.int64)

        def search(run: slice) -> None:
            rooms = self._scratch(), Search.of(len(self.quotes), self.catalogue.columns, top)
            search_best(articles, index, self.reads.rows(run), *rooms, chosen[run], scores[run], reasons[run])

        self.work.run(search, self._runs(), "Recommending")
        found = chosen != NONE
        pairs = pl.DataFrame({"reader": found.nonzero()[0], "story": chosen[found]})
        return self._explained(pairs, scores[found], reasons[found])

    def scored(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """For these `reader, story` pairs. What was already read, or is a copy of it, comes last."""
        pairs = pairs.sort("reader")
        starts, given = (
            _starts(pairs["reader"], self.reads.height),
            pairs["story"].to_numpy().astype(np.int64),
        )
        scores, reasons = np.zeros(len(pairs)), np.zeros((len(pairs), 2), np.int64)

        def score(run: slice) -> None:
            own = self.reads.rows(run), starts[run.start : run.stop + 1]
            score_given(self.catalogue.articles, *own, given, self._scratch(), scores, reasons)

        self.work.run(score, self._runs(), "Ranking")
        return self._explained(pairs, scores, reasons)

    def _runs(self) -> list[slice]:
        return [slice(first, first + _CHUNK_READERS) for first in range(0, self.reads.height, _CHUNK_READERS)]

    def _scratch(self) -> Scratch:
        return Scratch.of(len(self.quotes), self.catalogue.columns)

    def _explained(
        self, pairs: pl.DataFrame, scores: NDArray[np.float64], reasons: NDArray[np.int64]
    ) -> pl.DataFrame:
        names, (like, facet) = self.catalogue.facet_names, reasons.T
        parts = pl.DataFrame(
            {
                "facet": _looked_up(names, facet - (self.catalogue.columns - len(names))),
                "like": _looked_up(self.quotes, like),
                "appeal": self.catalogue.appeal_names[pairs["story"]],
                "read": like == ALREADY_READ,
                "score": scores.round(6),
            }
        )
        personal = pl.concat_str("facet", "like", separator=", ", ignore_nulls=True).replace("", None)
        because = pl.when("read").then(pl.lit("already read")).otherwise(pl.coalesce(personal, "appeal"))
        score = pl.when("read").then(_READ_SCORE).otherwise("score")
        return pairs.hstack(parts.select(score=score, because=because))


def _starts(reader: pl.Series, readers: int) -> NDArray[np.int64]:
    return reader.to_numpy().searchsorted(np.arange(readers + 1))


def _looked_up(texts: pl.Series, places: NDArray[np.int64]) -> pl.Series:
    """Null at a negative place."""
    return texts.gather(pl.Series(places).cast(pl.UInt32, strict=False))
