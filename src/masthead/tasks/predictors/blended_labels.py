"""The predictor of recipe `best` for labels: the scores of `fast`, plus those of an encoder's head."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.features.encoder import ROWS_A_TASK, Encoder
from masthead.features.encoder_reasons import telling_words
from masthead.features.stories import ALL_TEXT
from masthead.learners.head import Head
from masthead.tasks.task import Outputs, Predictor

_MOST_PHRASES = 5


@dataclass(frozen=True)
class Shortcut:
    """Where the best label of `fast` leads by this much, the encoder is not asked."""

    lead: float
    weight: float
    """Of the scores of `fast` there, so that they are as sharp as blended ones would have been."""


@dataclass(frozen=True)
class BlendedLabels:
    chunk_rows: ClassVar[int] = ROWS_A_TASK

    fast: Predictor
    fast_weight: float
    encoder: Encoder
    head: Head
    """With its weight in the blend."""
    shortcut: Shortcut | None = None
    sides: tuple[str, ...] = ()
    """For lean, whose reasons each name their side."""

    def __post_init__(self) -> None:
        if self.head.width != self.fast.width or len(self.sides) not in (0, self.width):
            raise ValueError("the encoder's head does not fit the labels")

    @property
    def width(self) -> int:
        return self.fast.width

    def outputs(self, stories: pl.DataFrame) -> Outputs:
        """The encoder knows words that training never had, so fewer texts go without an answer."""
        (scores, recognised), texts = self.fast.outputs(stories), stories[ALL_TEXT]
        readable = recognised.copy()
        readable[~recognised] = self.encoder.knows(texts.filter(~recognised))
        values, asked = scores * np.float32(self.fast_weight), readable
        if self.shortcut:
            sure = recognised & (leads(scores) >= self.shortcut.lead)
            values[sure], asked = scores[sure] * np.float32(self.shortcut.weight), readable & ~sure
        if asked.any():
            values[asked] += self.head.scores(self.encoder.vectors(texts.filter(asked), self.head.inputs))
        return Outputs(values, readable)

    def explain(self, stories: pl.DataFrame, outputs: Outputs) -> pl.Series:
        """The reasons of `fast`; those of the encoder where it overruled `fast`, or `fast` has none."""
        reasons, answers = self.fast.explain(stories, outputs), outputs.values.argmax(axis=1)
        overruled = self.fast.outputs(stories).values.argmax(axis=1) != answers
        rows = np.flatnonzero(
            outputs.recognised & (overruled | (reasons.list.len().fill_null(0) == 0).to_numpy())
        )
        if not len(rows):
            return reasons
        words = telling_words(
            self.encoder,
            stories[ALL_TEXT].gather(rows),
            self.head.inputs,
            lambda row, vector: self.head.slopes(vector, answers[rows[row]]),
            _MOST_PHRASES,
        )
        lists = reasons.to_list()
        for row, own in zip(rows, words.to_list(), strict=True):
            side = f" ({self.sides[answers[row]]})" if self.sides else ""
            lists[row] = [word + side for word in own] if own else lists[row]
        return pl.Series(lists, dtype=pl.List(pl.String))


def leads(scores: NDArray[np.float32]) -> NDArray[Any]:
    """How far each row's best score is above its second."""
    return np.diff(np.partition(scores, -2, axis=1)[:, -2:], axis=1)[:, 0]
