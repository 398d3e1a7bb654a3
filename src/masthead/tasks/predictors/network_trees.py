"""The predictor of recipe `bilstm-xgboost`: a network, and trees on its activations and the user's facts."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.features.facts import Facts
from masthead.learners.trees import Trees
from masthead.tasks.margins import as_margins, logits_as_margins
from masthead.tasks.predictors.text_network import TextNetwork
from masthead.tasks.task import Outputs

_LEAST_MOVE = 0.1
"""How far a fact must move the answer's logit to count as a reason."""


@dataclass(frozen=True)
class Family:
    """Labels that compete with each other, and the trees that correct the network's scores for them."""

    parent: int | None
    """The coarse label above them; None with one level."""
    first: int
    last: int
    """Their columns among the scores."""
    trees: Trees

    @property
    def columns(self) -> slice:
        return slice(self.first, self.last)


@dataclass(frozen=True)
class NetworkTrees:
    network: TextNetwork
    facts: Facts | None
    families: tuple[Family, ...] = ()

    def __post_init__(self) -> None:
        columns = self.network.network.shape.activations + (len(self.facts.names) if self.facts else 0)
        for each in self.families:
            if each.trees.columns != columns or not 0 <= each.first < each.last <= self.width:
                raise ValueError("the trees do not fit the network")

    @property
    def width(self) -> int:
        return self.network.width

    def read(self, stories: pl.DataFrame) -> tuple[Outputs, NDArray[np.float32]]:
        """The network's logits, and the matrix that the trees get."""
        tokens = self.network.tokens(self.network.words(stories))
        logits, matrix = self.network.network.read(tokens)
        if self.facts:
            matrix = np.hstack([matrix, self.facts.transform(stories)])
        return Outputs(logits, tokens.recognised), matrix

    def outputs(self, stories: pl.DataFrame) -> Outputs:
        (logits, recognised), matrix = self.read(stories)
        values = logits_as_margins(logits)
        for each in self.families if len(stories) else ():
            values[:, each.columns] = as_margins(each.trees.predict(matrix, logits[:, each.columns].copy()))
        return Outputs(values, recognised)

    def explain(self, stories: pl.DataFrame, outputs: Outputs) -> pl.Series:
        """The words behind the coarse answer, then the facts that helped the finest."""
        reasons = self.network.explain(stories, outputs)
        if not self.facts:
            return reasons
        moves, groups = self._moves(stories, outputs), np.array(self.facts.groups)
        helpful = [
            pl.when(pl.Series(moves[:, groups == group].sum(axis=1) > _LEAST_MOVE)).then(phrase)
            for group, phrase in self.facts.phrases(stories).items()
        ]
        return pl.select(pl.concat_list(reasons.fill_null([]), *helpful).list.drop_nulls()).to_series()

    def _moves(self, stories: pl.DataFrame, outputs: Outputs) -> NDArray[np.float32]:
        """By story and column of the facts: how far it moved the answer ahead of the others in its family."""
        shape, matrix = self.network.network.shape, self.read(stories)[1]
        moves, parents = np.zeros_like(matrix), outputs.values[:, : shape.classes[0]].argmax(axis=1)
        for each in self.families:
            if len(rows := np.flatnonzero((parents == each.parent) | (each.parent is None))):
                by_class = each.trees.contributions(matrix[rows])
                chosen = outputs.values[rows, each.columns].argmax(axis=1)
                moves[rows] = by_class[np.arange(len(rows)), chosen] - by_class.mean(axis=1)
        return moves[:, shape.activations :]
