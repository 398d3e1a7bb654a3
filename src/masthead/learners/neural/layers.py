"""Every network here, as a torch module."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from masthead.errors import MastheadError
from masthead.features.torch_device import best_device, one_thread
from masthead.learners.neural.network import Network, Shape


class Layers(nn.Module):  # type: ignore[misc]
    """The word vectors are no parameter: a step changes few of them, so training moves those itself."""

    def __init__(self, shape: Shape, vectors: Tensor) -> None:
        """Without weights, so that building it draws nothing from torch's shared generator."""
        super().__init__()
        self.shape, self.vectors, dimensions = shape, vectors, vectors.shape[1]
        self.convolutions = nn.ModuleList(
            nn.Linear(window * dimensions, shape.filters, device="meta") for window in shape.windows
        )
        self.lstm = nn.LSTM(
            len(shape.windows) * shape.filters or dimensions,
            shape.units // shape.directions,
            shape.depth,
            bidirectional=shape.directions == 2,
            device="meta",
        )
        pooled = shape.directions * self.lstm.hidden_size
        self.dense = nn.Linear(pooled, shape.dense, device="meta") if shape.dense else None
        self.scores = nn.Linear(shape.activations, sum(shape.classes), device="meta")

    @classmethod
    def of(cls, network: Network) -> Self:
        """Always in torch's training mode, which changes no layer here and which cuDNN needs for slopes."""
        device = best_device()
        weights = {name: torch.tensor(values) for name, values in network.weights.items()}
        vectors = torch.as_tensor(network.vectors, device=device)
        try:
            layers = cls(network.shape, vectors)
            layers.load_state_dict(weights, assign=True)
        except (RuntimeError, ValueError) as error:
            raise MastheadError("The model's weights do not fit its network. Train it again.") from error
        layers.to(device).requires_grad_(False)
        return layers

    def tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.as_tensor(array, device=self.vectors.device)

    def embedded(self, numbers: NDArray[np.int32]) -> Tensor:
        """From numbers by text, place and part, to the sum of each word's vectors, by place and text."""
        parts = self.tensor(numbers.swapaxes(0, 1).reshape(-1, numbers.shape[2]))
        return functional.embedding_bag(parts, self.vectors, mode="sum").unflatten(0, (-1, len(numbers)))

    def forward(
        self, words: Tensor, drop: Callable[[Tensor], Tensor] = lambda kept: kept
    ) -> tuple[Tensor, Tensor]:
        """The scores and the activations."""
        words = drop(words)
        if self.convolutions:
            windows = zip(self.convolutions, self.shape.windows, strict=True)
            words = torch.cat([layer(_neighbours(words, size)) for layer, size in windows], dim=2).relu()
        activations = self.lstm(words)[0].max(dim=0).values
        if self.dense is not None:
            activations = self.dense(activations)
        return self.scores(drop(activations)), activations

    def read(self, numbers: NDArray[np.int32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        with one_thread(), torch.no_grad():
            scores, activations = self(self.embedded(numbers))
        return scores.numpy(force=True), activations.numpy(force=True)

    def pulls(self, numbers: NDArray[np.int32], chosen: NDArray[np.int64]) -> NDArray[np.float32]:
        """By text and place: a word's vector times the slope of the chosen class's lead over the mean.

        The slope is taken halfway to an empty text, since at the text itself a sure network is flat.
        """
        with one_thread(), torch.enable_grad():
            words = self.embedded(numbers)
            halfway = (words / 2).requires_grad_()
            scores = self(halfway)[0][:, : self.shape.classes[0]]
            lead = scores.gather(1, self.tensor(chosen)[:, None]).sum() - scores.mean(dim=1).sum()
            (slopes,) = torch.autograd.grad(lead, halfway)
            return np.asarray((slopes * words).sum(dim=2).T.numpy(force=True))


def _neighbours(words: Tensor, size: int) -> Tensor:
    """Each word beside those that follow it. A linear layer over these is a convolution."""
    padded = functional.pad(words, (0, 0, 0, 0, 0, size - 1))
    return torch.cat([padded[shift : shift + len(words)] for shift in range(size)], dim=2)
