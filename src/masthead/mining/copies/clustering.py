"""Comparing likely pairs in full, a batch of linked rows at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.chunks import chunk_rows
from masthead.kernels.compiling import inlined, kernel
from masthead.mining.copies.alignment import Scratch, jaccard
from masthead.mining.copies.candidates import ROW_BITS, ROW_MASK, components, root_of
from masthead.mining.copies.differences import Blanks, is_edit, note_blanks
from masthead.mining.copies.sketches import PLACES, agreement
from masthead.text.shingles import Tokens, tokenise
from masthead.text.utf8 import Utf8

_BATCH_BYTES = 1 << 18
_MOST_TRIES = 3


class Rules(NamedTuple):
    threshold: float
    fewest_agreeing: int
    measures_sketches: bool
    chained: bool
    numerals: NDArray[np.uint64]


@dataclass(frozen=True)
class Batch:
    """Rows that no pair links to any row outside. Within each linked set they are in order."""

    rows: NDArray[np.int64]
    texts: pl.Series
    places: NDArray[np.uint8]
    pairs: NDArray[np.int64]
    """Sorted, and numbered within the batch."""


def batches(texts: pl.Series, places: NDArray[np.uint8], pairs: NDArray[np.int64]) -> Iterator[Batch]:
    if not len(pairs):
        return
    later, earlier = pairs >> ROW_BITS, pairs & ROW_MASK
    paired = np.zeros(len(texts), np.bool_)
    paired[later] = paired[earlier] = True
    rows = np.flatnonzero(paired)
    linked = np.sort(components(pairs, len(texts))[rows] << ROW_BITS | rows)
    rows, chosen = linked & ROW_MASK, texts.gather(linked & ROW_MASK)
    numbers = np.empty(len(texts), np.int64)
    numbers[rows] = np.arange(len(rows))
    pairs = np.sort(numbers[later] << ROW_BITS | numbers[earlier])

    bounds = np.flatnonzero(np.diff(linked >> ROW_BITS, prepend=-1, append=-1))
    sizes = np.concatenate([[0], np.cumsum(chosen.str.len_bytes().to_numpy(), dtype=np.int64)])
    for sets in chunk_rows(sizes[bounds], _BATCH_BYTES):
        first, last = int(bounds[sets.start]), int(bounds[sets.stop])
        own = pairs[slice(*pairs.searchsorted([first << ROW_BITS, last << ROW_BITS]))]
        yield Batch(
            rows[first:last], chosen[first:last], places[rows[first:last]], own - (first << ROW_BITS | first)
        )


def cluster_batch(rules: Rules, batch: Batch) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """For each of the batch's rows, the row kept in its place and their similarity."""
    texts, rows = tokenise(Utf8.of(batch.texts), spelled=True), len(batch.rows)
    scratch = Scratch.for_texts(int(np.diff(texts.starts).max()))
    bounds = batch.pairs.searchsorted(np.arange(rows + 1) << ROW_BITS)
    strict = np.zeros(rows, np.bool_)
    # A template shows itself only after some of its texts were merged, so then the batch is done again.
    for _ in range(2):
        kept, similarity, templates = np.arange(rows), np.ones(rows), np.zeros(rows, np.bool_)
        blanks = Blanks.of(texts)
        options = batch.pairs & ROW_MASK
        _cluster(
            texts, batch.places, bounds, options, rules, strict, scratch, blanks, kept, similarity, templates
        )
        strict = templates[kept]
        if rules.chained or not (strict & (kept != np.arange(rows))).any():
            break
    return batch.rows[kept], similarity


@kernel
def _cluster(
    texts: Tokens,
    places: NDArray[np.uint8],
    bounds: NDArray[np.int64],
    options: NDArray[np.int64],
    rules: Rules,
    strict: NDArray[np.bool_],
    scratch: Scratch,
    blanks: Blanks,
    kept: NDArray[np.int64],
    similarity: NDArray[np.float64],
    templates: NDArray[np.bool_],
) -> None:
    """In order, each row joins the most alike kept row that it is a copy of, or is kept itself.

    Its options are the rows kept in place of `options[bounds[row]:bounds[row + 1]]`. When chained, they
    are those rows themselves, and it joins up the clusters of all that it is a copy of.
    """
    starts, tokens = texts.starts, texts.tokens
    for row in range(len(kept)):
        for at in range(bounds[row], bounds[row + 1]):
            other = options[at] if rules.chained else kept[options[at]]
            options[at] = agreement(places, row, other) << ROW_BITS | ROW_MASK - other
        tries = 0
        while tries < _MOST_TRIES:
            best = _take_best(options, bounds[row], bounds[row + 1])
            agreeing, other = best >> ROW_BITS, ROW_MASK - (best & ROW_MASK)
            if agreeing < rules.fewest_agreeing:
                break
            root, other_root = root_of(kept, row), root_of(kept, other)
            if root == other_root:
                continue
            ours, theirs = tokens[starts[row] : starts[row + 1]], tokens[starts[other] : starts[other + 1]]
            alike = jaccard(ours, theirs, scratch)
            if rules.measures_sketches:
                alike = agreeing / PLACES
            tries += 1
            if alike < rules.threshold:
                continue
            copied, found = is_edit(texts, row, other, scratch, rules.numerals, strict[row] or strict[other])
            templates[other] |= note_blanks(scratch.gaps, found, blanks, other)
            if copied:
                kept[max(root, other_root)], similarity[row] = min(root, other_root), alike
                if not rules.chained:
                    break
                tries -= 1
    for row in range(len(kept)):
        kept[row] = kept[kept[row]]


@inlined
def _take_best(options: NDArray[np.int64], first: int, last: int) -> int:
    """The greatest of `options[first:last]`, which is struck out wherever it occurs; -1 once all are."""
    best = -1
    for at in range(first, last):
        best = max(best, options[at])
    for at in range(first, last):
        options[at] = -1 if options[at] == best else options[at]
    return best
