"""Arrays inside a model file: `.npy` members, with the zeros of large weights left out."""

import math
import zipfile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from masthead.kernels.compiling import kernel
from masthead.kernels.lanes import aligned_zeros


def write_array(array: NDArray[Any], name: str, file: zipfile.ZipFile) -> dict[str, Any]:
    """Returns the array's entry for the manifest.

    Most of a linear model's weights are zero. A bit for each is as small as deflating, and far quicker.
    """
    entry = {"array": f"{name}.npy"}
    if array.dtype != np.float32:
        _write(array, entry["array"], file)
        return entry
    filled = np.packbits(array.ravel() != 0, bitorder="little")
    values = np.empty(int(np.bitwise_count(filled).sum()) + 1, np.float32)
    _gather_filled(array.ravel(), values)
    _write(values[:-1], entry["array"], file)
    _write(filled, f"{name}.filled.npy", file)
    return entry | {"filled": f"{name}.filled.npy", "shape": array.shape}


def read_array(entry: dict[str, Any], dtype: np.dtype[Any], file: zipfile.ZipFile) -> NDArray[Any]:
    values = _read(entry["array"], dtype, file)
    if "filled" not in entry:
        return values
    filled, size = _read(entry["filled"], np.dtype(np.uint8), file), math.prod(entry["shape"])
    if filled.shape != (-(-size // 8),) or values.shape != (np.bitwise_count(filled).sum(),):
        raise ValueError(f"{entry['array']} does not fit its shape")
    array = aligned_zeros(*entry["shape"])
    _spread_filled(filled, np.append(values, np.float32(0)), array.reshape(-1))
    return array


def _write(array: NDArray[Any], name: str, file: zipfile.ZipFile) -> None:
    # ZipInfo's fixed date makes equal models equal files.
    with file.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
        np.save(member, array, allow_pickle=False)


def _read(name: str, dtype: np.dtype[Any], file: zipfile.ZipFile) -> NDArray[Any]:
    with file.open(name) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
    if array.dtype != dtype:
        raise TypeError(f"{name} holds {array.dtype}, not {dtype}")
    return np.ascontiguousarray(array)


# Both loops are free of branches, which numpy's masks are not; for that, `values` has one place to spare.
@kernel
def _gather_filled(array: NDArray[np.float32], values: NDArray[np.float32]) -> None:
    taken = np.uint64(0)
    for at in range(len(array)):
        values[taken] = array[at]
        taken += np.uint64(array[at] != 0)


@kernel
def _spread_filled(
    filled: NDArray[np.uint8], values: NDArray[np.float32], array: NDArray[np.float32]
) -> None:
    taken = np.uint64(0)
    for at in range(len(array)):
        bit = filled[at >> 3] >> (at & 7) & 1
        array[at] = values[taken] * np.float32(bit)
        taken += np.uint64(bit)
