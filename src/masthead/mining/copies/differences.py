"""Whether what differs between two alike texts is editing, or makes them different stories.

Shared shingles cannot tell a repost from the next text out of the same template. So each gap between them
is judged, and the less the texts share, the less may differ. Sizes are token weights.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from masthead.kernels.compiling import inlined
from masthead.mining.copies.alignment import Scratch
from masthead.mining.copies.gaps import (
    ADDITION,
    CREDIT,
    FACT,
    INSERTION,
    KINDS,
    NAME,
    NUMBERING,
    REWORDING,
    SLIP,
    SWAP,
    Side,
    kind_of_gap,
    side_of,
)
from masthead.text.shingles import HAS_DIGIT, HAS_LETTER, WORD_WEIGHT, Tokens, weight

_TINY = 8 * WORD_WEIGHT
"""Texts that share less are copies only if they are equal."""
_SHORT = 15 * WORD_WEIGHT
"""Texts that share less may differ only by a small addition at an end, and by slips from `_A_SLIP` up."""
_A_SLIP = 11 * WORD_WEIGHT
_LONG = 150 * WORD_WEIGHT
"""This much shared text excuses one changed name or number, and any rewording."""
_A_REWORDING = 10 * WORD_WEIGHT
_TOKENS_A_NUMBER = 6
"""A text with more numbers is a table, whose length excuses no change to them."""

_WEAK_HINT = 1
_STRONG_HINT = 2
_HINTS_OF_A_BLANK = 4


class Blanks(NamedTuple):
    """The evidence that kept texts are templates."""

    fills: NDArray[np.uint8]
    """For each token: a hash of what the last copy put in its place."""
    hints: NDArray[np.uint8]
    """For each token: grows whenever that changes."""
    edited: NDArray[np.int64]
    """For each text: how many of its copies replaced anything."""

    @classmethod
    def of(cls, texts: Tokens) -> Self:
        fills, hints = np.zeros((2, len(texts.tokens) + 1), np.uint8)
        return cls(fills, hints, np.zeros(len(texts.starts) - 1, np.int64))


@inlined
def is_edit(
    texts: Tokens,
    row: int,
    other: int,
    scratch: Scratch,
    found: int,
    numerals: NDArray[np.uint64],
    strict: bool,
) -> bool:
    """After `find_gaps`: whether the row is an edit of the other text. `strict` lets nothing be replaced.

    Afterwards each gap holds its fill, how much it hints at a template, and the other's token where it is.
    """
    gaps, counts = scratch.gaps, scratch.counts
    start, stop = texts.starts[row], texts.starts[row + 1]
    other_start, other_stop = texts.starts[other], texts.starts[other + 1]
    size, numbers = _measure(texts, start, stop)
    long, table = size >= _LONG, _TOKENS_A_NUMBER * numbers > stop - start
    shared, replaced = size, 0
    for kind in range(KINDS):
        counts[kind] = 0
    for gap in range(found):
        first, last = start + gaps[gap, 0], start + gaps[gap, 1]
        other_first, other_last = other_start + gaps[gap, 2], other_start + gaps[gap, 3]
        ours = side_of(texts, first, last, other_first, other_last, numerals)
        theirs = side_of(texts, other_first, other_last, first, last, numerals)
        # A gap can be at an end only if it leaves both texts something.
        opens = first == start and other_first == other_start and last < stop and other_last < other_stop
        closes = last == stop and other_last == other_stop and first > start and other_first > other_start
        kind = kind_of_gap(texts, ours, theirs, opens, closes)
        if table and kind >= INSERTION and (ours.traits | theirs.traits) & HAS_DIGIT:
            kind = FACT
        elif long and (opens or closes):
            kind = ADDITION  # A headline, a dateline or a byline.
        counts[kind] += 1
        shared -= ours.size
        replaced += min(ours.size, theirs.size)
        gaps[gap, 0], gaps[gap, 1] = (
            np.int64(ours.digest % np.uint64(255)) + 1,
            _hint(kind, ours, theirs, long),
        )
        gaps[gap, 2] = min(other_first, other_stop - 1)
    if strict and (replaced or counts[FACT] or counts[NUMBERING]):
        return False
    added = abs(size - _measure(texts, other_start, other_stop)[0])
    return _allows(counts, shared, replaced, added, long, table)


@inlined
def _measure(texts: Tokens, start: int, stop: int) -> tuple[int, int]:
    """A text's size, and how many numbers it has."""
    size = numbers = 0
    for at in range(np.uint64(start), np.uint64(stop)):
        size += weight(texts.tokens[at])
        numbers += texts.tokens[at] & (HAS_DIGIT | HAS_LETTER) == HAS_DIGIT
    return size, numbers


@inlined
def _allows(
    counts: NDArray[np.int64], shared: int, replaced: int, added: int, long: bool, table: bool
) -> bool:
    """`counts` has the number of gaps of each kind."""
    facts = counts[FACT] + counts[NUMBERING]
    if shared < _SHORT:
        if facts or counts[REWORDING] or counts[INSERTION] or counts[CREDIT]:
            return False
        return shared >= (_A_SLIP if counts[SLIP] or counts[SWAP] else _TINY) and 3 * added <= shared
    # A template makes no slips. Where there are some, one may have fallen on a name or a number.
    excused = counts[SLIP] + counts[SWAP] // 2
    if long:
        if not table:
            excused += shared // _LONG + (counts[INSERTION] + counts[REWORDING]) // 2
        return bool(facts <= excused and 3 * replaced <= shared)
    if counts[REWORDING] >= shared // _A_REWORDING:
        return False
    return bool(facts <= excused and 4 * replaced <= shared and 3 * added <= 2 * shared)


@inlined
def _hint(kind: int, ours: Side, theirs: Side, long: bool) -> int:
    if kind in (FACT, NUMBERING):
        return _STRONG_HINT
    if long or not (ours.size and theirs.size):
        return 0
    return _STRONG_HINT if kind == REWORDING else _WEAK_HINT * (max(ours.size, theirs.size) <= NAME)


@inlined
def note_blanks(gaps: NDArray[np.int64], found: int, blanks: Blanks, other: int) -> bool:
    """After `is_edit`: whether the other text has now shown itself a template.

    Edits fall anywhere, but a template's texts all differ in the same place.
    """
    most = 0
    for gap in range(found):
        fill, hint, at = gaps[gap, 0], gaps[gap, 1], gaps[gap, 2]
        if hint and blanks.fills[at] != fill:
            blanks.fills[at], blanks.hints[at] = fill, min(blanks.hints[at] + hint, 255)
            most = max(most, np.int64(blanks.hints[at]))
    blanks.edited[other] += most > 0
    return bool(most >= _HINTS_OF_A_BLANK and 2 * most >= blanks.edited[other])
