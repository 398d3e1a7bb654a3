"""A large text file as blocks of whole records, each of which can be read alone."""

import codecs
import mmap
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import polars as pl

from masthead.archive.formats.delimited import head_of, quotes_nothing, read_block
from masthead.archive.formats.json_text import read_json
from masthead.archive.formats.layout import Layout
from masthead.archive.formats.records import count_character, quotes_are_regular, split_records
from masthead.errors import MastheadError

_LONGEST_RECORD = 11 * 2**20
_LINE_END = re.compile(rb"\r*\n|\r")
_NEXT_OBJECT = re.compile(rb"\n(?=\{)")

Read = Callable[[bytes], pl.DataFrame]


@dataclass(frozen=True)
class Block:
    path: Path
    start: int
    end: int
    parse: Read

    def read(self) -> pl.DataFrame:
        """Raises UnicodeDecodeError if the block is not UTF-8."""
        with self.path.open("rb") as file:
            file.seek(self.start)
            return self.parse(file.read(self.end - self.start))


def json_blocks(path: Path, name: str, size: int) -> Iterator[Block]:
    for start, end, lines in _cuts(path, size, _json_cut):
        parse = partial(read_json, name=name, lines=True, table=None, lines_above=lines)
        yield Block(path, start, end, parse)


def delimited_blocks(path: Path, name: str, extension: str, size: int) -> Iterator[Block]:
    with path.open("rb") as file:
        head = head_of(file.read(2**19).removeprefix(codecs.BOM_UTF8), name, extension)
    for start, end, lines in _cuts(path, size, partial(_delimited_cut, head.layout)):
        is_first, is_last = start <= len(codecs.BOM_UTF8), end == path.stat().st_size
        own = head if is_first else replace(head, lines_above=lines)
        yield Block(path, start, end, partial(read_block, head=own, is_first=is_first, is_last=is_last))


def _cuts(path: Path, size: int, cut: Callable[[bytes, int], int | None]) -> Iterator[tuple[int, int, int]]:
    """Where each block starts and ends, and the lines above it. `cut` finds a record's start past `size`."""
    total, lines = path.stat().st_size, 0
    with path.open("rb") as file:
        start = len(codecs.BOM_UTF8) * (file.read(3) == codecs.BOM_UTF8)
        while total - start > size:
            # A map for each block, so that the pages of earlier ones are let go.
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
                data = mapped[start : start + size + _LONGEST_RECORD]
            if (length := cut(data, size)) is None or start + length >= total:
                if start + len(data) == total:
                    break
                raise MastheadError(f"A row below line {lines + 1:,} is longer than a text's limit, 10 MB.")
            yield start, start + length, lines
            start, lines = start + length, lines + data.count(b"\n", 0, length)
    yield start, total, lines


def _json_cut(data: bytes, size: int) -> int | None:
    found = _NEXT_OBJECT.search(data, size) or _LINE_END.search(data, size)
    return found.end() if found else None


def _delimited_cut(layout: Layout, data: bytes, size: int) -> int | None:
    """The end of the first line past `size` that is not inside a quoted cell."""
    quotes, counted = count_character(data[:size], '"'), size
    for line in _LINE_END.finditer(data, size):
        quotes, counted = quotes + data.count(b'"', counted, line.end()), line.end()
        if quotes % 2 == 0:
            if quotes_are_regular(data[:counted], layout.separator):
                return counted
            break
    if layout.separator == "\t" and quotes_nothing(data):
        return found.end() if (found := _LINE_END.search(data, size)) else None
    # With stray quotes, only reading the records tells. Latin-1 keeps a character for each byte.
    records = split_records(data.decode("latin-1"), layout.separator, padded=layout.padded)
    return next((start for start, _ in records if start > size), None)
