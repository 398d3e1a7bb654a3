"""The thesis's views of a story, side by side in one sparse matrix: its facts, words, trigrams and bold."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array, csr_matrix, hstack

from masthead.archive.executor import Work
from masthead.features.facts import Facts
from masthead.features.ngrams import Ngrams
from masthead.features.stories import ALL_TEXT
from masthead.text.words import ABBREVIATION, NUMBER, Splitter

FACTS, BOLD = "facts", "bold"
TEXT_VIEWS = {"words": (ALL_TEXT, 1), "trigrams": (ALL_TEXT, 3), BOLD: ("bold", 1)}
"""The column that each reads, and how many words make one of its terms."""
VIEWS = (*TEXT_VIEWS, FACTS)

_MARKS = {ABBREVIATION: "[abbreviation]", NUMBER: "[number]"}


@dataclass(frozen=True)
class Views:
    splitter: Splitter
    facts: Facts | None
    texts: dict[str, Ngrams]

    def __post_init__(self) -> None:
        if self.texts.keys() - TEXT_VIEWS.keys():
            raise ValueError("a view is unknown")

    @property
    def groups(self) -> list[str]:
        """The fact of each of the first columns. The texts' columns follow."""
        return self.facts.groups if self.facts else []

    @property
    def columns(self) -> dict[str, slice]:
        """Of each text view."""
        columns, first = {}, len(self.groups)
        for view, ngrams in self.texts.items():
            columns[view] = slice(first, first + ngrams.width)
            first += ngrams.width
        return columns

    def read(self, stories: pl.DataFrame) -> tuple[dict[str, pl.Series], csr_matrix]:
        """Each text view's lists of words, and the matrix."""
        words = split_views(self.splitter, stories, self.texts)
        facts = self.facts.transform(stories) if self.facts else np.zeros((len(stories), 0), np.float32)
        return words, side_by_side(facts, [ngrams.matrix(words[view]) for view, ngrams in self.texts.items()])

    def spelt(self, words: dict[str, pl.Series]) -> pl.DataFrame:
        """`row, column, phrase` for the terms that each story has."""
        parts = [pl.DataFrame(schema={"row": pl.Int64, "column": pl.Int64, "phrase": pl.String})]
        for view, columns in self.columns.items():
            phrase = pl.col("phrase").str.replace_many(_MARKS)
            parts.append(
                self.texts[view]
                .spelt(words[view])
                .with_columns(pl.col("column") + columns.start, phrase + (" in bold" if view == BOLD else ""))
            )
        return pl.concat(parts)


def split_views(
    splitter: Splitter, stories: pl.DataFrame, views: Collection[str], work: Work | None = None
) -> dict[str, pl.Series]:
    """Each text view's lists of words. A column that the stories lack has none."""
    absent = pl.repeat(None, len(stories), dtype=pl.String, eager=True)
    columns = {TEXT_VIEWS[view][0] for view in views}
    words = {column: splitter.split(stories.get_column(column, default=absent), work) for column in columns}
    return {view: words[TEXT_VIEWS[view][0]] for view in views}


def side_by_side(facts: NDArray[np.float32], texts: list[csr_array]) -> csr_matrix:
    """To XGBoost an absent entry is a missing one, so a fact's zero is stored and its NaN is not.

    The last column is empty: it keeps the matrix one that XGBoost takes when no view found any term.
    """
    known = ~np.isnan(facts)
    stored = csr_array((facts[known], np.nonzero(known)), shape=facts.shape)
    return csr_matrix(hstack([stored, *texts, csr_array((len(facts), 1), dtype=np.float32)], format="csr"))
