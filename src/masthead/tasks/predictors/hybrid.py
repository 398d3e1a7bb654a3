"""The predictor of recipe `hybrid`: a network, with a committee's help where that was seen to pay."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.evaluation.calibration import softmax
from masthead.tasks.margins import as_margins
from masthead.tasks.predictors.committee import Committee
from masthead.tasks.predictors.text_network import TextNetwork
from masthead.tasks.task import Outputs

_SHARES = (0.25, 0.5, 0.75)


class Opinions(NamedTuple):
    """Both parts' probabilities, by text and class."""

    network: NDArray[np.float32]
    committee: NDArray[np.float32]
    lengths: NDArray[np.int64]
    """In words, as far as the network reads."""
    recognised: NDArray[np.bool_]

    @classmethod
    def of(cls, network: TextNetwork, committee: Committee, words: pl.Series) -> Self:
        tokens, matrix = network.tokens(words), committee.ngrams.matrix(words)
        return cls(
            softmax(network.network.read(tokens).scores, 1),
            committee.chances(matrix).mean(axis=0),
            tokens.lengths,
            tokens.recognised | (np.diff(matrix.indptr) > 0),
        )


@dataclass(frozen=True)
class Gate:
    short: int | None
    """The committee helps on texts of up to this many words. None for all."""
    share: float
    """Its share of the probability there."""
    vetoes: tuple[int, ...] = ()
    """The classes for which the network's answer stands regardless."""

    @classmethod
    def learnt(cls, opinions: Opinions, truth: NDArray[np.int32]) -> Self:
        """From rows that neither part was fitted on.

        The length and the share make the true classes likeliest. The network then gets a veto on each class
        where help turned clearly more of its answers wrong than right.
        """
        if not len(truth):
            return cls(None, 0.5)
        alone, other = (each[np.arange(len(truth)), truth] + 1e-6 for each in opinions[:2])
        gains = np.array(
            [
                np.bincount(opinions.lengths, np.log(1 - each + each * other / alone)).cumsum()
                for each in _SHARES
            ]
        )
        share, short = np.unravel_index(gains.argmax(), gains.shape)
        gate = cls(None if short == opinions.lengths.max() else int(short), _SHARES[share])

        answers, helped = opinions.network.argmax(axis=1), gate.chances(opinions).argmax(axis=1)
        harm = (answers == truth).astype(int) - (helped == truth)
        clear = np.bincount(answers, harm) > np.sqrt(np.bincount(answers, harm**2))
        return replace(gate, vetoes=tuple(np.flatnonzero(clear).tolist()))

    def chances(self, opinions: Opinions) -> NDArray[np.float32]:
        helped = ~np.isin(opinions.network.argmax(axis=1), self.vetoes)
        if self.short is not None:
            helped &= opinions.lengths <= self.short
        share = helped[:, np.newaxis] * np.float32(self.share)
        return np.asarray((1 - share) * opinions.network + share * opinions.committee, np.float32)


@dataclass(frozen=True)
class Hybrid:
    network: TextNetwork
    committee: Committee
    gate: Gate

    def __post_init__(self) -> None:
        if self.network.width != self.committee.width:
            raise ValueError("the committee does not fit the network")

    @property
    def width(self) -> int:
        return self.network.width

    def outputs(self, stories: pl.DataFrame) -> Outputs:
        opinions = Opinions.of(self.network, self.committee, self.network.words(stories))
        return Outputs(as_margins(self.gate.chances(opinions)), opinions.recognised)

    def explain(self, stories: pl.DataFrame, outputs: Outputs) -> pl.Series:
        """The network's reasons, or the committee's where it changed the answer."""
        words, chosen = self.network.words(stories), outputs.values.argmax(axis=1)
        own = self.network.network.read(self.network.tokens(words)).scores.argmax(axis=1)
        return self.network.reasons(words, chosen).zip_with(
            pl.Series(own == chosen), self.committee.reasons(words, chosen)
        )
