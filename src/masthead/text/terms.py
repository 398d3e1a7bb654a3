"""The hashing kernel: texts to counted terms, with no Python string made.

Spaced scripts give words, word pairs and pieces of words. Unspaced ones give characters and short runs
of them. A term is a 64-bit hash whose low bits say which of these it is.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from masthead.kernels.compiling import inlined, kernel
from masthead.text.alphabet import (
    DIGIT,
    IDEOGRAPH,
    KIND_SHIFT,
    PUNCTUATION,
    SPACE,
    SYLLABLE,
    UNSPACED,
    Alphabet,
    alphabet,
)
from masthead.text.folding import HASH_SEED, extend_hash, fold
from masthead.text.utf8 import Utf8

WORD = 0
"""A word, or a character that stands for one."""
RUN = 1
"""Neighbouring characters of an unspaced script."""
PIECE = 2
"""Part of a word."""
PAIR = 3
"""Two neighbouring words."""
EDGE = 4
"""The word that opens or closes the text."""
NUMBER = 5
MARK = 6
"""A punctuation mark."""
FACT = 7
"""The value of a column that is no text."""
TERM_KINDS = 8

MOST_TERMS_A_BYTE = 6
_KIND_MASK = np.uint64(TERM_KINDS - 1)
_LONGEST_RUN = 4
_SLOTS_A_TERM = 4
_FEWEST_SLOTS = 4096


class TermRules(NamedTuple):
    """How many of a text's first words also give pairs, and how many give pieces."""

    paired_words: int
    pieced_words: int
    paired_marks: bool = False
    """Whether a punctuation mark pairs with its neighbours, where otherwise it parts them."""


class TermCounts(NamedTuple):
    """Text `i` has each of `terms[starts[i]:starts[i + 1]]`, as often as `counts` says."""

    starts: NDArray[np.int64]
    terms: NDArray[np.uint64]
    counts: NDArray[np.float32]


@inlined
def kind_of(term: np.uint64) -> int:
    return np.int64(term & _KIND_MASK)  # type: ignore[return-value]


@inlined
def _emit(
    terms: NDArray[np.uint64],
    spans: NDArray[np.int64] | None,
    found: int,
    state: np.uint64,
    kind: int,
    first: int,
    last: int,
) -> int:
    # One more round, so that the low bits depend on the whole of the last character too.
    terms[np.uint64(found)] = extend_hash(state, np.uint64(kind)) & ~_KIND_MASK | np.uint64(kind)
    if spans is not None:
        spans[found, 0], spans[found, 1] = first, last
    return found + 1


@inlined
def _paired(first: np.uint64, second: np.uint64) -> np.uint64:
    return extend_hash(extend_hash(first, np.uint64(0)), second)


@inlined
def _emit_pieces(
    folded: NDArray[np.uint32],
    first: int,
    last: int,
    terms: NDArray[np.uint64],
    spans: NDArray[np.int64] | None,
    found: int,
) -> int:
    """Pieces of the word at `folded[first:last]`, with a space counted at either end of it."""
    shortest, longest = (2, 3) if folded[first] >> KIND_SHIFT == SYLLABLE else (3, 5)
    for begin in range(first - 1, last + 2 - shortest):
        state = HASH_SEED
        for at in range(begin, min(begin + longest, last + 1)):
            state = extend_hash(state, folded[np.uint64(at)] if first <= at < last else np.uint32(0))
            if at - begin + 1 >= shortest:
                found = _emit(terms, spans, found, state, PIECE, first, last)
    return found


@inlined
def walk(
    folded: NDArray[np.uint32],
    length: int,
    rules: TermRules,
    terms: NDArray[np.uint64],
    spans: NDArray[np.int64] | None,
) -> int:
    """Write every term of one folded text, repeats included; return how many.

    `spans` gets the characters that each stands for: for a piece, its whole word.
    """
    found = words = last = 0
    previous, previous_kind, previous_first, previous_last = HASH_SEED, SPACE, 0, 0
    while last < length:
        first = last
        last += 1
        kind = folded[np.uint64(first)] >> KIND_SHIFT
        if kind == SPACE:
            continue
        state = extend_hash(HASH_SEED, folded[np.uint64(first)])
        if kind == PUNCTUATION:
            found = _emit(terms, spans, found, state, MARK, first, last)
            if not rules.paired_marks:
                previous_kind = SPACE
                continue
            if previous_kind != SPACE:
                found = _emit(terms, spans, found, _paired(previous, state), PAIR, previous_first, last)
            previous, previous_kind, previous_first, previous_last = state, kind, first, last
            continue

        if kind >= DIGIT:
            while folded[np.uint64(last)] >> KIND_SHIFT >= DIGIT:
                kind = max(kind, folded[np.uint64(last)] >> KIND_SHIFT)
                state = extend_hash(state, folded[np.uint64(last)])
                last += 1
            if kind != DIGIT and words < rules.pieced_words:
                found = _emit_pieces(folded, first, last, terms, spans, found)
        found = _emit(terms, spans, found, state, NUMBER if kind == DIGIT else WORD, first, last)

        if kind == UNSPACED:
            run = state
            for at in range(last, first + _LONGEST_RUN):
                if folded[at] >> KIND_SHIFT != UNSPACED:
                    break
                run = extend_hash(run, folded[at])
                found = _emit(terms, spans, found, run, RUN if at == last else PIECE, first, at + 1)
        elif previous_kind != SPACE:
            unspaced = kind == IDEOGRAPH or previous_kind == IDEOGRAPH
            if unspaced or words < rules.paired_words:
                pair = _paired(previous, state)
                found = _emit(terms, spans, found, pair, RUN if unspaced else PAIR, previous_first, last)
        if words == 0:
            found = _emit(terms, spans, found, state, EDGE, first, last)
        words += 1
        previous, previous_kind, previous_first, previous_last = state, kind, first, last
    if words > 1:
        found = _emit(terms, spans, found, ~previous, EDGE, previous_first, previous_last)
    return found


def count_terms(texts: Utf8, rules: TermRules) -> TermCounts:
    """Each text's distinct terms, in the order in which they first occur."""
    room = MOST_TERMS_A_BYTE * texts.size
    counted = TermCounts(
        np.zeros(len(texts) + 1, np.int64), np.empty(room, np.uint64), np.empty(room, np.float32)
    )
    folded = np.empty(texts.longest + 1, np.uint32)
    # Pages that are never touched cost nothing, and most of these are not.
    slots = np.zeros(max(_FEWEST_SLOTS, 2 * _SLOTS_A_TERM * MOST_TERMS_A_BYTE * texts.longest), np.uint32)
    _count_terms(texts.data, texts.starts, alphabet(), rules, folded, slots, counted)
    total = counted.starts[-1]
    return TermCounts(counted.starts, counted.terms[:total], counted.counts[:total])


@kernel
def _count_terms(
    data: NDArray[np.uint8],
    starts: NDArray[np.int64],
    letters: Alphabet,
    rules: TermRules,
    folded: NDArray[np.uint32],
    slots: NDArray[np.uint32],
    counted: TermCounts,
) -> None:
    for row in range(len(starts) - 1):
        length = fold(data, starts[row], starts[row + 1], letters, folded, None)
        found = walk(folded, length, rules, counted.terms[counted.starts[row] :], None)
        counted.starts[row + 1] = _merge_repeats(
            counted.terms, counted.counts, counted.starts[row], found, slots
        )


@inlined
def _merge_repeats(
    terms: NDArray[np.uint64], counts: NDArray[np.float32], first: int, found: int, slots: NDArray[np.uint32]
) -> np.uint64:
    """Keep the first of each of the terms `found` from `first` on, in place. Returns where they now stop.

    A slot holds the place after its term. Those of earlier texts count as empty, so none is ever cleared.
    """
    size = _FEWEST_SLOTS
    while size < _SLOTS_A_TERM * found:
        size *= 2
    one, mask, kept = np.uint64(1), np.uint64(size - 1), np.uint64(first)
    for at in range(np.uint64(first), np.uint64(first + found)):
        term = terms[at]
        place = term >> np.uint64(32) & mask
        while slots[place] > np.uint64(first) and terms[slots[place] - one] != term:
            place = place + one & mask
        if slots[place] > np.uint64(first):
            counts[slots[place] - one] += 1
        else:
            terms[kept], counts[kept] = term, 1
            kept += one
            slots[place] = kept
    return kept


def locate_terms(
    texts: Utf8, rules: TermRules
) -> tuple[NDArray[np.int64], NDArray[np.uint64], NDArray[np.int64]]:
    """Every occurrence of a term: its text, its hash, and where it starts and stops in `texts.data`."""
    room = MOST_TERMS_A_BYTE * texts.size
    found, terms, spans = (
        np.empty(len(texts), np.int64),
        np.empty(room, np.uint64),
        np.empty((room, 2), np.int64),
    )
    folded, origins = np.empty(texts.longest + 1, np.uint32), np.empty(texts.longest + 1, np.int64)
    _locate_terms(texts.data, texts.starts, alphabet(), rules, folded, origins, found, terms, spans)
    rows = np.repeat(np.arange(len(texts)), found)
    return rows, terms[: len(rows)], spans[: len(rows)]


@kernel
def _locate_terms(
    data: NDArray[np.uint8],
    starts: NDArray[np.int64],
    letters: Alphabet,
    rules: TermRules,
    folded: NDArray[np.uint32],
    origins: NDArray[np.int64],
    found: NDArray[np.int64],
    terms: NDArray[np.uint64],
    spans: NDArray[np.int64],
) -> None:
    total = 0
    for row in range(len(found)):
        length = fold(data, starts[row], starts[row + 1], letters, folded, origins)
        found[row] = walk(folded, length, rules, terms[total:], spans[total:])
        for at in range(total, total + found[row]):
            spans[at, 0], spans[at, 1] = origins[spans[at, 0]], origins[spans[at, 1]]
        total += found[row]
