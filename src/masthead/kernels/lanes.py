"""Sixteen float32 values held in registers, for kernels that work on a block of classes at once.

Sixteen fill one cache line. numba vectorises a loop of that length only behind checks that cost more
than the loop, so these intrinsics state the vector outright; LLVM maps it onto whatever the CPU has.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.extending import models, register_model
from numpy.typing import NDArray

LANES = 16
_CACHE_LINE = 64
_VECTOR = ir.VectorType(ir.FloatType(), LANES)

intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic


def aligned_zeros(*shape: int) -> NDArray[np.float32]:
    """Zeros that start on a cache line, so that no row of lanes straddles two."""
    size = math.prod(shape)
    spare = np.zeros(size + LANES, np.float32)
    skip = -spare.ctypes.data % _CACHE_LINE // spare.itemsize
    return spare[skip : skip + size].reshape(shape)


class _LanesType(types.Type):
    pass


_lanes = _LanesType("masthead.lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of `array[index]`, where those are an intrinsic's first two arguments."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    offset = builder.mul(arguments[1], builder.extract_value(array.strides, 0))
    return builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [offset])


def _splat(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))


@intrinsic
def zeros(typing_context: Any) -> Any:
    return _lanes(), lambda *_: _VECTOR(None)


@intrinsic
def load(typing_context: Any, matrix: Any, row: Any) -> Any:
    """The first sixteen values of `matrix[row]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return _lanes(matrix, types.intp), emit


@intrinsic
def store(typing_context: Any, matrix: Any, row: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[2], builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return types.none(matrix, types.intp, _lanes), emit


@intrinsic
def add_scaled(typing_context: Any, total: Any, values: Any, scale: Any) -> Any:
    """`total + values * scale`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fadd(arguments[0], builder.fmul(arguments[1], _splat(builder, arguments[2])))

    return _lanes(_lanes, _lanes, types.float32), emit


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start fetching `array[index]`, so that cache misses overlap."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        int32 = cgutils.int32_t
        declared = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
        function = cgutils.get_or_insert_function(builder.module, declared, "llvm.prefetch.p0")
        for_reading, keep_close, data_cache = int32(0), int32(3), int32(1)
        address = _address(context, builder, signature, arguments)
        builder.call(function, [address, for_reading, keep_close, data_cache])

    return types.none(array, types.intp), emit
