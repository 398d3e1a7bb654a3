"""Any recipe for one label, fitted once for each of two levels."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from masthead.errors import MastheadError
from masthead.evaluation.splits import Rows
from masthead.tasks.levels import NO_LABEL, Levels
from masthead.tasks.recipes.recipe import Examples, Fit
from masthead.tasks.task import Outputs, Predictor
from masthead.tasks.topic import Topic


@dataclass(frozen=True)
class TwoLevels:
    coarse: Predictor
    fine: Predictor
    parents: tuple[int, ...]
    """Each fine label's coarse one, in rising order."""
    fine_weight: float
    """How much a coarse label's best child counts toward its score."""

    def __post_init__(self) -> None:
        if len(self.parents) != self.fine.width:
            raise ValueError("the fine labels do not fit their parents")

    @property
    def width(self) -> int:
        return self.coarse.width + self.fine.width

    @property
    def chunk_rows(self) -> int | None:
        limits = (getattr(level, "chunk_rows", None) for level in (self.coarse, self.fine))
        return min(filter(None, limits), default=None)

    def outputs(self, stories: pl.DataFrame) -> Outputs:
        (coarse, recognised), fine = self.coarse.outputs(stories), self.fine.outputs(stories).values
        if self.fine_weight:
            best_children = np.maximum.reduceat(fine, np.unique(self.parents, return_index=True)[1], axis=1)
            coarse = np.add(coarse, np.float32(self.fine_weight) * best_children, dtype=np.float32)
        return Outputs(np.hstack([coarse, fine]), recognised)

    def explain(self, stories: pl.DataFrame, outputs: Outputs) -> pl.Series:
        return self.coarse.explain(
            stories, Outputs(outputs.values[:, : self.coarse.width], outputs.recognised)
        )


def level_by_level(prepare: Callable[[Examples], Fit], examples: Examples, task: Levels) -> Fit:
    """The coarse level learns from every row, and the fine one from those that have a fine label."""
    coarse, fine = map(np.ascontiguousarray, examples.truth.T)
    has_fine = fine != NO_LABEL
    fine_task = Topic(tuple(range(len(task.parents))), task.fine_sizes)
    fit_coarse = prepare(replace(examples, truth=coarse, task=task.coarse))
    fit_fine = prepare(
        replace(examples, stories=examples.stories.filter(has_fine), truth=fine[has_fine], task=fine_task)
    )
    place_among_fine = np.cumsum(has_fine) - 1
    # Children speak for their parent only if they have seen nearly all its rows.
    complete = np.bincount(coarse, has_fine) >= 0.9 * np.bincount(coarse)

    def fit(rows: Rows) -> TwoLevels:
        if not has_fine[rows].any():
            raise MastheadError("Only the rows held out for the test have fine labels. Try --holdout random.")
        fine_rows = place_among_fine[rows[has_fine[rows]]]
        return TwoLevels(fit_coarse(rows), fit_fine(fine_rows), task.parents, float(complete.all()))

    return fit
