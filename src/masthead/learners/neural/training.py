"""The one training loop."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from masthead.archive.executor import Work
from masthead.features.lexicon import NOTHING, Tokens
from masthead.features.torch_device import one_thread
from masthead.learners.neural.batches import Batch, in_order, shuffled
from masthead.learners.neural.layers import Layers
from masthead.learners.neural.network import Network, Shape

_FEWEST_STEPS = 20
"""Of an epoch. A small archive gets smaller batches, and a tiny one is read several times in each."""
_SMALL_BATCH = 32
_ROWS_WITHOUT_SHORTCUT = 25_000
"""The weight of the shortcut's loss falls from one to nothing at this many rows."""
_DIRECTION_LENGTH = 4.0
_PATIENCE = 2
_SMOOTHING = 0.1
_VECTOR_RATE = 1 / 32
"""For the slope of one row's loss."""


@dataclass(frozen=True)
class Lesson:
    epochs: int
    """The most. The rate falls to nothing over them."""
    rate: float
    batch: int
    dropout: float
    word_dropout: float
    level_weights: tuple[float, ...] = (1.0,)
    """What the loss of each level of labels counts for."""


def train(
    shape: Shape,
    vectors: NDArray[np.float32],
    tokens: Tokens,
    truth: NDArray[np.int32],
    fitted: NDArray[np.int64],
    watched: NDArray[np.int64],
    lesson: Lesson,
    work: Work,
) -> Network:
    """Learn from the rows `fitted`, and keep the epoch with the least loss on the rows `watched`.

    `truth` is by row and level, and negative where a row has no label there.
    """
    random, shortcut = np.random.default_rng(work.seed), 1 - len(np.unique(fitted)) / _ROWS_WITHOUT_SHORTCUT
    lesson = replace(lesson, batch=min(lesson.batch, max(_SMALL_BATCH, len(fitted) // _FEWEST_STEPS)))
    with one_thread(), torch.enable_grad():
        layers = Layers.of(Network(shape, vectors.copy(), _first_weights(shape, vectors, random)))
        pupil = _Pupil(layers.requires_grad_(), tokens, truth, lesson, random, shortcut)
        repeated = np.tile(fitted, math.ceil(_FEWEST_STEPS * lesson.batch / len(fitted)))
        best, least, best_epoch = pupil.network(), math.inf, 0
        for epoch in range(lesson.epochs):
            batches = shuffled(tokens, repeated, lesson.batch, random)
            steps = lesson.epochs * len(batches)
            for step, batch in enumerate(batches, start=epoch * len(batches)):
                work.report("Training the network", step, steps)
                pupil.learn(batch, pace=1 - step / steps)
            loss = pupil.loss_on(watched)
            if loss <= least:
                best, least, best_epoch = pupil.network(), loss, epoch
            elif epoch - best_epoch >= _PATIENCE:
                break
    return best


def _first_weights(
    shape: Shape, vectors: NDArray[np.float32], random: np.random.Generator
) -> dict[str, NDArray[np.float32]]:
    """Each layer keeps the variance of its inputs. Scores start at zero, and stay so if not taught."""

    def drawn(name: str, size: torch.Size) -> NDArray[np.float32]:
        reach = 0 if len(size) == 1 or name.startswith("scores") else math.sqrt(3 / size[1])
        return np.asarray(random.uniform(-reach, reach, size), np.float32)

    empty = Layers(shape, torch.as_tensor(vectors))
    return {name: drawn(name, values.shape) for name, values in empty.state_dict().items()}


class _Pupil:
    """A network in training. All its chance comes from `random`, so other threads cannot disturb it."""

    def __init__(
        self,
        layers: Layers,
        tokens: Tokens,
        truth: NDArray[np.int32],
        lesson: Lesson,
        random: np.random.Generator,
        shortcut: float,
    ) -> None:
        self._layers, self._tokens, self._lesson, self._random = layers, tokens, lesson, random
        self._truth = truth.astype(np.int64).clip(min=-1)
        self._adam = torch.optim.Adam(layers.parameters(), lesson.rate, fused=True)
        dimensions = layers.vectors.shape[1]
        directions = random.spawn(1)[0].standard_normal((dimensions, sum(layers.shape.classes)), np.float32)
        self._directions = layers.tensor(directions) * (_DIRECTION_LENGTH / math.sqrt(dimensions))
        self._shortcut = shortcut

    def learn(self, batch: Batch, pace: float) -> None:
        numbers = self._tokens.padded(*batch)
        numbers *= self._random.random(numbers.shape, np.float32) >= self._lesson.word_dropout
        words = self._layers.embedded(numbers).requires_grad_()
        self._adam.zero_grad()
        loss = self._loss(self._layers(words, self._dropped)[0], batch)
        if self._shortcut > 0:
            loss = loss + self._shortcut * self._loss(self._shortcut_scores(words), batch)
        (loss / self._lesson.batch).backward()
        torch.nn.utils.clip_grad_norm_(self._layers.parameters(), 1.0)
        self._adam.param_groups[0]["lr"] = self._lesson.rate * pace
        self._adam.step()
        self._move_vectors(numbers, words, _VECTOR_RATE * pace * self._lesson.batch)

    def loss_on(self, rows: NDArray[np.int64]) -> float:
        with torch.no_grad():
            return sum(
                float(self._loss(self._layers(self._layers.embedded(self._tokens.padded(*batch)))[0], batch))
                for batch in in_order(self._tokens, rows)
            )

    def network(self) -> Network:
        weights = {name: each.numpy(force=True).copy() for name, each in self._layers.state_dict().items()}
        return Network(self._layers.shape, self._layers.vectors.numpy(force=True).copy(), weights)

    def _loss(self, scores: Tensor, batch: Batch) -> Tensor:
        levels = scores.split(self._layers.shape.classes, dim=1)
        labels = self._layers.tensor(self._truth[batch.rows]).T
        loss = partial(functional.cross_entropy, ignore_index=-1, reduction="sum", label_smoothing=_SMOOTHING)
        by_level = zip(self._lesson.level_weights, levels, labels, strict=True)
        return torch.stack([weight * loss(said, true) for weight, said, true in by_level]).sum()

    def _shortcut_scores(self, words: Tensor) -> Tensor:
        """How far a text's words point toward a fixed random direction for each class.

        An untrained LSTM passes the vectors next to nothing of the labels, and a small archive ends before
        it does. A loss on these scores teaches the vectors directly. It is no part of the trained network.
        """
        return words.sum(dim=0) @ self._directions / math.sqrt(len(words))

    def _dropped(self, values: Tensor) -> Tensor:
        """Dropout, of the same dimensions all along a text."""
        kept = self._random.random(values.shape[-2:], np.float32) >= self._lesson.dropout
        return values * self._layers.tensor(kept / np.float32(1 - self._lesson.dropout))

    def _move_vectors(self, numbers: NDArray[np.int32], words: Tensor, rate: float) -> None:
        """Plain gradient descent. Adam would take a full step for a rare word, and so learn it by heart.

        Each number's slopes are summed first, because a GPU adds at repeated indices in no fixed order.
        """
        assert words.grad is not None
        parts, tensor = numbers.swapaxes(0, 1).ravel(), self._layers.tensor
        known = np.flatnonzero(parts != NOTHING)
        known = known[parts[known].argsort(kind="stable")]
        moved, firsts = np.unique(parts[known], return_index=True)
        places = tensor(known // numbers.shape[2])
        slopes = functional.embedding_bag(places, words.grad.flatten(0, 1), tensor(firsts), mode="sum")
        self._layers.vectors.index_add_(0, tensor(moved), slopes, alpha=-rate)
