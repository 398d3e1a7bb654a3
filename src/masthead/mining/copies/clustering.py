"""Comparing likely pairs in full, a batch of linked rows at a time."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.kernels.compiling import inlined, kernel
from masthead.mining.copies.alignment import Scratch, jaccard
from masthead.mining.copies.candidates import ROW_BITS, ROW_MASK
from masthead.mining.copies.differences import Blanks, is_edit, note_blanks
from masthead.mining.copies.grouping import root_of
from masthead.mining.copies.sketches import PLACES, agreement
from masthead.text.shingles import Tokens, tokenise
from masthead.text.utf8 import Utf8

_MOST_TRIES = 3
_MOST_UNEQUAL = 16
"""In length. A long, repetitive text would otherwise be read again for each short one that is like it."""


class Rules(NamedTuple):
    threshold: float
    fewest_agreeing: int
    measures_sketches: bool
    chained: bool
    numerals: NDArray[np.uint64]


def cluster_batch(
    rules: Rules,
    batch: pl.Series,
    places: NDArray[np.uint8],
    ranks: NDArray[np.int32],
    options: NDArray[np.int32],
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """For each text, which one is kept in its place, and their similarity.

    `ranks` are ascending. Options that are not among them are passed over.
    """
    texts, rows = tokenise(Utf8.of(batch), spelled=True), len(batch)
    scratch = Scratch.for_texts(int(np.diff(texts.starts).max()))
    numbers = ranks.searchsorted(options).clip(max=rows - 1)
    present = ranks[numbers] == options
    bounds = np.concatenate([[0], np.cumsum(present.sum(axis=1))])
    strict = np.zeros(rows, np.bool_)
    # A template shows itself only after some of its texts were merged, so then the batch is done again.
    for _ in range(2):
        kept, similarity, templates = np.arange(rows), np.ones(rows), np.zeros(rows, np.bool_)
        blanks = Blanks.of(texts)
        _cluster(
            texts,
            places,
            bounds,
            numbers[present],
            rules,
            strict,
            scratch,
            blanks,
            kept,
            similarity,
            templates,
        )
        strict = templates[kept]
        if rules.chained or not (strict & (kept != np.arange(rows))).any():
            break
    return kept, similarity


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
            if max(len(ours), len(theirs)) > _MOST_UNEQUAL * min(len(ours), len(theirs)):
                continue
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
