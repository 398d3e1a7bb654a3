"""Texts as tokens and shingles, which is how copies are compared.

A token is a word, or one character of a script without spaces. It is a hash whose low byte holds its
traits. A shingle is a short run of tokens: two words, three ideographs, or six letters of Thai.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from masthead.kernels.compiling import inlined, kernel
from masthead.text.alphabet import (
    CODE_MASK,
    DIGIT,
    IDEOGRAPH,
    KIND_SHIFT,
    LETTER,
    PUNCTUATION,
    SPACE,
    SYLLABLE,
    TABLE_SIZE,
    UNSPACED,
    Alphabet,
    alphabet,
)
from masthead.text.folding import HASH_SEED, fold
from masthead.text.utf8 import Utf8

# A token's traits are the kinds of its own characters and of those that were skipped before it.
AFTER_SPACE = np.uint64(1 << SPACE)
AFTER_PUNCTUATION = np.uint64(1 << PUNCTUATION)
HAS_DIGIT = np.uint64(1 << DIGIT)
HAS_LETTER = np.uint64(1 << LETTER)
HAS_CAPITAL = np.uint64(1 << 7)
IS_WORD = np.uint64(1 << DIGIT | 1 << LETTER | 1 << SYLLABLE)
_IS_IDEOGRAPH = np.uint64(1 << IDEOGRAPH)
_IS_UNSPACED = np.uint64(1 << UNSPACED)
_TRAITS = np.uint64(0xFF)

WORD_WEIGHT = 5
IDEOGRAPH_WEIGHT = 3

_CAPITAL_SHIFT = 22
"""A bit that folded characters leave free."""
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_NONE = np.uint64(0)
_ONE = np.uint64(1)
_SIGNS = tuple(map(ord, "+-−$€£¥<>"))


class Tokens(NamedTuple):
    """Text `i` is `tokens[starts[i]:starts[i + 1]]`."""

    starts: NDArray[np.int64]
    tokens: NDArray[np.uint64]


def tokenise(texts: Utf8) -> Tokens:
    """Case, width, spacing and punctuation leave only traits. A number keeps its sign or currency."""
    starts, tokens = np.zeros(len(texts) + 1, np.int64), np.empty(texts.size + 1, np.uint64)
    folded = np.empty(texts.longest + 1, np.uint32)
    _tokenise(texts.data, texts.starts, _alphabet_with_capitals(), folded, starts, tokens)
    return Tokens(starts, tokens[: starts[-1]])


@functools.cache
def _alphabet_with_capitals() -> Alphabet:
    folded = alphabet().folded
    lowered = (folded >> KIND_SHIFT == LETTER) & (folded & CODE_MASK != np.arange(TABLE_SIZE))
    return alphabet()._replace(folded=folded | lowered.astype(np.uint32) << _CAPITAL_SHIFT)


@kernel
def _tokenise(
    data: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    letters: Alphabet,
    folded: NDArray[np.uint32],
    starts: NDArray[np.int64],
    tokens: NDArray[np.uint64],
) -> None:
    """Writes at every character and moves on only where a token ends: a branch there would be mispredicted."""
    found = _NONE
    for row in range(len(starts) - 1):
        state = traits = _NONE
        for at in range(np.uint64(fold(data, offsets[row], offsets[row + 1], letters, folded, None))):
            character = np.uint64(folded[at])
            kind, following = np.int64(character) >> KIND_SHIFT, folded[at + _ONE] >> KIND_SHIFT
            code = character & np.uint64(CODE_MASK)
            if (kind == PUNCTUATION) & (following == DIGIT) and not state and _is_sign(code):
                kind = np.int64(DIGIT)
            state = (state << np.uint64(7) | state >> np.uint64(57)) + (code ^ HASH_SEED) * _MULTIPLIER
            traits |= _ONE << np.uint64(kind) | character >> np.uint64(_CAPITAL_SHIFT - 7) & HAS_CAPITAL
            tokens[found] = (state ^ state >> _HALF) * _MULTIPLIER & ~_TRAITS | traits
            goes_on = np.uint64((kind >= DIGIT) & (following >= DIGIT))
            ends = np.uint64(kind > PUNCTUATION) ^ goes_on
            found += ends
            state &= _NONE - goes_on
            traits &= ends - _ONE
        starts[row + 1] = found


@inlined
def _is_sign(code: np.uint64) -> bool:
    found = False
    for sign in _SIGNS:
        found |= np.int64(code) == sign
    return found


@inlined
def identity(token: np.uint64) -> np.uint64:
    """The token without its traits."""
    return token >> np.uint64(8)


@inlined
def weight(token: np.uint64) -> int:
    """About how much the token says, in letters of English."""
    return WORD_WEIGHT if token & IS_WORD else IDEOGRAPH_WEIGHT if token & _IS_IDEOGRAPH else 1


@inlined
def write_shingles(
    tokens: NDArray[np.uint64], first: int, last: int, shingles: NDArray[np.uint32], to: int
) -> None:
    """Put the shingle that ends at each of `tokens[first:last]` in `shingles[to:]`."""
    window = _NONE
    for at in range(np.uint64(last - first)):
        token = tokens[np.uint64(first) + at]
        # Each token pushes older ones out of the 64 bits, by as much as it says.
        push = 32 - 10 * ((token & _IS_IDEOGRAPH) != 0) - 21 * ((token & _IS_UNSPACED) != 0)
        window = (window << np.uint64(push)) + (token >> _HALF)
        shingles[np.uint64(to) + at] = (window ^ window >> np.uint64(29)) * _MULTIPLIER >> _HALF
