"""An encoder's dense layers, which are nine tenths of its work: in int8 where the CPU is built for it."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from masthead.kernels.compiling import kernel

Dense = Callable[[Tensor], Tensor]


def has_fast_int8() -> bool:
    """Without these instructions, torch multiplies int8 more slowly than floats."""
    return bool(torch.cpu.get_capabilities().get("avx512_vnni")) and torch.backends.mkldnn.is_available()


def dense(weights: Tensor, bias: Tensor, *, int8: bool) -> Dense:
    """`weights` are by output and input."""
    if not int8:
        return partial(functional.linear, weight=weights, bias=bias)
    whole, steps = _rounded(weights)
    return partial(_int8_dense, whole.T.contiguous(), steps, bias.numpy())


def _int8_dense(
    weights: Tensor, column_steps: NDArray[np.float32], bias: NDArray[np.float32], inputs: Tensor
) -> Tensor:
    """Each token has a scale of its own, and sums of integers are exact, so no text can sway another."""
    whole, row_steps = _rounded(inputs)
    sums = torch._int_mm(whole, weights)
    outputs = torch.empty(sums.shape, dtype=torch.float32)
    _rescale(sums.numpy(), row_steps, column_steps, bias, outputs.numpy())
    return outputs


def _rounded(matrix: Tensor) -> tuple[Tensor, NDArray[np.float32]]:
    """Each row as whole multiples of a step, and those steps."""
    values = matrix.contiguous().numpy()
    whole, steps = torch.empty(values.shape, dtype=torch.int8), np.empty(len(values), np.float32)
    _round(values, values.view(np.int32), whole.numpy(), steps, steps.view(np.int32))
    return whole, steps


@kernel
def _round(
    values: NDArray[np.float32],
    bits: NDArray[np.int32],
    whole: NDArray[np.int8],
    steps: NDArray[np.float32],
    step_bits: NDArray[np.int32],
) -> None:
    for row in range(len(values)):
        # Without its sign, a float's bits sort as it does, and a maximum of integers is vectorised.
        largest = np.int32(0)
        for column in range(values.shape[1]):
            largest = max(largest, np.int32(bits[row, column] & 0x7FFFFFFF))
        step_bits[row] = largest
        steps[row] = steps[row] / np.float32(127) + np.float32(1e-30)
        scale = np.float32(1) / steps[row]
        for column in range(values.shape[1]):
            whole[row, column] = np.int32(np.rint(values[row, column] * scale))


@kernel
def _rescale(
    sums: NDArray[np.int32],
    row_steps: NDArray[np.float32],
    column_steps: NDArray[np.float32],
    bias: NDArray[np.float32],
    outputs: NDArray[np.float32],
) -> None:
    for row in range(len(sums)):
        step = row_steps[row]
        for column in range(sums.shape[1]):
            outputs[row, column] = np.float32(sums[row, column]) * step * column_steps[column] + bias[column]
