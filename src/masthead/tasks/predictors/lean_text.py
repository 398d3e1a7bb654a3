"""The predictor of the lean recipe `fast`: linear in which words and pairs a story has in its own voice."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.features.own_voice import IN_TITLE, count_voice, locate_voice
from masthead.features.presence import presence_rows
from masthead.features.vocabulary import FIRST_KNOWN, Vocabulary
from masthead.learners.linear import Linear
from masthead.learners.ridge import products
from masthead.tasks.lean_reasons import each_way
from masthead.tasks.task import Outputs
from masthead.text.terms import PIECE, TERM_KINDS
from masthead.text.utf8 import Utf8

_ELIDED_BEFORE = re.compile(r"[A-Za-zÀ-ž]+['’]\Z")
_ELIDED_AFTER = re.compile(r"\A['’][A-Za-zÀ-ž]+")
_LONGEST_WORD = 40


@dataclass(frozen=True)
class LeanText:
    sides: tuple[str, ...]
    terms: NDArray[np.uint64]
    weights: NDArray[np.float32]
    padding: float
    rarity: NDArray[np.float32]
    """Each term's inverse frequency. Reasons favour rare phrases: `at` pulls too, but says nothing."""
    linear: Linear

    def __post_init__(self) -> None:
        if (
            not self.terms.shape == self.weights.shape == self.rarity.shape == (self.linear.columns,)
            or len(self.terms) < FIRST_KNOWN
        ):
            raise ValueError("the weights do not fit the terms")
        if len(self.sides) != self.linear.classes:
            raise ValueError("the weights do not fit the sides")

    @property
    def width(self) -> int:
        return self.linear.classes

    def outputs(self, stories: pl.DataFrame) -> Outputs:
        counted = count_voice(stories)
        rows = presence_rows(counted.starts, self._vocabulary.find(counted.terms), self.weights, self.padding)
        return Outputs(self.linear.scores(rows), products(rows, self._is_word) > 0)

    def explain(self, stories: pl.DataFrame, outputs: Outputs) -> pl.Series:
        rows, terms, spans, texts = locate_voice(stories)
        found = pl.DataFrame(
            {"row": rows, "column": self._vocabulary.find(terms), "first": spans[:, 0], "last": spans[:, 1]}
        ).with_columns(phrase=terms & ~IN_TITLE)
        found = found.filter(pl.col("column") >= FIRST_KNOWN).unique(["row", "column"], maintain_order=True)
        columns = found["column"].to_numpy()
        parts = self.linear.weights[0, columns, : self.width] * self.weights[columns, np.newaxis]
        # A phrase of the title pulls twice, and perhaps not the same way.
        found = (
            found.hstack(pl.DataFrame(parts, list(self.sides), orient="row"))
            .with_columns(rarity=self.rarity[columns])
            .group_by("row", "phrase", maintain_order=True)
            .agg(pl.col("first", "last").last(), pl.col(self.sides).sum() * pl.col("rarity").min() ** 2)
        )
        pulls = found.select(self.sides).to_numpy()

        def spell(chosen: pl.DataFrame) -> list[str]:
            return [_whole_words(texts, *span) for span in chosen["first", "last"].rows()]

        return each_way(found, pulls, spell, outputs.values.argmax(axis=1), self.sides)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.terms)

    @cached_property
    def _is_word(self) -> NDArray[np.float32]:
        """Punctuation alone is no ground for an answer."""
        return (self.terms % np.uint64(TERM_KINDS) <= PIECE).astype(np.float32)


def _whole_words(texts: Utf8, first: int, last: int) -> str:
    """Empty for a pair with a mark. Terms break at apostrophes, but `t think` is shown as `don't think`."""
    phrase = str(texts.data.data[first:last], "utf-8")
    if any(unicodedata.category(each)[0] == "P" for each in phrase):
        return ""
    following = texts.starts.searchsorted(first, "right")
    start = max(texts.starts[following - 1], first - _LONGEST_WORD)
    stop = min(texts.starts[following], last + _LONGEST_WORD)
    before, after = (str(texts.data.data[a:b], "utf-8", "ignore") for a, b in ((start, first), (last, stop)))
    return "".join([*_ELIDED_BEFORE.findall(before), phrase, *_ELIDED_AFTER.findall(after)])
