"""Whether what differs between two alike texts is editing, or makes them different stories.

Shared shingles cannot tell a repost from the next text out of the same template. So each gap between them
is judged, and the less the texts share, the less may differ. Sizes are token weights.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from masthead.kernels.compiling import inlined
from masthead.mining.copies.alignment import Scratch, find_gaps
from masthead.mining.copies.ends import before_link, join_ends, links_differ
from masthead.mining.copies.gaps import (
    ADDITION,
    COMMENT,
    CREDIT,
    DOUBTFUL,
    FACT,
    FRAME,
    INSERTION,
    KINDS,
    NAME,
    NUMBERING,
    REWORDING,
    SLIP,
    SWAP,
    Side,
    are_remarks,
    kind_of_gap,
    side_of,
)
from masthead.text.shingles import HAS_CAPITAL, HAS_DIGIT, HAS_LETTER, WORD_WEIGHT, Tokens, weight

_TINY = 8 * WORD_WEIGHT
"""Texts that share less are copies only if they are equal."""
_SHORT = 15 * WORD_WEIGHT
"""Texts that share less may differ only by a small addition at an end, and by slips from `_A_SLIP` up."""
_A_SLIP = 11 * WORD_WEIGHT
_AMPLE = 20 * WORD_WEIGHT
"""Texts that share this much may each have their own words at the ends."""
_LONG = 150 * WORD_WEIGHT
"""This much shared text excuses one changed name or number, and any rewording."""
_A_REWORDING = 10 * WORD_WEIGHT
_A_LONE_DOUBT = 60 * WORD_WEIGHT
"""In less, a doubtful change with no other edit is taken for a name."""
_MARGIN = 4
"""In tokens, at either end of a long text."""
_TOKENS_A_NUMBER = 6
"""A text with more numbers is a table, whose length excuses no change to them."""

_WEAK_HINT = 1
_STRONG_HINT = 2
_HINTS_OF_A_BLANK = 4


class Blanks(NamedTuple):
    """The evidence that kept texts are templates."""

    fills: NDArray[np.uint8]
    """For each token: a hash of what the last alike text put in its place."""
    hints: NDArray[np.uint8]
    """For each token: grows whenever that changes."""
    edited: NDArray[np.int64]
    """For each text: how many of those compared with it gave a hint."""

    @classmethod
    def of(cls, texts: Tokens) -> Self:
        fills, hints = np.zeros((2, len(texts.tokens) + 1), np.uint8)
        return cls(fills, hints, np.zeros(len(texts.starts) - 1, np.int64))


@inlined
def is_edit(
    texts: Tokens, row: int, other: int, scratch: Scratch, numerals: NDArray[np.uint64], strict: bool
) -> tuple[bool, int]:
    """After `jaccard`: whether the row is an edit of the other text, and how many gaps they have.

    `strict` lets it say nothing new. Afterwards each gap holds its fill, how much it hints at a template,
    and the other's token where it is.
    """
    tokens, gaps, counts = texts.tokens, scratch.gaps, scratch.counts
    start, other_start = texts.starts[row], texts.starts[other]
    end, other_end = texts.starts[row + 1], texts.starts[other + 1]
    stop, other_stop = start + before_link(texts, row), other_start + before_link(texts, other)
    found = find_gaps(tokens[start:stop], tokens[other_start:other_stop], other_end - other_start, scratch)
    size, numbers, capitals = _measure(texts, start, stop)
    matched = size
    for gap in range(found):
        matched -= _measure(texts, start + gaps[gap, 0], start + gaps[gap, 1])[0]
    ample, long, table = matched >= _AMPLE, size >= _LONG, _TOKENS_A_NUMBER * numbers > stop - start
    if ample:
        found = join_ends(gaps, found, stop - start, other_stop - other_start)
    # In a story typed in capitals, they mark no name.
    telling = ~HAS_CAPITAL if long and 4 * capitals > 3 * (stop - start) else ~np.uint64(0)
    shared, replaced, credited, last_change = size, 0, 0, np.uint64(0)
    for kind in range(KINDS):
        counts[kind] = 0
    relinked = links_differ(tokens[stop:end], tokens[other_stop:other_end])
    counts[CREDIT] = relinked
    for gap in range(found):
        first, last = start + gaps[gap, 0], start + gaps[gap, 1]
        other_first, other_last = other_start + gaps[gap, 2], other_start + gaps[gap, 3]
        ours = side_of(texts, first, last, other_first, other_last, numerals, telling)
        theirs = side_of(texts, other_first, other_last, first, last, numerals, telling)
        # A gap can be at an end only if it leaves both texts something.
        opens = first == start and other_first == other_start and last < stop and other_last < other_stop
        closes = last == stop and other_last == other_stop and first > start and other_first > other_start
        kind = kind_of_gap(texts, ours, theirs, opens, closes)
        if table and kind >= INSERTION and (ours.traits | theirs.traits) & HAS_DIGIT:
            kind = FACT
        elif long and min(first - start, stop - last) < _MARGIN:
            kind = ADDITION  # A headline, a dateline or a byline.
        elif (opens or closes) and are_remarks(texts, ours, theirs):
            # Around enough common text they frame a repost. Around less, they are what each has to say.
            kind = FRAME if ample else FACT
        elif closes and ample and kind >= INSERTION and (stop < end or other_stop < other_end):
            kind = kind if kind == FACT and max(ours.size, theirs.size) <= 2 * WORD_WEIGHT else FRAME
        elif not long and ours.size and theirs.size and _may_be_a_name(kind, ours):
            # What is replaced in the same way twice is a name.
            change = ours.digest ^ theirs.digest
            kind, last_change = FACT if change == last_change else kind, change
        counts[kind] += 1
        shared -= ours.size
        replaced += min(ours.size, theirs.size)
        credited += min(ours.size, theirs.size) * (ample and kind in (CREDIT, FRAME))
        gaps[gap, 0], gaps[gap, 1] = (
            np.int64(ours.digest % np.uint64(255)) + 1,
            _hint(kind, ours, theirs, long),
        )
        gaps[gap, 2] = min(other_first, other_stop - 1)
    if strict and (replaced or relinked or counts[FACT] or counts[NUMBERING] or counts[COMMENT]):
        return False, found
    other_size = _measure(texts, other_start, other_stop)[0]
    if 3 * (min(size, other_size) - shared) > shared and not long:
        return False, found  # Each has too much of its own to say.
    unshared = max(size, other_size) - shared
    return _allows(counts, shared, replaced - credited, unshared, long, table), found


@inlined
def _may_be_a_name(kind: int, ours: Side) -> bool:
    return kind in (SWAP, DOUBTFUL) or (kind == REWORDING and ours.size > WORD_WEIGHT)


@inlined
def _measure(texts: Tokens, start: int, stop: int) -> tuple[int, int, int]:
    """A text's size, and how many numbers and capitalised words it has."""
    size = numbers = capitals = 0
    for at in range(np.uint64(start), np.uint64(stop)):
        size += weight(texts.tokens[at])
        numbers += texts.tokens[at] & (HAS_DIGIT | HAS_LETTER) == HAS_DIGIT
        capitals += texts.tokens[at] & HAS_CAPITAL != 0
    return size, numbers, capitals


@inlined
def _allows(
    counts: NDArray[np.int64], shared: int, replaced: int, unshared: int, long: bool, table: bool
) -> bool:
    """`counts` has the number of gaps of each kind."""
    facts, rewordings = counts[FACT] + counts[NUMBERING], counts[REWORDING] + counts[DOUBTFUL]
    if shared < _SHORT:
        if facts or rewordings or counts[INSERTION] or counts[CREDIT]:
            return False
        return shared >= (_A_SLIP if counts[SLIP] or counts[SWAP] else _TINY) and 3 * unshared <= shared
    # A template makes no slips. Where there are some, one may have fallen on a name or a number.
    excused = counts[SLIP] + counts[SWAP] // 2
    if long:
        if not table:
            excused += shared // _LONG + (counts[INSERTION] + rewordings) // 2
        return bool(facts <= excused and 5 * replaced <= shared)
    if rewordings >= shared // _A_REWORDING:
        return False
    if counts[DOUBTFUL] == rewordings == 1 and not (counts[SLIP] or counts[SWAP]) and shared < _A_LONE_DOUBT:
        return False
    return bool(facts <= excused and 8 * replaced <= shared and 5 * unshared <= 3 * shared)


@inlined
def _hint(kind: int, ours: Side, theirs: Side, long: bool) -> int:
    if kind in (FACT, NUMBERING):
        return _STRONG_HINT
    if kind in (COMMENT, FRAME):
        return _WEAK_HINT
    if long or not (ours.size and theirs.size):
        return 0
    return _STRONG_HINT if kind >= REWORDING else _WEAK_HINT * (max(ours.size, theirs.size) <= NAME)


@inlined
def note_blanks(gaps: NDArray[np.int64], found: int, blanks: Blanks, other: int) -> bool:
    """After `is_edit`, whatever it said: whether the other text has now shown itself a template.

    Edits fall anywhere, but a template's texts all differ in the same place.
    """
    most = 0
    for gap in range(found):
        fill, hint, at = gaps[gap, 0], gaps[gap, 1], gaps[gap, 2]
        if hint and blanks.fills[at] != fill:
            blanks.fills[at], blanks.hints[at] = fill, min(blanks.hints[at] + hint, 255)
            most = max(most, blanks.hints[at])
    blanks.edited[other] += most > 0
    return bool(most >= _HINTS_OF_A_BLANK and 2 * most >= blanks.edited[other])
