"""Texts as runs of units, which are what strings are made of.

A unit is a word in a spaced script, a character in an unspaced one, and a syllable in Korean, whose
words carry their particles. Each unit records how it is joined to the one before it.
"""

import functools
import unicodedata
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.kernels.compiling import inlined, kernel
from masthead.text.alphabet import (
    CODE_MASK,
    DIGIT,
    IDEOGRAPH,
    KIND_SHIFT,
    LETTER,
    SPACE,
    SYLLABLE,
    UNSPACED,
    Alphabet,
    alphabet,
)
from masthead.text.folding import HASH_SEED, extend_hash, fold
from masthead.text.segmenting import HAN, chinese_cutter
from masthead.text.utf8 import Utf8

OPENING = 0
"""The first unit of a text."""
BREAK = 1
"""After punctuation or a line's end. No string reaches back across this joint or the one above."""
TOUCHING = 2
SPACED = 3
INSIDE = 4
"""A syllable that does not start its word."""
JOINT_BITS = 3
JOINT_MASK = (1 << JOINT_BITS) - 1

WORD_WIDTH = 3
"""A unit's width is about how many Chinese characters would say as much. That of a number is 0."""
WIDTH_MASK = np.uint64(3)

CUT = "\x1f"
"""What a segmenter's pieces are parted by."""

_CUT_BYTE = ord(CUT)
_ADDRESS = rf"(?:[Hh]ttps?://|www\.)[!-~]*|{CUT}"
_LAST_MARK = 0xAAE0
_LONGEST_CLITIC = 2


class Units(NamedTuple):
    """Text `i` has the units from `starts[i]` to `starts[i + 1]`."""

    starts: NDArray[np.int64]
    hashes: NDArray[np.uint64]
    """The low bits hold the unit's width."""
    joints: NDArray[np.uint8]
    spans: NDArray[np.int64]
    """Where each lies in `data`."""
    data: NDArray[np.uint8]


def split_units(texts: pl.Series, segmented: bool = False) -> Units:
    """With `segmented`, each of jieba's pieces is one unit, and so is a Korean word or a run of kana."""
    texts = texts.str.replace_all(_ADDRESS, "\n")
    buffer = Utf8.of(_with_cuts(texts) if segmented else texts)
    room = buffer.size
    units = Units(
        np.zeros(len(buffer) + 1, np.int64),
        np.empty(room, np.uint64),
        np.empty(room, np.uint8),
        np.empty((room, 2), np.int64),
        buffer.data,
    )
    folded, origins = np.empty(buffer.longest + 2, np.uint32), np.empty(buffer.longest + 2, np.int64)
    _split(buffer.starts, alphabet(), _marks(), segmented, folded, origins, units)
    found = units.starts[-1]
    return Units(units.starts, units.hashes[:found], units.joints[:found], units.spans[:found], buffer.data)


def _with_cuts(texts: pl.Series) -> pl.Series:
    cut = chinese_cutter()
    chinese = texts.str.contains(HAN).arg_true()
    # jieba gives every character back, so the only cuts to take out again are those in other scripts.
    pieces = pl.Series([CUT.join(cut(text)) for text in texts.gather(chinese)], dtype=pl.String)
    return texts.clone().scatter(chinese, pieces.str.replace_all(f"{CUT}?([^{HAN}{CUT}]){CUT}?", "$1"))


@functools.cache
def _marks() -> NDArray[np.bool_]:
    """By code point: the vowel and tone marks of unspaced scripts, which belong to their letter."""
    marks = np.zeros(_LAST_MARK + 1, np.bool_)
    codes = np.flatnonzero(alphabet().folded[:_LAST_MARK] >> KIND_SHIFT == UNSPACED)
    marks[codes] = [unicodedata.category(chr(code))[0] == "M" for code in codes]
    return marks


@inlined
def _kind(character: np.uint32) -> int:
    """Symbols and emoji count as ideographs in other kernels, but are no part of a word."""
    kind, code = np.int64(character >> KIND_SHIFT), character & CODE_MASK
    symbol = code < 0x3005 or 0x3190 <= code < 0x31F0 or 0x3200 <= code < 0x3400 or 0xFB00 <= code < 0x20000
    return 1 if kind == IDEOGRAPH and symbol else kind  # type: ignore[return-value]


@inlined
def _unit_end(folded: NDArray[np.uint32], first: int, marks: NDArray[np.bool_], segmented: bool) -> int:
    kind, last = _kind(folded[first]), first + 1
    if DIGIT <= kind <= LETTER:
        while DIGIT <= folded[last] >> KIND_SHIFT <= LETTER or (
            # The point of 3.5, and the comma of 1,000.
            folded[last - 1] >> KIND_SHIFT == DIGIT
            and (folded[last] & CODE_MASK == ord(".") or folded[last] & CODE_MASK == ord(","))
            and folded[last + 1] >> KIND_SHIFT == DIGIT
        ):
            last += 1
    elif segmented and kind != UNSPACED:
        while _kind(folded[last]) == kind:
            last += 1
    elif kind == UNSPACED:
        while marks[min(folded[last] & CODE_MASK, _LAST_MARK)]:
            last += 1
    return last


@inlined
def _joint(between: int, byte: int, before: int, kind: int, length: int) -> int:
    """How a unit of this `kind` and `length` follows one of kind `before`, across one character."""
    if byte == _CUT_BYTE:
        return TOUCHING
    if before < DIGIT or kind < DIGIT:
        return BREAK  # Unspaced scripts use a space as others use a comma.
    if between == SPACE:
        return SPACED if byte >= ord(" ") else BREAK
    # Covid-19 and O'Rourke hold together, and Issaly's does not.
    code = between & CODE_MASK
    return SPACED if code == ord("-") or (code == ord("'") and length > _LONGEST_CLITIC) else BREAK


@kernel
def _split(
    starts: NDArray[np.int64],
    letters: Alphabet,
    marks: NDArray[np.bool_],
    segmented: bool,
    folded: NDArray[np.uint32],
    origins: NDArray[np.int64],
    units: Units,
) -> None:
    data, hashes, joints, spans = units.data, units.hashes, units.joints, units.spans
    found = 0
    for row in range(len(starts) - 1):
        length = fold(data, starts[row], starts[row + 1], letters, folded, origins)
        last, ended, before = 0, -2, SPACE
        while last < length:
            first = last
            kind = _kind(folded[first])
            if kind < IDEOGRAPH:
                # A run of blanks is one space.
                if ended == first - 1 and folded[first] == SPACE and data[origins[ended]] == ord(" "):
                    ended = first
                last += 1
                continue
            last = _unit_end(folded, first, marks, segmented)
            state, lettered = HASH_SEED, False
            for at in range(first, last):
                state = extend_hash(state, folded[at])
                lettered |= folded[at] >> KIND_SHIFT == LETTER
            width = 1 if kind != DIGIT else 0
            if lettered and last - first > 1:
                width = WORD_WIDTH

            joint = BREAK if ended >= 0 else OPENING
            if first == ended:
                joint = INSIDE if kind == SYLLABLE and before == SYLLABLE else TOUCHING
            elif first == ended + 1:
                joint = _joint(folded[ended], data[origins[ended]], before, kind, last - first)
                if joint == BREAK and folded[ended] & CODE_MASK == ord("'") and min(before, kind) == LETTER:
                    continue
            hashes[found] = extend_hash(state, np.uint64(0)) & ~WIDTH_MASK | np.uint64(width)
            joints[found], spans[found, 0], spans[found, 1] = joint, origins[first], origins[last]
            found += 1
            ended, before = last, kind
        units.starts[row + 1] = found
