"""The predictor of recipe `best` for counts: the forecast of `fast`, times what an encoder adds to it."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from masthead.evaluation.count_heads import Floats, damped
from masthead.features.encoder import ROWS_A_TASK, Encoder
from masthead.features.stories import ALL_TEXT
from masthead.learners.head import Head
from masthead.tasks.predictors.relative_count import RelativeCount
from masthead.tasks.task import Outputs

_FURTHEST = 1.0
"""The encoder changes a forecast by no more than a factor of e."""


@dataclass(frozen=True)
class BlendedCount:
    chunk_rows: ClassVar[int] = ROWS_A_TASK

    fast: RelativeCount
    encoder: Encoder
    head: Head
    """With its weight in the blend."""
    known: tuple[float, float]
    """How much of the head's score `fast` has already counted: a slope in its own score, and an offset."""

    def __post_init__(self) -> None:
        if self.head.width != 1:
            raise ValueError("the encoder's head gives more than one score")

    @property
    def width(self) -> int:
        return self.fast.width

    def outputs(self, stories: pl.DataFrame) -> Outputs:
        outputs = self.fast.outputs(stories)
        scores = self.head.scores(self.encoder.vectors(stories[ALL_TEXT], self.head.inputs))[:, 0]
        news = (
            scores - self.known[0] * damped(outputs.values[:, 0] / levels(self.fast, stories)) - self.known[1]
        )
        factors = np.exp(news.clip(-_FURTHEST, _FURTHEST)).astype(np.float32)
        return Outputs(outputs.values * factors[:, np.newaxis], outputs.recognised)

    def explain(self, stories: pl.DataFrame, outputs: Outputs) -> pl.Series:
        return self.fast.explain(stories, outputs)

    def importances(self) -> dict[str, float]:
        return self.fast.importances()


def levels(fast: RelativeCount, stories: pl.DataFrame) -> Floats:
    """The site's level, as `fast` takes it for each story."""
    return fast.level.at(fast.clock.visible(stories))
