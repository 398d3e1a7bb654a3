"""The predictor of recipe `soft-vote`: the mean probability of three linear models over one TF-IDF."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.evaluation.calibration import softmax
from masthead.features.ngrams import Ngrams
from masthead.features.stories import ALL_TEXT
from masthead.tasks.lean_reasons import each_way
from masthead.tasks.task import Outputs
from masthead.text.words import Splitter

_LEAST_CHANCE = 1e-6


@dataclass(frozen=True)
class SoftVote:
    sides: tuple[str, ...]
    splitter: Splitter
    ngrams: Ngrams
    weights: NDArray[np.float32]
    """By n-gram, learner and side. A learner's probabilities are the softmax of its scores."""
    bias: NDArray[np.float32]
    """By learner and side."""

    def __post_init__(self) -> None:
        if self.weights.shape != (self.ngrams.width, *self.bias.shape) or self.bias.shape[1:] != (
            self.width,
        ):
            raise ValueError("the weights do not fit the n-grams and sides")

    @property
    def width(self) -> int:
        return len(self.sides)

    def outputs(self, stories: pl.DataFrame) -> Outputs:
        """The logarithm of the mean probability."""
        matrix = self.ngrams.matrix(self.splitter.split(bodies(stories)))
        votes = [softmax(matrix @ self.weights[:, each] + bias, 1) for each, bias in enumerate(self.bias)]
        return Outputs(np.log(np.mean(votes, axis=0).clip(min=_LEAST_CHANCE)), np.diff(matrix.indptr) > 0)

    def explain(self, stories: pl.DataFrame, outputs: Outputs) -> pl.Series:
        words = self.splitter.split(bodies(stories))
        found = self.ngrams.spelt(words)
        rows, columns = found["row"].to_numpy(), found["column"].to_numpy()
        values = self.ngrams.matrix(words)[rows, columns] if len(found) else np.zeros(0, np.float32)
        pulls = self.weights[columns].mean(axis=1) * values[:, np.newaxis]
        answers = outputs.values.argmax(axis=1)
        return each_way(found, pulls, lambda chosen: chosen["phrase"].to_list(), answers, self.sides)


def bodies(stories: pl.DataFrame) -> pl.Series:
    """The method reads bodies only. A story without one gives what it has."""
    if "text" not in stories:
        return stories[ALL_TEXT]
    return stories.select(
        pl.when(pl.col("text").str.contains(r"\S")).then("text").otherwise(ALL_TEXT)
    ).to_series()
