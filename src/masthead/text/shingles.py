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
from masthead.text.folding import fold
from masthead.text.utf8 import Utf8

# A token's traits are the kinds of its own characters and of those that were skipped before it.
AFTER_SPACE = np.uint64(1 << SPACE)
AFTER_PUNCTUATION = np.uint64(1 << PUNCTUATION)
HAS_DIGIT = np.uint64(1 << DIGIT)
HAS_LETTER = np.uint64(1 << LETTER)
HAS_CAPITAL = np.uint64(1 << 7)
"""Also set on Chinese numerals and names of parts: to swap one is to change a fact, as with a name."""
IS_WORD = np.uint64(1 << DIGIT | 1 << LETTER | 1 << SYLLABLE)
_IS_IDEOGRAPH = np.uint64(1 << IDEOGRAPH)
_IS_UNSPACED = np.uint64(1 << UNSPACED)

WORD_WEIGHT = 5
IDEOGRAPH_WEIGHT = 3

_CAPITAL_SHIFT = 22
"""A bit that folded characters leave free."""
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_NONE = np.uint64(0)
_ONE = np.uint64(1)
_HAN_NUMERALS = "〇零一二两兩三四五六七八九十百千万萬亿億上中下"
_SIGNS = tuple(map(ord, "+-−$€£¥<>"))


class Tokens(NamedTuple):
    """Text `i` is `tokens[starts[i]:starts[i + 1]]`."""

    starts: NDArray[np.int64]
    tokens: NDArray[np.uint64]
    folded: NDArray[np.uint32]
    ends: NDArray[np.uint32]
    """Token `i`, with what was skipped before it, is `folded[ends[i]:ends[i + 1]]`."""


def tokenise(texts: Utf8, *, spelled: bool = False) -> Tokens:
    """Case, width, spacing and punctuation leave only traits. A number keeps its sign or currency.

    `folded` and `ends` mean something only if `spelled`.
    """
    room = texts.size + len(texts) + 1
    found = Tokens(
        np.zeros(len(texts) + 1, np.int64),
        np.empty(room, np.uint64),
        np.empty(room if spelled else texts.longest + 1, np.uint32),
        np.zeros(room if spelled else 2, np.uint32),
    )
    _tokenise(texts.data, texts.starts, _alphabet_with_capitals(), _STEPS, -int(spelled), *found)
    return found._replace(tokens=found.tokens[: found.starts[-1]])


@functools.cache
def _alphabet_with_capitals() -> Alphabet:
    folded = alphabet().folded
    capital = (folded >> KIND_SHIFT == LETTER) & (folded & CODE_MASK != np.arange(TABLE_SIZE))
    capital[list(map(ord, _HAN_NUMERALS))] = True
    return alphabet()._replace(folded=folded | capital.astype(np.uint32) << _CAPITAL_SHIFT)


def _step(kind: int, following: int) -> tuple[int, int, int, int]:
    """A mask for the hash so far, whether a token ends here, the trait, and whether this may be a sign."""
    goes_on = kind >= DIGIT and following >= DIGIT
    ends = kind > PUNCTUATION and not goes_on
    return -goes_on, ends, 1 << kind, (kind, following) == (PUNCTUATION, DIGIT)


# A table, since the compiler turns the same sums into branches, which are mispredicted at every word.
_STEPS = np.array([_step(*divmod(pair, 8)) for pair in range(64)]).astype(np.uint64)


@kernel
def _tokenise(
    data: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    letters: Alphabet,
    steps: NDArray[np.uint64],
    spelled: int,
    starts: NDArray[np.int64],
    tokens: NDArray[np.uint64],
    folded: NDArray[np.uint32],
    ends: NDArray[np.uint32],
) -> None:
    """Writes at every character, and moves on only where a token ends. `spelled` is a mask."""
    found = first = _NONE
    for row in range(len(starts) - 1):
        last = first + np.uint64(fold(data, offsets[row], offsets[row + 1], letters, folded[first:], None))
        state = traits = _NONE
        for at in range(first, last):
            character = np.uint64(folded[at])
            step = character >> np.uint64(KIND_SHIFT) << np.uint64(3) | np.uint64(
                folded[at + _ONE] >> KIND_SHIFT
            )
            code = character & np.uint64(CODE_MASK)
            if steps[step, 3] and _is_sign(code) and (at == first or folded[at - _ONE] >> KIND_SHIFT < DIGIT):
                step = np.uint64(DIGIT << 3 | DIGIT)
            state = (state << np.uint64(7) | state >> np.uint64(57)) + _spread(code)
            traits |= steps[step, 2] | character >> np.uint64(_CAPITAL_SHIFT - 7) & HAS_CAPITAL
            tokens[found] = state & ~np.uint64(0xFF) | traits
            ends[(found & np.uint64(spelled)) + _ONE] = at + _ONE
            found += steps[step, 1]
            state &= steps[step, 0]
            traits &= steps[step, 1] - _ONE
        starts[row + 1] = found
        first = last + _ONE & np.uint64(spelled)


@inlined
def _spread(code: np.uint64) -> np.uint64:
    """Not linear, or a step in one letter could be undone by 128 steps in the next."""
    product = code * _MULTIPLIER
    return product ^ product >> _HALF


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
        window = (window << np.uint64(push)) + (identity(token) * _MULTIPLIER >> _HALF)
        shingles[np.uint64(to) + at] = (window ^ window >> np.uint64(29)) * _MULTIPLIER >> _HALF
