"""Whether what differs between two alike texts is editing, or makes them different stories.

Shared shingles cannot tell a repost from the next text out of the same template. So each place where
they differ is judged, and the less the texts share, the less may differ. Sizes are token weights.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from masthead.kernels.compiling import inlined
from masthead.text.folding import HASH_SEED, extend_hash
from masthead.text.shingles import (
    AFTER_PUNCTUATION,
    AFTER_SPACE,
    HAS_CAPITAL,
    HAS_DIGIT,
    HAS_LETTER,
    IDEOGRAPH_WEIGHT,
    IS_WORD,
    WORD_WEIGHT,
    identity,
    weight,
)

_TINY = 8 * WORD_WEIGHT
"""Texts that share less are copies only if they are equal."""
_SHORT = 15 * WORD_WEIGHT
"""Texts that share less may differ only by a small addition at an end."""
_LONG = 150 * WORD_WEIGHT
"""This much shared text excuses one changed name or number, and any rewording."""
_A_REWORDING = 12 * WORD_WEIGHT
_SLIPS_A_FACT = 3
_SHARED_A_REPLACED = 5
_SHARED_AN_ADDED = 3
_NAME = 6 * WORD_WEIGHT
"""The most that a name weighs."""
_LONGEST_SEARCH = 24

TEMPLATE = 4
"""The `Blanks.changes` at which a place is a blank in a template."""


class Blanks(NamedTuple):
    """For each token of a kept text: what copies last put in its place, and how often that changed."""

    fills: NDArray[np.uint8]
    changes: NDArray[np.uint8]


class _Own(NamedTuple):
    """What one side of a gap has and the other lacks."""

    size: int
    longest_run: int
    traits: np.uint64
    digest: np.uint64


@inlined
def _own(
    text: NDArray[np.uint64],
    first: int,
    last: int,
    other: NDArray[np.uint64],
    other_first: int,
    other_last: int,
) -> _Own:
    size = run = longest_run = 0
    traits, digest = np.uint64(0), HASH_SEED
    for at in range(first, last):
        token, shared = text[at], False
        if at - first < _LONGEST_SEARCH:
            for other_at in range(other_first, min(other_last, other_first + _LONGEST_SEARCH)):
                shared |= identity(other[other_at]) == identity(token)
        # A number in another place is another fact: 2-1 is not 1-2.
        if shared and not (token & HAS_DIGIT and _moved(token, other, other_first + at - first, other_last)):
            run = 0
        else:
            size, run = size + weight(token), run + weight(token)
            longest_run = max(longest_run, run)
            traits, digest = traits | token, extend_hash(digest, identity(token))
    return _Own(size, longest_run, traits, digest)


@inlined
def _moved(number: np.uint64, other: NDArray[np.uint64], at: int, last: int) -> bool:
    return at < last and other[at] & HAS_DIGIT != 0 and identity(other[at]) != identity(number)


@inlined
def _breaks(text: NDArray[np.uint64], at: int) -> bool:
    """Whether a new phrase starts at this token."""
    if not 0 < at < len(text):
        return False
    between_words = text[at] & IS_WORD != 0 and text[at - 1] & IS_WORD != 0
    return bool(text[at] & (AFTER_PUNCTUATION if between_words else AFTER_PUNCTUATION | AFTER_SPACE) != 0)


@inlined
def _is_number(own: _Own) -> bool:
    return bool(own.traits & (HAS_DIGIT | HAS_LETTER) == HAS_DIGIT and own.size <= 2 * WORD_WEIGHT)


@inlined
def is_edit(
    row: NDArray[np.uint64], other: NDArray[np.uint64], gaps: NDArray[np.int64], found: int, strict: bool
) -> bool:
    """Whether the row is an edit of the other text. `strict` allows nothing to be replaced.

    Afterwards each gap holds, in its first two cells, its fill and how much it hints at a template.
    """
    shared = 0
    for token in row:
        shared += weight(token)
    facts = rewordings = slips = replaced = added = 0
    for gap in range(found):
        first, last, other_first, other_last = gaps[gap, 0], gaps[gap, 1], gaps[gap, 2], gaps[gap, 3]
        ours = _own(row, first, last, other, other_first, other_last)
        theirs = _own(other, other_first, other_last, row, first, last)
        shared -= ours.size
        opens, closes = first == 0 and other_first == 0, last == len(row) and other_last == len(other)
        hint = 0
        if not (ours.size and theirs.size):
            added += ours.size + theirs.size
            slips += not (opens or closes) or (first < last and other_first < other_last)
            facts += (opens or closes) and _is_number(ours if ours.size else theirs) and strict
        else:
            replaced += min(ours.size, theirs.size)
            set_off = (opens and (_breaks(row, last) or _breaks(other, other_last))) or (
                closes and (_breaks(row, first) or _breaks(other, other_first))
            )
            if set_off and not (_is_number(ours) and _is_number(theirs)):
                # A credit, a tag or a link.
                hint = np.int64(max(ours.size, theirs.size) <= _NAME)
            elif ours.traits & (HAS_DIGIT | HAS_CAPITAL) and theirs.traits & (HAS_DIGIT | HAS_CAPITAL):
                facts, hint = facts + 1, TEMPLATE // 2
            elif min(ours.longest_run, theirs.longest_run) > IDEOGRAPH_WEIGHT:
                rewordings, hint = rewordings + 1, -1
            else:
                slips += 1
        gaps[gap, 0], gaps[gap, 1] = np.int64(ours.digest % np.uint64(255)) + 1, hint

    if shared < _SHORT:
        return shared >= _TINY and not (facts or slips or replaced) and _SHARED_AN_ADDED * added <= shared
    if (strict and replaced) or _SHARED_A_REPLACED * replaced > shared:
        return False
    for gap in range(found):
        if gaps[gap, 1] < 0:
            gaps[gap, 1] = TEMPLATE // 2 * (shared < _LONG)
    if shared >= _LONG:
        return facts <= shared // _LONG + (slips + rewordings) // _SLIPS_A_FACT
    return facts <= slips // _SLIPS_A_FACT and rewordings < shared // _A_REWORDING


@inlined
def note_blanks(gaps: NDArray[np.int64], found: int, blanks: Blanks, start: int) -> bool:
    """After `is_edit`: whether the other text, which begins at `start`, has now shown itself a template.

    Edits fall anywhere, but a template's texts all differ in the same place.
    """
    template = False
    for gap in range(found):
        fill, hint, at = gaps[gap, 0], gaps[gap, 1], start + gaps[gap, 2]
        if hint and blanks.fills[at] != fill:
            blanks.fills[at], blanks.changes[at] = fill, min(blanks.changes[at] + hint, TEMPLATE)
            template |= blanks.changes[at] == TEMPLATE
    return template
