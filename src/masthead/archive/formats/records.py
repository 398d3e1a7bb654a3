"""Splitting delimited text into records, with stray quotes kept as the characters they are."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

_SCAN_BYTES = 1 << 18  # stays in the processor's cache


# Where in the text a record begins, and its cells: none for a blank line. Plain tuples of strings, since
# the garbage collector stops tracking those, and would otherwise take most of the time.
Record = tuple[int, tuple[str, ...]]


def split_records(
    text: str, separator: str, *, start: int = 0, padded: bool = False, multiline: bool = True
) -> Iterator[Record]:
    """The records of `text`. With `padded`, spaces after a separator are not part of the cell.

    A cell counts as quoted only if its closing quote ends it. The csv module instead drops the quotes of
    `"Yes" wins`, and lets an unclosed quote run on through the rows below.
    """
    mark = re.escape(separator)
    inside = '[^"]*+' if multiline else r'[^"\r\n]*+'
    line_end = r"\r*\n|\r|\Z"
    plain_line = re.compile(rf'([^"\r\n]*+)(?:{line_end})').match
    padding = " *" if padded else ""
    quoted_cell, plain_cell = rf'"({inside}(?:""{inside})*+)" *', rf"([^{mark}\r\n]*+)"
    cell = re.compile(f"{padding}(?:{quoted_cell}|{plain_cell})(?:({mark})|{line_end})").match
    while start < len(text):
        if not padded and (found := plain_line(text, start)):
            yield start, tuple(found[1].split(separator)) if found[1] else ()
            start = found.end()
            continue
        cells: list[str] = []
        position = start
        while found := cell(text, position):
            quoted, plain, more = found.groups()
            if more or cells or plain != "":
                cells.append(plain if quoted is None else quoted.replace('""', '"'))
            position = found.end()
            if not more:
                break
        yield start, tuple(cells)
        start = position


def quotes_are_regular(data: bytes, separator: str) -> bool:
    """Whether every quote opens a cell, closes one or is doubled inside one."""
    if b'"' not in data:
        return True
    codes = np.frombuffer(data, np.uint8)
    quotes = np.concatenate([np.flatnonzero(found) + at for at, found in _scan(data, '"')])
    is_boundary = np.zeros(256, bool)
    is_boundary[list(f'"\r\n{separator}'.encode())] = True
    # Clipping makes a quote at either end of the file its own neighbour, which is a boundary.
    before = codes.take(quotes[::2] - 1, mode="clip")
    after = codes.take(quotes[1::2] + 1, mode="clip")
    return len(before) == len(after) and bool(is_boundary[before].all() and is_boundary[after].all())


def count_character(data: bytes, character: str) -> int:
    return sum(int(np.count_nonzero(found)) for _, found in _scan(data, character))


def _scan(data: bytes, character: str) -> Iterator[tuple[int, NDArray[np.bool_]]]:
    codes = np.frombuffer(data, np.uint8)
    for at in range(0, len(data), _SCAN_BYTES):
        yield at, codes[at : at + _SCAN_BYTES] == ord(character)


def count_lines(data: bytes) -> int:
    return count_character(data, "\n") or count_character(data, "\r")


def line_number(text: str, position: int) -> int:
    return 1 + (text.count("\n", 0, position) or text.count("\r", 0, position))
