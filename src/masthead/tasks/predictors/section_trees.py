"""The predictor of recipes `forest` and `boosted`: trees over a story's views, perhaps a model a section."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from masthead.features.facts_plain import names_of
from masthead.features.views import Views
from masthead.learners.trees import Trees
from masthead.tasks.count import Count, forecast
from masthead.tasks.task import Outputs

_MOST_REASONS = 5
_LEAST_SHARE = 0.05
"""Of a story's strongest reason."""
_ROWS_EXPLAINED_AT_ONCE = 512
"""Contributions are dense, and a story has thousands of columns."""


@dataclass(frozen=True)
class SectionTrees:
    views: Views
    sections: tuple[str, ...]
    """Those with a model of their own. One more model serves all the others."""
    models: tuple[tuple[Trees, ...], ...]
    """Each model is the mean of its groves, which were grown side by side."""
    median: bool
    """Whether the trees forecast the median, not the mean."""
    gains: dict[str, float]

    def __post_init__(self) -> None:
        if len(self.models) != len(self.sections) + 1 or not all(self.models):
            raise ValueError("the models do not fit the sections")

    @property
    def width(self) -> int:
        return Count.width

    def outputs(self, stories: pl.DataFrame) -> Outputs:
        matrix, counts = self.views.read(stories)[1], np.zeros(len(stories))
        for rows, groves in self._served(stories):
            counts[rows] = np.mean([grove.predict(matrix[rows]) for grove in groves], axis=0)
        return forecast(stories, median=counts) if self.median else forecast(stories, mean=counts)

    def explain(self, stories: pl.DataFrame, outputs: Outputs) -> pl.Series:
        batches = stories.iter_slices(_ROWS_EXPLAINED_AT_ONCE)
        return pl.concat([pl.Series(dtype=pl.List(pl.String)), *map(self._reasons, batches)])

    def importances(self) -> dict[str, float]:
        """The share of the trees' gain that is owed to each fact, each top word and the rest of each view."""
        return dict(self.gains)

    def _served(self, stories: pl.DataFrame) -> Iterator[tuple[NDArray[np.intp], tuple[Trees, ...]]]:
        numbers = model_numbers(stories, self.sections)
        for number in np.unique(numbers):
            yield np.flatnonzero(numbers == number), self.models[number]

    def _moves(self, stories: pl.DataFrame, matrix: csr_matrix) -> NDArray[np.float32]:
        moves = np.zeros(matrix.shape, np.float32)
        for rows, groves in self._served(stories):
            moves[rows] = sum(grove.contributions(matrix[rows]) for grove in groves) / len(groves)
        return moves

    def _reasons(self, stories: pl.DataFrame) -> pl.Series:
        """What moves a story the way it goes: up if it is busier than the usual one, else down.

        Only what it has is a reason. That it lacks a word moves it too, but tells little.
        """
        words, matrix = self.views.read(stories)
        moves, terms = self._moves(stories, matrix), self.views.spelt(words)
        moves *= np.where(moves.sum(axis=1, keepdims=True) >= 0, np.float32(1), np.float32(-1))
        every_row = pl.DataFrame({"row": np.arange(len(stories), dtype=np.int64)})
        found = [
            terms.select("row", "phrase", move=moves[terms["row"].to_numpy(), terms["column"].to_numpy()])
        ]
        groups = np.array(self.views.groups)
        for group, phrases in (self.views.facts.phrases(stories) if self.views.facts else {}).items():
            move = moves[:, np.flatnonzero(groups == group)].sum(axis=1)
            found.append(every_row.with_columns(phrase=phrases, move=move))
        size = pl.col("move")
        reasons = (
            pl.concat(found)
            .drop_nulls()
            .filter(size > _LEAST_SHARE * size.max().over("row").clip(lower_bound=0))
            .sort(size, descending=True, maintain_order=True)
            .group_by("row")
            .agg(pl.col("phrase").head(_MOST_REASONS))
        )
        return every_row.join(reasons, on="row", how="left", maintain_order="left")["phrase"]


def sections_of(stories: pl.DataFrame) -> pl.Series:
    """Each story's first section, in lower case."""
    return names_of(stories, "section").list.first().str.to_lowercase().alias("section")


def model_numbers(stories: pl.DataFrame, sections: tuple[str, ...]) -> NDArray[np.int64]:
    """Each story's place in `sections`, or the place after the last."""
    places = sections_of(stories).cast(pl.Enum(sections), strict=False).to_physical()
    return places.cast(pl.Int64).fill_null(len(sections)).to_numpy()
