"""The way from texts to clusters."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.archive.memory import require_memory
from masthead.archive.spill import Held, Spill
from masthead.errors import MastheadError, unknown_name
from masthead.mining.copies.candidates import MOST_ROWS_A_PART, Sketched, find_options, first_equal
from masthead.mining.copies.clustering import Rules
from masthead.mining.copies.gaps import numerals
from masthead.mining.copies.grouping import flattened, group_rows, link
from masthead.mining.copies.minhash import MinHash
from masthead.mining.copies.shipping import Verdicts, compare_batches, manifests_of
from masthead.mining.copies.simhash import SimHash
from masthead.mining.copies.sketches import PLACES, Method
from masthead.text.utf8 import text_chunks

METHODS: dict[str, Callable[..., Method]] = {"minhash": MinHash, "simhash": SimHash}
_SKETCHING = "Looking for copies"
_ROOM_A_ROW = 1000
_KEPT_A_ROW = 150
"""Bytes, in the caller's process."""
_MOST_ROWS = 2**31 - 1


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
    spill, work = Spill(), replace(work, cluster=None)  # The texts are here, and too few to be worth sending.
    parts = [spill.hold(texts.to_frame("text"))]
    return find_copies_in_parts(parts, "text", work, spill, method=method, chained=chained, settled=settled)


def find_copies_in_parts(
    parts: Sequence[Held[pl.DataFrame]],
    column: str,
    work: Work,
    spill: Spill,
    *,
    order: NDArray[np.int64] | None = None,
    method: Method | None = None,
    chained: bool = False,
    settled: int = 0,
) -> Copies:
    """`find_copies` of one column of the parts, put end to end and then taken in this `order` of rows.

    The result is in that order too. It does not depend on how the rows are cut into parts. The caller's
    process holds a few numbers for each row, and never a text or a sketch.
    """
    method = method or MinHash()
    parts = [part.within(*span) for part in parts for span in _spans(len(part))]
    sketched, exact, sizes = _sketch_all(parts, column, method, work, spill)
    ranks = np.arange(len(exact), dtype=np.int32)
    if order is not None:
        ranks[order], exact, sizes = ranks.copy(), exact[order], sizes[order]
    first = first_equal(exact)
    distinct = (first == np.arange(len(first))) & (exact != 0)
    del exact
    options = find_options(sketched, np.where(distinct[ranks], ranks, -1), method, work, spill)
    for part in sketched:
        part.keys.discard()
    options[:settled] = -1
    groups = group_rows(options, sizes)
    manifests = manifests_of(list(map(len, parts)), ranks, options, groups, spill)
    batches = int(groups.batches.max(initial=0)) + 1
    del options, groups

    rules = Rules(
        float(method.threshold), method.fewest_agreeing, method.measures_sketches, chained, numerals()
    )
    verdicts = compare_batches(parts, column, sketched, manifests, batches, rules, work, spill)
    kept, similarity = _join_up(verdicts, len(first), chained)
    return Copies(kept[first], similarity[first])


def require_room(rows: int, work: Work) -> None:
    """Refuse, before the work starts, rows whose numbers alone would outgrow the memory."""
    if rows > _MOST_ROWS:
        raise MastheadError(f"Copies can be found among {_MOST_ROWS:,} rows at most, not {rows:,}.")
    # On a cluster the budget is a task's, and these numbers are the caller's.
    require_memory(_KEPT_A_ROW * rows, None if work.cluster else work.memory, f"Comparing {rows:,} rows")


def choose_method(name: str | None, threshold: float | None) -> Method:
    chosen = (name or "minhash").strip().lower()
    if chosen not in METHODS:
        raise unknown_name("--method", chosen, METHODS)
    return METHODS[chosen]() if threshold is None else METHODS[chosen](threshold)


def _spans(rows: int) -> Iterator[tuple[int, int]]:
    return pairwise([*range(0, max(rows, 1), MOST_ROWS_A_PART), rows])


def _sketch_all(
    parts: Sequence[Held[pl.DataFrame]], column: str, method: Method, work: Work, spill: Spill
) -> tuple[list[Sketched], NDArray[np.uint64], NDArray[np.uint32]]:
    """Each part's sketches, and each row's exact hash and size."""
    task, memory = partial(_sketch_part, column, method, spill), _ROOM_A_ROW * max(map(len, parts))
    sketched, exact, sizes = zip(*work.spread(task, parts, _SKETCHING, memory), strict=True)
    return list(sketched), np.concatenate(exact), np.concatenate(sizes)


def _sketch_part(
    column: str, method: Method, spill: Spill, part: Held[pl.DataFrame], work: Work
) -> tuple[Sketched, NDArray[np.uint64], NDArray[np.uint32]]:
    texts, rows, done = part.load(columns=[column]).to_series(), len(part), 0
    exact, places = np.empty(rows, np.uint64), np.empty((rows, PLACES), np.uint8)
    keys = np.empty((method.bands, rows), np.uint32)
    for chunk in work.map(method.sketch, [texts[rows] for rows in text_chunks(texts)], _SKETCHING):
        span = slice(done, done := done + len(chunk.exact))
        exact[span], places[span], keys[:, span] = chunk
    sizes = texts.str.len_bytes().fill_null(0).to_numpy()
    return Sketched(spill.hold(places), spill.hold(keys.ravel())), exact, sizes


def _join_up(
    verdicts: Iterable[Verdicts], rows: int, chained: bool
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    kept, similarity = np.arange(rows), np.ones(rows)
    for found in verdicts:
        if chained:
            link(kept, found.ranks, found.kept)
        else:
            kept[found.ranks] = found.kept
        np.minimum.at(similarity, found.ranks, found.similarity)
    if chained:
        return flattened(kept), similarity
    # A guest may have gained copies in one batch and been found a copy in its own. It has to stay.
    staying = kept[kept[kept] != kept]
    kept[staying], similarity[staying] = staying, 1
    return kept, similarity
