"""Copying a text without what it quotes."""

import numpy as np
from numpy.typing import NDArray

from masthead.kernels.compiling import inlined

_QUOTE, _HYPHEN, _BLANK, _NEWLINE = b'"- \n'
_NONE, _DOUBLE, _ANGLED, _CORNER = range(4)


@inlined
def _mark_at(data: NDArray[np.uint8], at: int) -> tuple[int, int]:
    """The family of the quotation mark that starts here, and its length. Straight and curly are one."""
    byte = data[np.uint64(at)]
    if byte == _QUOTE:
        return _DOUBLE, 1
    if byte == 0xE2 and data[at + 1] == 0x80 and 0x9C <= data[at + 2] <= 0x9E:  # “ ” „
        return _DOUBLE, 3
    if byte == 0xC2 and (data[at + 1] == 0xAB or data[at + 1] == 0xBB):  # « »
        return _ANGLED, 2
    if byte == 0xE3 and data[at + 1] == 0x80 and 0x8C <= data[at + 2] <= 0x8D:  # 「 」
        return _CORNER, 3
    return _NONE, 1


@inlined
def _after_quotation(data: NDArray[np.uint8], first: int, stop: int) -> int:
    """Where the quotation that opens at `first` is over, or `first` if none opens and closes on this line."""
    family, length = _mark_at(data, first)
    if family == _NONE or first + length == stop:
        return first
    # Only « opens before a space, so a stray mark does not turn the rest of its line inside out.
    if data[first + length] <= _BLANK and data[first + length - 1] != 0xAB:
        return first
    for at in range(first + length, stop):
        other, length = _mark_at(data, at)
        if other == family:
            return at + length
        if data[np.uint64(at)] == _NEWLINE:
            break
    return first


@inlined
def copy_prose(
    data: NDArray[np.uint8], first: int, stop: int, unquote: bool, copy: NDArray[np.uint8], place: int
) -> int:
    """Copy to `place`, with spaces for hyphens, and if `unquote` one mark for each quotation.

    Returns where the copy stops.
    """
    at, end, to, one = np.uint64(first), np.uint64(stop), np.uint64(place), np.uint64(1)
    while at < end:
        # Most bytes can start no mark, and a loop that calls nothing is much quicker over them.
        while at < end and data[at] != _QUOTE and data[at] < 0xC2:
            copy[to] = _BLANK if data[at] == _HYPHEN else data[at]
            at, to = at + one, to + one
        if at < end:
            after = np.uint64(_after_quotation(data, np.int64(at), stop)) if unquote else at  # type: ignore[arg-type]
            copy[to] = _QUOTE if after > at else data[at]
            at, to = max(after, at + one), to + one
    return np.int64(to)  # type: ignore[return-value]
