"""Lists of words to the numbers that a network reads. The fitted form holds hashes, never words."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.features.ngrams import word_hashes
from masthead.features.vocabulary import FIRST_KNOWN, Vocabulary
from masthead.text.segmenting import HAN

NOTHING = 0
"""The number of padding, and of every word or piece that the lexicon lacks."""

_FEWEST_USES = 2
"""A word that was seen once is left to its pieces, which is how the network learns to read unseen words."""
_MOST_LEARNT = 200_000


class Tokens(NamedTuple):
    """Text `i` is `numbers[starts[i]:starts[i + 1]]`: for each word its own number, then its pieces'."""

    starts: NDArray[np.int64]
    numbers: NDArray[np.int32]

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.starts)

    @property
    def recognised(self) -> NDArray[np.bool_]:
        """Whether each text has anything that the lexicon knows."""
        known_before = np.concatenate([[0], np.cumsum(self.numbers.any(axis=1))])
        return np.diff(known_before[self.starts]) > 0

    def padded(self, rows: NDArray[Any], length: int) -> NDArray[np.int32]:
        """By row, place and part."""
        places = self.starts[rows, np.newaxis] + np.arange(length)
        filled = places < self.starts[rows + 1, np.newaxis]
        padded = np.full((*places.shape, self.numbers.shape[1]), NOTHING, np.int32)
        padded[filled] = self.numbers[places[filled]]
        return padded


@dataclass(frozen=True)
class Lexicon:
    """The word or piece whose hash is `terms[i]` has the number `i + 1`."""

    terms: NDArray[np.uint64]
    pieces: bool

    def __post_init__(self) -> None:
        if self.terms.ndim != 1:
            raise ValueError("the words are not a list")

    @classmethod
    def of(cls, words: pl.Series, listed: pl.Series, *, pieces: bool) -> Self:
        """The words and pieces that recur in these lists of words, and all the words that are `listed`."""
        distinct, uses = flat(words).rename("word").value_counts()
        parts = _parts(distinct, pieces=pieces).with_columns(uses=uses).unpivot(index="uses").drop_nulls()
        totals = parts.group_by("value").agg(pl.col("uses").sum()).filter(pl.col("uses") >= _FEWEST_USES)
        learnt = totals.sort("uses", "value", descending=True)["value"].head(_MOST_LEARNT)
        return cls(np.unique(word_hashes(pl.concat([learnt, listed]))), pieces)

    @property
    def size(self) -> int:
        """With `NOTHING`."""
        return len(self.terms) + 1

    def numbers(self, words: pl.Series) -> NDArray[np.int32]:
        """Of a plain column of words."""
        columns = self._vocabulary.find(word_hashes(words.fill_null(""))).astype(np.int32)
        return (columns - (FIRST_KNOWN - 1)).clip(min=NOTHING)

    def tokens(self, words: pl.Series) -> Tokens:
        """Of a column of lists of words."""
        starts = np.concatenate([[0], np.cumsum(words.list.len().to_numpy(), dtype=np.int64)])
        parts = _parts(flat(words), pieces=self.pieces)
        return Tokens(starts, np.column_stack([self.numbers(part) for part in parts]))

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(np.concatenate([Vocabulary().terms, self.terms]))


def flat(words: pl.Series) -> pl.Series:
    """Lists of words, end to end."""
    return words.explode(empty_as_null=False, keep_nulls=False)


def _parts(words: pl.Series, *, pieces: bool) -> pl.DataFrame:
    """Each word beside its pieces: a Chinese word's first characters, another's beginnings and its ending."""
    word = pl.col("word")
    stems = [word.str.head(3) + "-", word.str.head(4) + "-", word.str.head(6) + "-", "-" + word.str.tail(3)]
    parts = {
        f"piece {place}": pl.when(~word.str.contains(f"^{HAN}"))
        .then(stem)
        .when(word.str.len_chars() > place)
        .then(word.str.slice(place, 1) + "-")
        for place, stem in enumerate(stems if pieces else [])
    }
    return words.to_frame("word").with_columns(**parts)
