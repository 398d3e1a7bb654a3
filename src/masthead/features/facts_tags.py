"""A story's facts as terms, so that a linear model weighs them together with its words."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from masthead.features.facts_plain import Plain, name_columns, number_facts, readable
from masthead.features.sparse import SparseRows
from masthead.features.vocabulary import FIRST_KNOWN
from masthead.text.terms import FACT, TERM_KINDS

_MOST_NAMES = 3
_NAME_VALUE, _NUMBER_VALUE = 0.2, 0.15
"""Beside a text of unit length."""
_HOURS_A_TAG = 3
_MISSING = np.uint64(1 << 63)
_ODD = np.uint64(0x9E3779B97F4A7C15)


class Tagged(NamedTuple):
    """By story and slot."""

    terms: NDArray[np.uint64]
    values: NDArray[np.float32]
    missing: NDArray[np.bool_]

    def write_into(self, rows: SparseRows) -> NDArray[np.uint32]:
        """Give the tags that end each row their own values, whatever its length. Returns their columns."""
        places = rows.starts[1:, np.newaxis] + np.arange(-self.terms.shape[1], 0)
        columns = rows.columns[places]
        rows.values[places] = self.values * (columns >= FIRST_KNOWN)
        return columns


@dataclass(frozen=True)
class Tags:
    names: dict[str, int]
    """For each column of names, how many of a story's first names get a slot."""
    numbers: tuple[str, ...]

    @classmethod
    def of(cls, plain: Plain) -> Self:
        longest = {column: int(plain.names(column).sizes.max()) for column in name_columns(plain.stories)}
        return cls(
            {column: min(most, _MOST_NAMES) for column, most in longest.items() if most},
            tuple(number_facts(plain.stories)),
        )

    @property
    def groups(self) -> list[str]:
        """The readable name of each slot's fact."""
        return list(map(readable, self._facts))

    def tag(self, plain: Plain) -> Tagged:
        """That a fact is missing is a tag too."""
        # A row a slot, so that NumPy's inner loops run along the stories.
        shape = len(self._salts), len(plain.stories)
        codes, values, slot = np.full(shape, _MISSING), np.zeros(shape, np.float32), 0
        for column, slots in self.names.items():
            names = plain.names(column)
            first = (ranks := names.ranks) < slots
            cells = slot + ranks[first], names.rows[first]
            codes[cells] = names.hashes[first]
            values[slot] = values[cells] = _NAME_VALUE
            slot += slots
        if self.numbers:
            steps = np.array([_steps(fact, plain.numbers(fact)) for fact in self.numbers])
            known = ~np.isnan(steps)
            codes[slot:][known], values[slot:] = steps[known].astype(np.int64).view(np.uint64), _NUMBER_VALUE
        terms = (codes + self._salts) * _ODD
        terms = (terms ^ terms >> np.uint64(32)) * _ODD
        terms = terms & ~np.uint64(TERM_KINDS - 1) | np.uint64(FACT)
        return Tagged(terms.T, values.T, ((codes == _MISSING) & (values > 0)).T)

    @property
    def _facts(self) -> list[str]:
        """Of each slot."""
        return [*(column for column, slots in self.names.items() for _ in range(slots)), *self.numbers]

    @cached_property
    def _salts(self) -> NDArray[np.uint64]:
        return np.array([zlib.crc32(fact.encode()) for fact in self._facts], np.uint64)[:, np.newaxis] * _ODD


def _steps(fact: str, values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Numbers of about one size share a step."""
    if fact == "weekday":
        return values
    if fact == "hour":
        return np.floor(values / _HOURS_A_TAG)
    return np.asarray(np.sign(values) * np.floor(2 * np.log2(np.abs(values) + 1)))
