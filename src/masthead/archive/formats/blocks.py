"""A large text file as blocks of whole records, each of which can be read alone."""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl

from masthead.archive.formats.delimited import head_of, quotes_nothing, read_block
from masthead.archive.formats.json_text import read_json
from masthead.archive.formats.layout import Layout
from masthead.archive.formats.records import count_character, count_lines, quotes_are_regular, split_records
from masthead.archive.uniting import Kinds
from masthead.errors import MastheadError

_LONGEST_RECORD = 11 * 2**20
_LINE_END = re.compile(rb"\r*\n|\r")
_NEXT_OBJECT = re.compile(rb"\n(?=\{)")
_FILLED = re.compile(rb"[^\s,;|]")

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


class Blocks(NamedTuple):
    each: list[Block]
    naming: Callable[[Sequence[Kinds]], dict[str, str]]
    """From the blocks' columns, to the whole table's names in its order."""


def json_blocks(path: Path, name: str, size: int) -> Blocks:
    parse = partial(read_json, name=name, lines=True, table=None)
    cuts = _cuts(path, name, size, _json_cut)
    blocks = [Block(path, start, end, partial(parse, lines_above=lines)) for start, end, lines in cuts]
    return Blocks(blocks, _nested_together)


def _nested_together(blocks: Sequence[Kinds]) -> dict[str, str]:
    """A late key of a nested object stands with the others, and a block of null objects adds no column."""
    names = list(blocks[0])
    for name in dict.fromkeys(name for kinds in blocks for name in kinds if name not in blocks[0]):
        names.insert(_place_among(names, name), name)
    filled = {name for kinds in blocks for name, (_, is_filled) in kinds.items() if is_filled}
    parents = {name[: dot.start()] for name in names for dot in re.finditer(r"\.", name)}
    return {name: name for name in names if name in filled or name not in parents}


def _place_among(names: list[str], name: str) -> int:
    """Before its own keys, or after those of the nearest object that it lies in, or last."""
    parent = name
    while parent:
        if kin := [place for place, other in enumerate(names) if f"{other}.".startswith(f"{parent}.")]:
            return kin[0] if parent == name else kin[-1] + 1
        parent = parent.rpartition(".")[0]
    return len(names)


def delimited_blocks(path: Path, name: str, extension: str, size: int) -> Blocks:
    with path.open("rb") as file:
        head = head_of(file.read(2**19).removeprefix(codecs.BOM_UTF8), name, extension)
    is_bare = head.layout.separator == "\t" and _is_bare(path, size)
    head = replace(head, layout=replace(head.layout, is_bare=is_bare))
    cuts, blocks = list(_cuts(path, name, size, partial(_delimited_cut, head.layout))), []
    for place, (start, end, lines) in enumerate(cuts):
        own = replace(head, lines_above=lines)
        parse = partial(read_block, head=own, is_first=not place, is_last=place == len(cuts) - 1)
        blocks.append(Block(path, start, end, parse))
    return Blocks(blocks, head.final_names)


def runs_of_lines(path: Path, size: int) -> Iterator[bytes]:
    """The file, `size` bytes and the rest of their last line at a time."""
    with path.open("rb") as file:
        while run := file.read(size):
            yield run + file.readline(_LONGEST_RECORD)


def _is_bare(path: Path, size: int) -> bool:
    """Whether a TSV's quotes are mere characters, which no one block can tell."""
    was_open = False
    for run in runs_of_lines(path, size):
        is_open = was_open != count_character(run, '"') % 2
        if not quotes_are_regular(b'"' * was_open + run.removeprefix(codecs.BOM_UTF8) + b'"' * is_open, "\t"):
            break
        was_open = is_open
    else:
        if not was_open:
            return False
    return quotes_nothing(b"\n" + run for run in runs_of_lines(path, size))


def _cuts(
    path: Path, name: str, size: int, cut: Callable[[bytes, int], int | None]
) -> Iterator[tuple[int, int, int]]:
    """Where each block starts and ends, and the lines above it. `cut` finds a record's start past `size`."""
    total, lines = path.stat().st_size, 0
    with path.open("rb") as file:
        start = len(codecs.BOM_UTF8) * (file.read(3) == codecs.BOM_UTF8)
        while total - start > size:
            file.seek(start)
            data = file.read(size + _LONGEST_RECORD)
            length = cut(data, size)
            # The last block must have a row: it may be the totals, and JSON without one has no columns.
            if start + len(data) == total and (length is None or not _FILLED.search(data, length)):
                break
            if length is None:
                raise MastheadError(
                    f"A row below line {lines + 1:,} of {name} is longer than a text's limit, 10 MB."
                )
            yield start, start + length, lines
            start, lines = start + length, lines + count_lines(data[:length])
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
    if layout.is_bare and len(layout.header) > 1:
        # Two whole rows in a row are not the lines of one cell.
        row = rb"(?:[^\t\n]*+\t){%d}[^\t\n]*+\n" % (len(layout.header) - 1)
        if found := re.compile(rb"\n%b(?=%b)" % (row, row)).search(data, size):
            return found.end()
    # With stray quotes, only reading the records tells. Latin-1 keeps a character for each byte.
    records = split_records(data.decode("latin-1"), layout.separator, padded=layout.padded)
    return next((start for start, _ in records if start > size), None)
