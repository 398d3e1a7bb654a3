"""The predictor of the lean recipe `fast`: linear in which words and pairs a text has."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.features.presence import presence_rows
from masthead.features.stories import ALL_TEXT
from masthead.features.vocabulary import FIRST_KNOWN, Vocabulary
from masthead.learners.linear import Linear
from masthead.tasks.lean_reasons import each_way
from masthead.tasks.task import Outputs
from masthead.text.terms import TermRules, count_terms, locate_terms
from masthead.text.utf8 import Utf8

RULES = TermRules(paired_words=2**40, pieced_words=0)
"""Slant is spread all through a text, so every word gives a pair."""


@dataclass(frozen=True)
class LeanText:
    sides: tuple[str, ...]
    terms: NDArray[np.uint64]
    weights: NDArray[np.float32]
    padding: float
    linear: Linear

    def __post_init__(self) -> None:
        if (
            not self.terms.shape == self.weights.shape == (self.linear.columns,)
            or len(self.terms) < FIRST_KNOWN
        ):
            raise ValueError("the weights do not fit the terms")
        if len(self.sides) != self.linear.classes:
            raise ValueError("the weights do not fit the sides")

    @property
    def width(self) -> int:
        return self.linear.classes

    def outputs(self, stories: pl.DataFrame) -> Outputs:
        counted = count_terms(Utf8.of(stories[ALL_TEXT]), RULES)
        rows = presence_rows(counted.starts, self._vocabulary.find(counted.terms), self.weights, self.padding)
        return Outputs(self.linear.scores(rows), np.diff(rows.starts) > 0)

    def explain(self, stories: pl.DataFrame, outputs: Outputs) -> pl.Series:
        texts = Utf8.of(stories[ALL_TEXT])
        rows, terms, spans = locate_terms(texts, RULES)
        found = pl.DataFrame(
            {"row": rows, "column": self._vocabulary.find(terms), "first": spans[:, 0], "last": spans[:, 1]}
        )
        found = found.filter(pl.col("column") >= FIRST_KNOWN).unique(["row", "column"], maintain_order=True)
        columns = found["column"].to_numpy()
        pulls = self.linear.weights[0, columns, : self.width] * self.weights[columns, np.newaxis]

        def spell(chosen: pl.DataFrame) -> list[str]:
            return [
                str(texts.data.data[first:last], "utf-8") for first, last in chosen["first", "last"].rows()
            ]

        return each_way(found, pulls, spell, outputs.values.argmax(axis=1), self.sides)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.terms)
