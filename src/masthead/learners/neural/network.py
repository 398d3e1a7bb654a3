"""A trained network, as plain arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from masthead.errors import require_extra
from masthead.features.lexicon import Tokens
from masthead.learners.neural.batches import in_order

if TYPE_CHECKING:
    from masthead.learners.neural.layers import Layers


@dataclass(frozen=True)
class Shape:
    """Word vectors, then any convolutions, LSTMs, the maximum over the text, any dense layer, and scores."""

    classes: tuple[int, ...]
    """Of each level of labels."""
    units: int
    """What each LSTM gives for a word, both directions together."""
    depth: int = 1
    directions: int = 1
    windows: tuple[int, ...] = ()
    """The width of each convolution, in words."""
    filters: int = 0
    dense: int = 0

    @property
    def activations(self) -> int:
        """How many values the scores are made from."""
        return self.dense or self.units // self.directions * self.directions


class Reading(NamedTuple):
    scores: NDArray[np.float32]
    """By text: each level's logits in turn."""
    activations: NDArray[np.float32]


@dataclass(frozen=True)
class Network:
    shape: Shape
    vectors: NDArray[np.float32]
    """For each number of a lexicon."""
    weights: dict[str, NDArray[np.float32]]
    """Under torch's names."""

    def __post_init__(self) -> None:
        if self.vectors.ndim != 2 or not self.shape.classes or self.shape.depth > len(self.weights):
            raise ValueError("the weights do not fit the network")

    def read(self, tokens: Tokens) -> Reading:
        texts = len(tokens.lengths)
        scores = np.empty((texts, sum(self.shape.classes)), np.float32)
        activations = np.empty((texts, self.shape.activations), np.float32)
        for rows, length in in_order(tokens, np.arange(texts)):
            scores[rows], activations[rows] = self._layers.read(tokens.padded(rows, length))
        return Reading(scores, activations)

    def pulls(self, tokens: Tokens, chosen: NDArray[np.int64]) -> NDArray[np.float32]:
        """How hard each word pulls toward its text's `chosen` class of the first level."""
        lengths, pulls = tokens.lengths, np.empty(len(tokens.numbers), np.float32)
        for rows, length in in_order(tokens, np.arange(len(chosen))):
            filled = np.arange(length) < lengths[rows, np.newaxis]
            places = tokens.starts[rows, np.newaxis] + np.arange(length)
            pulls[places[filled]] = self._layers.pulls(tokens.padded(rows, length), chosen[rows])[filled]
        return pulls

    @cached_property
    def _layers(self) -> "Layers":
        require_extra("deep", "A model with a network", ("torch",))
        from masthead.learners.neural.layers import Layers

        return Layers.of(self)
