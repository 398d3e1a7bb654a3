"""The ends of two texts, where sources, tags and links go."""

import numpy as np
from numpy.typing import NDArray

from masthead.kernels.compiling import inlined
from masthead.text.alphabet import CODE_MASK
from masthead.text.shingles import AFTER_SPACE, IS_WORD, Tokens, identity

_COLON, _SLASH = ord(":"), ord("/")
_LONGEST_LINK = 32
_CHANCE_MATCH = 2
"""In tokens: so short a match beside a longer gap is no common text."""


@inlined
def before_link(texts: Tokens, row: int) -> int:
    """How many tokens the text has, less those of a web address that ends it."""
    start, stop, folded = texts.starts[row], texts.starts[row + 1], texts.folded
    for at in range(stop - 1, max(start + 1, stop - _LONGEST_LINK), -1):
        if texts.tokens[at] & AFTER_SPACE or not texts.tokens[at] & IS_WORD:
            break
        mark = np.int64(texts.ends[at])
        if folded[mark] & CODE_MASK == _COLON and folded[mark + 1] & CODE_MASK == _SLASH:
            return int(at - 1 - start)
    return int(stop - start)


@inlined
def links_differ(link: NDArray[np.uint64], other: NDArray[np.uint64]) -> bool:
    differ = len(link) != len(other)
    for at in range(min(len(link), len(other))):
        differ |= identity(link[at]) != identity(other[at])
    return differ and len(link) > 0 and len(other) > 0


@inlined
def join_ends(gaps: NDArray[np.int64], found: int, length: int, other_length: int) -> int:
    """Make one gap of those that only chance matches keep from an end; return how many gaps are left."""
    joined, reach, other_reach = 0, 0, 0
    while joined < found and _joins(gaps, joined, gaps[joined, 0] - reach, gaps[joined, 2] - other_reach):
        reach, other_reach = gaps[joined, 1], gaps[joined, 3]
        joined += 1
    if joined:
        gaps[0, 0], gaps[0, 1], gaps[0, 2], gaps[0, 3] = 0, reach, 0, other_reach
        for gap in range(joined, found):
            for column in range(4):
                gaps[gap - joined + 1, column] = gaps[gap, column]
        found -= joined - 1
    last, reach, other_reach = found, length, other_length
    while last > min(joined, 1) and _joins(
        gaps, last - 1, reach - gaps[last - 1, 1], other_reach - gaps[last - 1, 3]
    ):
        last -= 1
        reach, other_reach = gaps[last, 0], gaps[last, 2]
    if last < found:
        gaps[last, 1], gaps[last, 3], found = length, other_length, last + 1
    return found


@inlined
def _joins(gaps: NDArray[np.int64], gap: int, matched: int, other_matched: int) -> bool:
    longer = max(gaps[gap, 1] - gaps[gap, 0], gaps[gap, 3] - gaps[gap, 2])
    shorter = min(gaps[gap, 1] - gaps[gap, 0], gaps[gap, 3] - gaps[gap, 2])
    by_chance = matched <= _CHANCE_MATCH < longer and shorter > 0
    return bool(matched == other_matched and (matched == 0 or by_chance))
