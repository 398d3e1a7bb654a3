"""The predictor of recipes that are linear in a text's terms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.features.fact_terms import fact_columns, fact_terms, with_facts
from masthead.features.phrases import telling_phrases
from masthead.features.sparse import SparseRows
from masthead.features.stories import ALL_TEXT, FEATURE
from masthead.features.tfidf import Tfidf
from masthead.features.vocabulary import FIRST_KNOWN
from masthead.learners.linear import Linear
from masthead.tasks.task import Outputs
from masthead.text.terms import count_terms
from masthead.text.utf8 import Utf8

_MOST_PHRASES = 5


@dataclass(frozen=True)
class LinearText:
    tfidf: Tfidf
    linear: Linear

    def __post_init__(self) -> None:
        if self.linear.columns != len(self.tfidf.terms):
            raise ValueError("the weights do not fit the terms")

    @property
    def width(self) -> int:
        return self.linear.classes

    def rows(self, stories: pl.DataFrame) -> SparseRows:
        counted = count_terms(Utf8.of(stories[ALL_TEXT]), self.tfidf.rules)
        return self.tfidf.rows(with_facts(counted, fact_terms(stories)))

    def outputs(self, stories: pl.DataFrame) -> Outputs:
        rows = self.rows(stories)
        return Outputs(self.linear.scores(rows), self.tfidf.recognises(rows))

    def explain(self, stories: pl.DataFrame, outputs: Outputs) -> pl.Series:
        chosen = outputs.values.argmax(axis=1)

        def pull(rows: NDArray[np.int64], terms: NDArray[np.uint64]) -> NDArray[np.float32]:
            columns = self.tfidf.vocabulary.find(terms)
            lead = self.linear.at(columns, chosen[rows]) - self._mean_weights[columns]
            return np.where(columns >= FIRST_KNOWN, lead * self.tfidf.weights[columns], 0)

        reasons = telling_phrases(Utf8.of(stories[ALL_TEXT]), self.tfidf.rules, pull, _MOST_PHRASES)
        for name, terms in zip(fact_columns(stories), fact_terms(stories).T, strict=True):
            fact = f"{name.removeprefix(FEATURE)}: " + stories[name].cast(pl.String).str.strip_suffix(".0")
            helps = pl.Series(pull(np.arange(len(stories)), np.ascontiguousarray(terms)) > 0)
            reasons = pl.select(
                pl.concat_list(reasons.fill_null([]), pl.when(helps).then(fact)).list.drop_nulls()
            ).to_series()
        return reasons

    @cached_property
    def _mean_weights(self) -> NDArray[np.float32]:
        """What a term gives to every class alike is no reason for any."""
        sums: NDArray[np.float32] = np.einsum("bcl->c", self.linear.weights)
        return sums / np.float32(self.width)
