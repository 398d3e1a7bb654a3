"""The way from texts to clusters."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.errors import unknown_name
from masthead.mining.copies.candidates import ROW_BITS, first_equal, likely_pairs
from masthead.mining.copies.clustering import Rules, batches, cluster_batch
from masthead.mining.copies.gaps import numerals
from masthead.mining.copies.minhash import MinHash
from masthead.mining.copies.simhash import SimHash
from masthead.mining.copies.sketches import PLACES, Method, Sketches
from masthead.text.utf8 import text_chunks

METHODS: dict[str, Callable[..., Method]] = {"minhash": MinHash, "simhash": SimHash}


@dataclass(frozen=True)
class Copies:
    cluster: NDArray[np.int64]
    """For each row, the number of the first row of its cluster. A text without words is always alone."""
    similarity: NDArray[np.float64]
    """To that row; when chained, to some earlier row of the cluster."""

    @property
    def kept(self) -> NDArray[np.bool_]:
        return np.asarray(self.cluster == np.arange(len(self.cluster)))


def find_copies(
    texts: pl.Series,
    work: Work,
    *,
    method: Method | None = None,
    chained: bool = False,
    settled: int = 0,
) -> Copies:
    """Cluster the texts, so that each is a copy of the first in its cluster. The method is `MinHash()`.

    That is what makes the others safe to drop, but two clusters may then hold texts that are copies of each
    other. **A hold-out should pass `chained=True`** and keep each `cluster` on one side of its cut: a copy
    of a copy then shares the cluster too, however unlike the ends of the chain are.

    The first `settled` rows are an earlier archive: only equal texts among them are merged.
    """
    method = method or MinHash()
    sketches = _sketch_all(texts, method, work)
    first = first_equal(sketches.exact)
    kept, similarity = np.arange(len(texts)), np.ones(len(texts))
    distinct = np.flatnonzero((first == kept) & (sketches.exact != 0))
    pairs = likely_pairs(sketches, distinct, method.fewest_agreeing, work)
    linked = list(batches(texts, sketches.places, pairs[pairs.searchsorted(settled << ROW_BITS) :]))
    rules = Rules(
        float(method.threshold), method.fewest_agreeing, method.measures_sketches, chained, numerals()
    )
    results = work.map(partial(cluster_batch, rules), linked, "Comparing alike texts")
    for result, batch in zip(results, linked, strict=True):
        kept[batch.rows], similarity[batch.rows] = result
    return Copies(kept[first], similarity[first])


def choose_method(name: str | None, threshold: float | None) -> Method:
    chosen = (name or "minhash").strip().lower()
    if chosen not in METHODS:
        raise unknown_name("--method", chosen, METHODS)
    return METHODS[chosen]() if threshold is None else METHODS[chosen](threshold)


def _sketch_all(texts: pl.Series, method: Method, work: Work) -> Sketches:
    rows = len(texts)
    whole = Sketches(
        np.empty(rows, np.uint64),
        np.empty((rows, PLACES), np.uint8),
        np.empty((method.bands, rows), np.uint32),
    )
    done = 0
    for part in work.map(method.sketch, [texts[rows] for rows in text_chunks(texts)], "Looking for copies"):
        span = slice(done, done := done + len(part.exact))
        whole.exact[span], whole.places[span], whole.keys[:, span] = part
    return whole
