"""What the kernels know of each character: its folded form and how its script makes words.

Folding is NFKC and case folding, one character at a time. A folded character is a `uint32` with the
code point in its low bits and its kind from `KIND_SHIFT` up. Model files depend on both.
"""

import functools
import unicodedata
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SPACE = 0
PUNCTUATION = 1
IDEOGRAPH = 2
"""Means something alone: Han, kana, emoji."""
UNSPACED = 3
"""A letter of a script that puts no spaces between words, such as Thai."""
DIGIT = 4
LETTER = 5
SYLLABLE = 6
"""Hangul: spaced, but one character does the work of about three letters."""
INVISIBLE = 7
SEVERAL = 8
"""Folds to several characters; the code is a row of `Alphabet.expansions`."""

KIND_SHIFT = 24
CODE_BITS = 21
CODE_MASK = (1 << CODE_BITS) - 1
COMBINES = 1 << 23
"""Set in `Alphabet.folded` on a character that may join the one before it, as an accent does."""

TABLE_SIZE = 0x20000
"""Past this lie only ideographs and, from `FIRST_TAG`, invisible tags and private characters."""
FIRST_TAG = 0x40000

_KIND_OF_CATEGORY = {
    **dict.fromkeys(["Lu", "Ll", "Lt", "Lm", "Lo", "Mn", "Mc", "Nl"], LETTER),
    **dict.fromkeys(["Nd", "No"], DIGIT),
    **dict.fromkeys(["Zs", "Zl", "Zp", "Cc", "Cs", "Co"], SPACE),
    **dict.fromkeys(["Cf", "Me"], INVISIBLE),
    # Most characters that Python does not know yet are new emoji.
    **dict.fromkeys(["So", "Cn"], IDEOGRAPH),
}
_LETTER_BLOCKS = {
    IDEOGRAPH: [(0x3005, 0x3130), (0x31F0, 0x3200)],
    # Thai, Lao and Tibetan; Myanmar; Khmer; the Tai scripts; Javanese and more Myanmar.
    UNSPACED: [(0x0E00, 0x10A0), (0x1780, 0x1800), (0x1950, 0x1AB0), (0xA980, 0xAAE0)],
    SYLLABLE: [(0x1100, 0x1200)],
}
_HANGUL = range(0xAC00, 0xD7A4)
# Long stretches in which every character is of one kind and folds to itself. Skipping them makes the
# table several times quicker to build, which every command waits for.
_UNIFORM = [
    (0x3400, 0xA490, IDEOGRAPH),
    (_HANGUL.start, _HANGUL.stop, SYLLABLE),
    (0xD800, 0xF900, SPACE),
    (0x12000, 0x16800, IDEOGRAPH),
    (0x17000, 0x1D400, IDEOGRAPH),
]
_EXCEPTIONS = {
    0x200B: SPACE,  # The zero-width space separates words in Khmer and Thai.
    0x0640: INVISIBLE,  # Arabic tatweel only stretches a word.
    **dict.fromkeys(range(0xFE00, 0xFE10), INVISIBLE),  # Variation selectors.
}
_FOLDS = {"İ": "i", "‘": "'", "’": "'", "“": '"', "”": '"'}
_LONGEST_EXPANSION = 4


class Alphabet(NamedTuple):
    folded: NDArray[np.uint32]
    """By code point."""
    expansions: NDArray[np.uint32]
    """Rows of folded characters, padded with zeros."""
    pairs: NDArray[np.int64]
    """Sorted `base << CODE_BITS | accent` of the pairs that compose."""
    composed: NDArray[np.uint32]
    """The folded character that each pair makes."""


@functools.cache
def alphabet() -> Alphabet:
    kinds = np.full(TABLE_SIZE, -1, np.int64)
    for first, last, kind in _UNIFORM:
        kinds[first:last] = kind
    characters = list(map(chr, np.flatnonzero(kinds < 0).tolist()))
    kinds[kinds < 0] = [
        _KIND_OF_CATEGORY.get(name, PUNCTUATION) for name in map(unicodedata.category, characters)
    ]
    for kind, blocks in _LETTER_BLOCKS.items():
        for first, last in blocks:
            block = kinds[first:last]
            block[block == LETTER] = kind
    kinds[list(_EXCEPTIONS)] = list(_EXCEPTIONS.values())

    unfolded = np.where(kinds == SPACE, 0, kinds << KIND_SHIFT | np.arange(TABLE_SIZE)).astype(np.uint32)
    changing = [each for each in characters if unicodedata.decomposition(each) or each.casefold() != each]
    folded, expansions = _fold_table(unfolded, {*changing, *_FOLDS})
    pairs, composed = _compositions(changing)
    folded[np.isin(folded & CODE_MASK, pairs & CODE_MASK) & (folded >> KIND_SHIFT != SEVERAL)] |= COMBINES
    return Alphabet(folded, expansions, pairs, folded[composed])


def _fold_table(
    unfolded: NDArray[np.uint32], characters: set[str]
) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    folded = unfolded.copy()
    expansions: list[list[int]] = []
    for character in characters:
        form = _FOLDS.get(character) or unicodedata.normalize(
            "NFKC", unicodedata.normalize("NFKC", character).casefold()
        )
        if len(form) == 1 and ord(form) < TABLE_SIZE:
            folded[ord(character)] = unfolded[ord(form)]
        # Kernels size their buffers by a text's bytes, so no character may grow past its own.
        elif 1 < len(form) <= len(character.encode()) and form.isprintable() and " " not in form:
            folded[ord(character)] = SEVERAL << KIND_SHIFT | len(expansions)
            expansions.append([*map(ord, form), *[0] * (_LONGEST_EXPANSION - len(form))])
    return folded, unfolded[np.array(expansions)]


def _compositions(characters: list[str]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The pairs that NFC joins, and the code point of what each makes."""
    triples = [
        (*(int(part, 16) for part in parts), ord(character))
        for character in characters
        if len(parts := unicodedata.decomposition(character).split()) == 2
        and not parts[0].startswith("<")
        and unicodedata.is_normalized("NFC", character)
    ]
    triples.append((ord("i"), 0x0307, ord("i")))  # A decomposed İ, once its I is folded.
    # Hangul composes by rule: a lead and a vowel make a syllable, to which a final may be added.
    syllable = np.arange(_HANGUL.start, _HANGUL.stop)
    lead_and_vowel, final = np.divmod(syllable - _HANGUL.start, 28)
    lead, vowel = np.divmod(lead_and_vowel, 21)
    hangul = np.where(final, [syllable - final, 0x11A7 + final], [0x1100 + lead, 0x1161 + vowel])
    base, accent, composed = np.hstack([np.array(triples).T, np.vstack([hangul, syllable])])
    pairs = base << CODE_BITS | accent
    order = np.argsort(pairs)
    return pairs[order], composed[order]
