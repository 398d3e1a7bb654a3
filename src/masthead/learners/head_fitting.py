"""Fitting a `Head` to some rows of a matrix of vectors. Each fit uses one thread."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from masthead.archive.executor import Work
from masthead.features.torch_device import one_thread
from masthead.learners.head import Affine, Head

_ROWS_AT_ONCE = 4096
_UNITS, _BATCH, _EPOCHS, _FEWEST_STEPS = 256, 256, 5, 250
_RATE, _DECAY, _DROPOUT, _SMOOTHING = 2e-3, 0.1, 0.3, 0.05


def fit_linear(
    vectors: NDArray[np.float16],
    rows: NDArray[np.int64],
    targets: NDArray[Any],
    weights: NDArray[Any],
    penalty: float,
) -> Head:
    """Ridge, solved exactly. `targets` and `weights` are those of `rows`.

    The penalty is in units of the vectors' whole variance, so it means the same for every encoder.
    """
    shares = weights / weights.sum()
    with one_thread():
        centre = _mean(vectors, rows, shares)
        usual = torch.tensor(np.einsum("r,rk->k", shares, targets), dtype=torch.float32)
        scatter, joint = torch.zeros(len(centre), len(centre)), torch.zeros(len(centre), len(usual))
        for part, block in _blocks(vectors, rows):
            roots = torch.tensor(np.sqrt(shares[part, None]), dtype=torch.float32)
            block = (block - centre) * roots
            scatter.addmm_(block.T, block)
            joint.addmm_(block.T, (torch.tensor(targets[part], dtype=torch.float32) - usual) * roots)
        exact = scatter.double()
        exact.diagonal().add_(float(exact.trace()) * (penalty / len(rows) + 1e-6) + 1e-9)
        slopes = torch.cholesky_solve(joint.double(), torch.linalg.cholesky(exact)).float().T.contiguous()
        return Head(Affine(slopes.numpy(), (usual - slopes @ centre).numpy()))


def fit_hidden(
    vectors: NDArray[np.float16], rows: NDArray[np.int64], truth: NDArray[Any], classes: int, work: Work
) -> Head:
    """Scores are logits. `truth` is that of `rows`: a class each, or whether each has each class.

    All chance comes from the seed, and none from torch's generator, which threads share.
    """
    random = np.random.default_rng(work.seed)
    several = truth.ndim == 2
    with one_thread(), torch.enable_grad():
        centre = _mean(vectors, rows, np.full(len(rows), 1 / len(rows)))
        squares = sum(float((block - centre).square().sum()) for _, block in _blocks(vectors, rows))
        scale = (squares / len(rows) / len(centre) + 1e-12) ** -0.5
        # Rare tags would spend the few steps on learning that they are rare.
        shares = (truth.sum(axis=0) + 0.5) / (len(rows) + 1) if several else np.full(classes, 0.5)
        parts = [
            torch.tensor(each, dtype=torch.float32, requires_grad=True)
            for each in (
                random.uniform(-1, 1, (_UNITS, len(centre))) / len(centre) ** 0.5,
                np.zeros(_UNITS),
                random.uniform(-1, 1, (classes, _UNITS)) / _UNITS**0.5,
                np.log(shares / (1 - shares)),
            )
        ]
        adam = torch.optim.AdamW(parts, _RATE, weight_decay=_DECAY, fused=True)
        epochs = max(_EPOCHS, _FEWEST_STEPS * _BATCH // len(rows))
        order = np.concatenate([random.permutation(len(rows)) for _ in range(epochs)])
        for first in range(0, len(order), _BATCH):
            work.report("", first, len(order))
            batch = order[first : first + _BATCH]
            inputs = torch.from_numpy(vectors[rows[batch]]).float().sub_(centre).mul_(scale)
            kept = (random.random((len(batch), _UNITS), np.float32) >= _DROPOUT) / np.float32(1 - _DROPOUT)
            hidden = functional.linear(inputs, *parts[:2]).relu() * torch.from_numpy(kept)
            adam.zero_grad()
            _loss(functional.linear(hidden, *parts[2:]), torch.from_numpy(truth[batch])).backward()
            adam.param_groups[0]["lr"] = _RATE * (1 - first / len(order))
            adam.step()
        weights, bias, *last = (each.detach() for each in parts)
        unscaled = Affine((weights * scale).numpy(), (bias - weights @ centre * scale).numpy())
        return Head(Affine(*(each.numpy() for each in last)), unscaled)


def _loss(logits: Tensor, truth: Tensor) -> Tensor:
    if truth.ndim == 2:
        return functional.binary_cross_entropy_with_logits(logits, truth.float(), reduction="sum") / _BATCH
    return (
        functional.cross_entropy(logits, truth.long(), reduction="sum", label_smoothing=_SMOOTHING) / _BATCH
    )


def _mean(vectors: NDArray[np.float16], rows: NDArray[np.int64], shares: NDArray[np.float64]) -> Tensor:
    sums = [torch.tensor(shares[part], dtype=torch.float32) @ block for part, block in _blocks(vectors, rows)]
    return torch.stack(sums).sum(dim=0)


def _blocks(vectors: NDArray[np.float16], rows: NDArray[np.int64]) -> Iterator[tuple[slice, Tensor]]:
    """The rows in float32, which for all at once would double the memory."""
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        part = slice(first, first + _ROWS_AT_ONCE)
        yield part, torch.from_numpy(vectors[rows[part]]).float()
