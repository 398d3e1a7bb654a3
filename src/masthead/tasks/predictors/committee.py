"""The predictor of recipe `committee`: learners that vote on one bag of words."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from masthead.evaluation.calibration import softmax
from masthead.features.ngrams import Ngrams, sparse_rows
from masthead.features.stories import ALL_TEXT
from masthead.learners.linear import Linear
from masthead.learners.trees import Trees
from masthead.learners.voters import presence
from masthead.tasks.margins import as_margins
from masthead.tasks.task import Outputs
from masthead.tasks.word_reasons import strongest_words
from masthead.text.words import Splitter

_MOST_CONTRIBUTIONS = 1 << 22


@dataclass(frozen=True)
class Committee:
    width: int
    splitter: Splitter
    ngrams: Ngrams
    linear: tuple[Linear, ...]
    """Scaled so that the softmax of each one's scores is its probabilities."""
    trees: Trees | None

    def __post_init__(self) -> None:
        shapes = {(each.columns, each.classes) for each in self.linear}
        if shapes - {(self.ngrams.width, self.width)} or not (self.linear or self.trees):
            raise ValueError("the learners do not fit the words and classes")

    def chances(self, matrix: csr_array) -> NDArray[np.float32]:
        """By learner, text and class."""
        rows = sparse_rows(matrix)
        chances = [softmax(each.scores(rows), 1) for each in self.linear]
        if self.trees:
            chances.append(self.trees.predict(presence(matrix, self.trees.columns)).reshape(-1, self.width))
        return np.stack(chances)

    def outputs(self, stories: pl.DataFrame) -> Outputs:
        """Each class's share of the votes. The mean probability is one more, so it only breaks ties."""
        matrix = self.ngrams.matrix(self.splitter.split(stories[ALL_TEXT]))
        chances = self.chances(matrix)
        votes = (chances.argmax(axis=2)[..., np.newaxis] == np.arange(self.width)).sum(
            axis=0, dtype=np.float32
        )
        shares = (votes + chances.mean(axis=0)) / np.float32(len(chances) + 1)
        return Outputs(as_margins(shares), np.diff(matrix.indptr) > 0)

    def explain(self, stories: pl.DataFrame, outputs: Outputs) -> pl.Series:
        return self.reasons(self.splitter.split(stories[ALL_TEXT]), outputs.values.argmax(axis=1))

    def reasons(self, words: pl.Series, chosen: NDArray[np.int64]) -> pl.Series:
        """By the linear learners, or by the trees where they stand alone."""
        found, matrix = self.ngrams.spelt(words), self.ngrams.matrix(words)
        rows, columns = found["row"].to_numpy(), found["column"].to_numpy()
        pulls = np.zeros(len(found), np.float32)
        for each in self.linear if len(found) else ():
            usual = each.weights[:, columns].sum(axis=(0, 2)) / self.width
            pulls += (each.at(columns, chosen[rows]) - usual) * matrix[rows, columns]
        if self.trees and not self.linear:
            asked = presence(matrix, self.trees.columns)
            step = max(1, _MOST_CONTRIBUTIONS // (self.width * self.trees.columns))
            for first in range(0, len(words), step):
                moves = self.trees.contributions(asked[first : first + step])
                own = (rows >= first) & (rows < first + step) & (columns < self.trees.columns)
                pulls[own] = moves[rows[own] - first, chosen[rows[own]], columns[own]]
        return strongest_words(len(words), rows, found["phrase"], pulls)
