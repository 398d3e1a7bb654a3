"""What kind of change one gap between two texts is. Sizes are token weights."""

import functools
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.kernels.compiling import inlined
from masthead.text.alphabet import CODE_MASK, DIGIT, KIND_SHIFT, PUNCTUATION, SPACE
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
    Tokens,
    identity,
    tokenise,
    weight,
)
from masthead.text.utf8 import Utf8

ADDITION = 0
"""One text goes on where the other starts or stops."""
CREDIT = 1
"""At either end, and set off by punctuation: each text has its own source, tag or link."""
NUMBERING = 2
"""A number added at either end, such as that of a part."""
COMMENT = 3
"""Words of the row's own at either end, with no link, mention or hashtag among them."""
FRAME = 4
"""At either end of a long enough text, each has words of its own."""
SLIP = 5
"""A character lost, gained or garbled."""
SWAP = 6
"""One ideograph for another, which may be a slip or may be meant."""
INSERTION = 7
"""Words within the text that one side lacks."""
REWORDING = 8
DOUBTFUL = 9
"""A rewording or a name: the script has no capitals to tell them apart."""
FACT = 10
"""Another name or number."""
KINDS = 11

NAME = 6 * WORD_WEIGHT
"""The most that a name weighs."""
_AT, _COLON = ord("@"), ord(":")
_LINK_MARKS = tuple(map(ord, "/@#"))
_LONGEST_SEARCH = 24
_SHORTEST_WITH_A_SLIP = 4
"""In characters. `S7` is no slip for `S`."""


@functools.cache
def numerals() -> NDArray[np.uint64]:
    """English news style spells out small numbers."""
    words = "zero one two three four five six seven eight nine ten eleven twelve first second third fourth"
    return tokenise(Utf8.of(pl.Series([words]))).tokens


class Side(NamedTuple):
    """One text's tokens in a gap. The rest describes those that the other side lacks."""

    first: int
    last: int
    size: int
    longest_run: int
    traits: np.uint64
    digest: np.uint64


@inlined
def side_of(
    texts: Tokens,
    first: int,
    last: int,
    other_first: int,
    other_last: int,
    numerals: NDArray[np.uint64],
    telling: np.uint64,
) -> Side:
    """`telling` is a mask of the traits that mean something in this text."""
    tokens = texts.tokens
    size = run = longest_run = 0
    traits, digest = np.uint64(0), HASH_SEED
    for at in range(first, last):
        token, shared, facing = tokens[at], False, other_first + at - first
        if at - first < _LONGEST_SEARCH:
            for other_at in range(other_first, min(other_last, other_first + _LONGEST_SEARCH)):
                shared |= identity(tokens[other_at]) == identity(token)
        # A number in another's place is another fact: 2-1 is not 1-2.
        if facing < other_last and token & tokens[facing] & HAS_DIGIT:
            shared = identity(token) == identity(tokens[facing])
        if shared:
            run = 0
        else:
            size, run = size + weight(token), run + weight(token)
            longest_run = max(longest_run, run)
            traits, digest = traits | token, extend_hash(digest, identity(token))
    if size == WORD_WEIGHT:
        for numeral in numerals:
            if identity(tokens[first]) == identity(numeral):
                traits = traits & ~HAS_LETTER | HAS_DIGIT
    return Side(first, last, size, longest_run, traits & telling, digest)


@inlined
def kind_of_gap(texts: Tokens, ours: Side, theirs: Side, opens: bool, closes: bool) -> int:
    numbers = _is_number(ours) + _is_number(theirs)
    if ours.first == ours.last or theirs.first == theirs.last:
        if opens or closes:
            return NUMBERING if numbers else COMMENT if _is_comment(texts, ours) else ADDITION
        # Beside another number it is a part of that (2, 2.5), and at the end of a phrase it numbers that.
        after = min(ours.last, len(texts.tokens) - 1)
        beside = texts.tokens[max(ours.first - 1, 0)] | texts.tokens[after]
        if numbers and (beside & HAS_DIGIT or _breaks(texts, after)):
            return FACT
        return INSERTION if ours.size + theirs.size > IDEOGRAPH_WEIGHT else SLIP
    if closes and min(ours.size, theirs.size) <= 2 * WORD_WEIGHT and max(ours.size, theirs.size) > NAME:
        # One text was cut off in the middle of a word or a phrase.
        return COMMENT if _is_comment(texts, ours) else ADDITION
    if numbers < 2 and (
        (opens and _breaks(texts, ours.last) and _breaks(texts, theirs.last))
        or (closes and (_signs_off(texts, ours) or _signs_off(texts, theirs)))
        or (not closes and _is_attribution(texts, ours) and _is_attribution(texts, theirs))
    ):
        return CREDIT
    if (ours.traits & theirs.traits & IS_WORD) and _is_misspelling(texts, ours, theirs):
        return SLIP
    if ours.traits & theirs.traits & (HAS_DIGIT | HAS_CAPITAL):
        return FACT
    if numbers and (ours.traits & theirs.traits & IS_WORD or not (ours.size and theirs.size)):
        return FACT
    if min(ours.longest_run, theirs.longest_run) > IDEOGRAPH_WEIGHT:
        return REWORDING if ours.traits & theirs.traits & HAS_LETTER else DOUBTFUL
    return INSERTION if max(ours.longest_run, theirs.longest_run) > 2 * IDEOGRAPH_WEIGHT else SWAP


@inlined
def are_remarks(texts: Tokens, ours: Side, theirs: Side) -> bool:
    """Whether both sides are words of their own: more than a short name, a number, a link or a tag."""
    capitalised = ours.traits & theirs.traits & (HAS_CAPITAL | HAS_LETTER) == HAS_CAPITAL | HAS_LETTER
    return (
        min(ours.size, theirs.size) >= 3 * IDEOGRAPH_WEIGHT
        and max(ours.size, theirs.size) > 2 * WORD_WEIGHT
        and not (capitalised and max(ours.size, theirs.size) <= NAME)
        and not (_is_marked(texts, ours) and _is_marked(texts, theirs))
    )


@inlined
def _is_number(side: Side) -> int:
    return side.traits & (HAS_DIGIT | HAS_LETTER) == HAS_DIGIT and side.size <= 2 * WORD_WEIGHT


@inlined
def _breaks(texts: Tokens, at: int) -> bool:
    """Whether a new phrase starts at this token."""
    token = texts.tokens[at]
    between_words = token & IS_WORD != 0 and texts.tokens[at - 1] & IS_WORD != 0
    return bool(token & (AFTER_PUNCTUATION if between_words else AFTER_PUNCTUATION | AFTER_SPACE) != 0)


@inlined
def _is_comment(texts: Tokens, side: Side) -> bool:
    return side.size > 2 * IDEOGRAPH_WEIGHT and not _is_marked(texts, side)


@inlined
def _is_marked(texts: Tokens, side: Side) -> bool:
    """Whether it has a link, a mention or a hashtag."""
    marked = False
    for at in range(side.first, min(side.last, side.first + _LONGEST_SEARCH)):
        marked |= _before(texts, at) in _LINK_MARKS
    return marked


@inlined
def _signs_off(texts: Tokens, side: Side) -> bool:
    """Whether a text's last words are a phrase of their own, or end in a link, a mention or a hashtag."""
    return _breaks(texts, side.first) or _before(texts, side.last - 1) in _LINK_MARKS


@inlined
def _is_attribution(texts: Tokens, side: Side) -> bool:
    """Whether it is the name in a repost's `@name:`."""
    return bool(
        _before(texts, side.first) == _AT and texts.folded[texts.ends[side.last]] & CODE_MASK == _COLON
    )


@inlined
def _before(texts: Tokens, at: int) -> int:
    """The punctuation mark just before the token, or 0."""
    first = _trimmed(texts, np.int64(texts.ends[at]))
    return np.int64(texts.folded[first - 1] & CODE_MASK) if first > texts.ends[at] else 0  # type: ignore[return-value]


@inlined
def _is_misspelling(texts: Tokens, ours: Side, theirs: Side) -> bool:
    """Whether the sides are one character apart, in a way that makes no other name or number.

    A letter for a letter does (Iran, Iraq), and so does a digit more or less in a number.
    """
    folded, ends = texts.folded, texts.ends
    first, last = _trimmed(texts, np.int64(ends[ours.first])), np.int64(ends[ours.last])
    other_first, other_last = _trimmed(texts, np.int64(ends[theirs.first])), np.int64(ends[theirs.last])
    longer = max(last - first, other_last - other_first)
    while first < last and other_first < other_last and not (folded[first] ^ folded[other_first]) & CODE_MASK:
        first, other_first = first + 1, other_first + 1
    while (
        first < last
        and other_first < other_last
        and not (folded[last - 1] ^ folded[other_last - 1]) & CODE_MASK
    ):
        last, other_last = last - 1, other_last - 1
    if last - first > 1 or other_last - other_first > 1:
        return False
    kind = np.int64(folded[first] >> KIND_SHIFT) if first < last else SPACE
    other_kind = np.int64(folded[other_first] >> KIND_SHIFT) if other_first < other_last else SPACE
    if PUNCTUATION < kind < DIGIT or PUNCTUATION < other_kind < DIGIT:
        return True
    if ours.traits & theirs.traits & HAS_DIGIT and not ours.traits & theirs.traits & HAS_LETTER:
        return False
    # The digits that end a code, as in `A320`, number it.
    numbers_a_code = (
        DIGIT in (kind, other_kind) and last == ends[ours.last] and other_last == ends[theirs.last]
    )
    return bool(
        min(kind, other_kind) <= PUNCTUATION and longer >= _SHORTEST_WITH_A_SLIP and not numbers_a_code
    )


@inlined
def _trimmed(texts: Tokens, first: Any) -> int:
    """Past the spaces and punctuation before a token, but not past a number's sign."""
    folded = texts.folded
    while folded[first] >> KIND_SHIFT <= PUNCTUATION:
        if folded[first] >> KIND_SHIFT == PUNCTUATION and folded[first + 1] >> KIND_SHIFT == DIGIT:
            break
        first += 1
    return int(first)
