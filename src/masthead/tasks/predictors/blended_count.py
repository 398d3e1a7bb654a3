"""The predictor of recipe `best` for counts: the forecast of `fast`, times what an encoder adds to it."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from masthead.evaluation.count_heads import Floats, damped
from masthead.features.encoder import ROWS_A_TASK, Encoder
from masthead.features.encoder_reasons import telling_words
from masthead.features.stories import ALL_TEXT
from masthead.learners.head import Head
from masthead.tasks.predictors.relative_count import RelativeCount
from masthead.tasks.task import Outputs

_FURTHEST = 1.0
"""The encoder changes a forecast by no more than a factor of e."""
_TELLING, _MOST_WORDS = 0.15, 2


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
        factors = np.exp(self._news(stories, outputs)).astype(np.float32)
        return Outputs(outputs.values * factors[:, np.newaxis], outputs.recognised)

    def explain(self, stories: pl.DataFrame, outputs: Outputs) -> pl.Series:
        """The reasons of `fast`, then the encoder's words where it moved the forecast far."""
        reasons, news = self.fast.explain(stories, outputs), self._news(stories, self.fast.outputs(stories))
        rows = np.flatnonzero(np.abs(news) >= _TELLING)
        if not len(rows):
            return reasons
        words = telling_words(
            self.encoder,
            stories[ALL_TEXT].gather(rows),
            self.head.inputs,
            lambda row, _: self.head.last.weights[0] * np.sign(news[rows[row]], dtype=np.float32),
            _MOST_WORDS,
        )
        lists = reasons.fill_null([]).to_list()
        for row, own in zip(rows, words.fill_null([]).to_list(), strict=True):
            lists[row] += [word for word in own if not any(word in reason for reason in lists[row])]
        return pl.Series(lists, dtype=pl.List(pl.String))

    def importances(self) -> dict[str, float]:
        return self.fast.importances()

    def _news(self, stories: pl.DataFrame, outputs: Outputs) -> Floats:
        """The logarithm of what the encoder makes of the `outputs` of `fast`."""
        scores = self.head.scores(self.encoder.vectors(stories[ALL_TEXT], self.head.inputs))[:, 0]
        slope, offset = self.known
        counted = slope * damped(outputs.values[:, 0] / levels(self.fast, stories)) + offset
        return np.clip(scores - counted, -_FURTHEST, _FURTHEST)


def levels(fast: RelativeCount, stories: pl.DataFrame) -> Floats:
    """The site's level, as `fast` takes it for each story."""
    return fast.level.at(fast.clock.visible(stories))
