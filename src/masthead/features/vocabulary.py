"""Numbers terms densely, in the order in which they were first seen."""

import numpy as np
from numpy.typing import NDArray

from masthead.kernels.compiling import inlined, kernel
from masthead.kernels.lanes import prefetch
from masthead.text.terms import TERM_KINDS, kind_of

FIRST_KNOWN = TERM_KINDS
"""Columns before this stand for unknown terms, one for each kind."""

_LOOK_AHEAD = 24
_HALF = np.uint64(32)
_LOW_HALF = np.uint64(0xFFFFFFFF)


class Vocabulary:
    """An open-addressing table. A term's high half picks its slot; the slot holds its low half and column.

    That makes a look-up one cache miss, which is fetched ahead.
    """

    def __init__(self, terms: NDArray[np.uint64] | None = None) -> None:
        """`terms` are another vocabulary's, or a selection of them that keeps the unknown columns."""
        self._terms = np.arange(FIRST_KNOWN, dtype=np.uint64) if terms is None else terms
        self.size = len(self._terms)
        self._build(2 * self.size)

    @property
    def terms(self) -> NDArray[np.uint64]:
        """The term of each column."""
        return self._terms[: self.size]

    def find(self, terms: NDArray[np.uint64]) -> NDArray[np.uint32]:
        columns = np.empty(len(terms), np.uint32)
        _find(self._slots, terms, columns)
        return columns

    def add(self, terms: NDArray[np.uint64]) -> NDArray[np.uint32]:
        """Like `find`, giving new terms the next columns."""
        if self.size + len(terms) > len(self._terms):
            room = 2 * (self.size + len(terms))
            self._terms = np.concatenate([self.terms, np.empty(room - self.size, np.uint64)])
            self._build(room)
        columns = np.empty(len(terms), np.uint32)
        self.size = _add(self._slots, self._terms, self.size, terms, columns)
        return columns

    def _build(self, room: int) -> None:
        self._slots = np.zeros(1 << (3 * room // 2).bit_length(), np.uint64)
        _place(self._slots, self.terms)


@inlined
def _slot_of(slots: NDArray[np.uint64], terms: NDArray[np.uint64], at: int) -> np.uint64:
    """The slot that holds `terms[at]`, or the empty one where it belongs."""
    mask = np.uint64(len(slots) - 1)
    prefetch(slots, terms[np.uint64(min(at + _LOOK_AHEAD, len(terms) - 1))] >> _HALF & mask)
    term = terms[np.uint64(at)]
    slot: np.uint64 = term >> _HALF & mask
    while slots[slot] and slots[slot] >> _HALF != term & _LOW_HALF:
        slot = slot + np.uint64(1) & mask
    return slot


@kernel
def _find(slots: NDArray[np.uint64], terms: NDArray[np.uint64], columns: NDArray[np.uint32]) -> None:
    for at in range(len(terms)):
        entry = slots[_slot_of(slots, terms, at)]
        columns[at] = entry & _LOW_HALF if entry else np.uint64(kind_of(terms[at]))


@kernel
def _place(slots: NDArray[np.uint64], terms: NDArray[np.uint64]) -> None:
    for column in range(FIRST_KNOWN, len(terms)):
        slots[_slot_of(slots, terms, column)] = terms[column] << _HALF | np.uint64(column)


@kernel
def _add(
    slots: NDArray[np.uint64],
    known: NDArray[np.uint64],
    size: int,
    terms: NDArray[np.uint64],
    columns: NDArray[np.uint32],
) -> int:
    for at in range(len(terms)):
        slot = _slot_of(slots, terms, at)
        if not slots[slot]:
            slots[slot] = terms[at] << _HALF | np.uint64(size)
            known[size] = terms[at]
            size += 1
        columns[at] = slots[slot] & _LOW_HALF
    return size
