"""A small model on dense vectors: linear, or with one hidden layer."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Affine:
    weights: NDArray[np.float32]
    """By output and input."""
    bias: NDArray[np.float32]

    def __post_init__(self) -> None:
        if self.weights.ndim != 2 or self.bias.shape != self.weights.shape[:1]:
            raise ValueError("the weights do not fit their bias")

    def of(self, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        # einsum, unlike BLAS, sums a row in the same order whatever rows and threads are beside it.
        outputs: NDArray[np.float32] = np.einsum("ri,oi->ro", inputs, self.weights) + self.bias
        return outputs


@dataclass(frozen=True)
class Head:
    last: Affine
    hidden: Affine | None = None
    """Its negative outputs count as zero."""

    def __post_init__(self) -> None:
        if self.hidden and len(self.hidden.bias) != self.last.weights.shape[1]:
            raise ValueError("the layers do not fit each other")

    @property
    def inputs(self) -> int:
        return int((self.hidden or self.last).weights.shape[1])

    @property
    def width(self) -> int:
        return len(self.last.bias)

    def scores(self, vectors: NDArray[Any]) -> NDArray[np.float32]:
        inputs = vectors.astype(np.float32)
        return self.last.of(self.hidden.of(inputs).clip(min=0) if self.hidden else inputs)

    def times(self, factor: float) -> Self:
        scale = np.float32(factor)
        return replace(self, last=Affine(self.last.weights * scale, self.last.bias * scale))

    def slopes(self, vector: NDArray[np.float32], label: int) -> NDArray[np.float32]:
        """How the label's lead over the mean label grows with each input, at this vector."""
        lead: NDArray[np.float32] = self.last.weights[label] - self.last.weights.mean(axis=0)
        if self.hidden:
            lead = np.einsum("o,oi->i", lead * (self.hidden.of(vector[None])[0] > 0), self.hidden.weights)
        return lead
