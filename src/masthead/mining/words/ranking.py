"""From a corpus to its candidate words: each partition is counted and sifted alone, and few rows remain."""

from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.mining.words.accounts import excess_texts
from masthead.mining.words.cohesion import with_cohesion
from masthead.mining.words.corpus import Corpus
from masthead.mining.words.counting import Scope, count_strings
from masthead.mining.words.methods import Method, Sizes
from masthead.mining.words.timeline import Timeline

_MAY_BE_A_WORD = (pl.col("width") >= 2) & (2 * pl.col("inside") <= pl.col("uses"))
"""Not a lone character, a number, or the end of a Korean word."""


def rank_strings(corpus: Corpus, timeline: Timeline, method: Method, wanted: int, work: Work) -> pl.DataFrame:
    """Strings with their `change` and `score`, best first: at least the best `wanted` of each trend."""
    scope = Scope(method.longest, method.least, timeline.period_starts)
    sift = partial(_sift, corpus, timeline.accounts, scope, method, wanted)
    shortlists, counted = zip(*work.map(sift, corpus.partitions(), "Counting strings"), strict=True)
    strings = pl.concat(shortlists)
    if method.needs_cohesion:
        strings = with_cohesion(strings, pl.concat(counted), corpus)
    return _by_score(strings, method)


def _sift(
    corpus: Corpus, accounts: NDArray[np.int32], scope: Scope, method: Method, wanted: int, partition: slice
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The partition's strings that may be words and have changed, and the counts that cohesion needs."""
    counted = count_strings(corpus, scope, partition)
    period_units = np.diff(corpus.starts[scope.period_starts])
    sizes = Sizes(np.diff(scope.period_starts).astype(np.float64), np.maximum(period_units, 1.0))
    strings = counted.filter(_MAY_BE_A_WORD & method.is_whole())
    texts = strings["texts"].to_numpy().astype(np.float64)
    trend = np.sign(method.change(texts, sizes))
    strings, texts, trend = strings.filter(trend != 0), texts[trend != 0], trend[trend != 0]

    # The trend must hold with the loudest account turned down, on the side where the string is commoner.
    excess = excess_texts(strings, corpus, accounts, scope.period_starts)
    excess[trend > 0, :-1] = excess[trend < 0, -1] = 0
    change = method.change(texts - excess, sizes)
    strings = strings.drop("texts").with_columns(change=change).filter(change * trend > 0)
    if method.needs_cohesion:
        return strings, counted.select("hash", "uses")
    best = _by_score(strings, method).filter(pl.int_range(pl.len()).over(pl.col("change") > 0) < wanted)
    return best, pl.DataFrame()


def _by_score(strings: pl.DataFrame, method: Method) -> pl.DataFrame:
    scored = strings.with_columns(score=method.score().cast(pl.Float64)).drop_nulls("score")
    return scored.sort("score", "uses", "length", "first", descending=[True, True, True, False])
