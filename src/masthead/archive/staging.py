"""Large files as pieces that any worker can read: Parquet where it lies, the others by way of the spill."""

import codecs
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from masthead.archive.chunks import chunk_rows
from masthead.archive.executor import Work
from masthead.archive.formats.blocks import Block, delimited_blocks, json_blocks, runs_of_lines
from masthead.archive.formats.encoding import detect_encoding, evidence_of, recoded
from masthead.archive.formats.file import (
    Options,
    extension,
    has_lines,
    is_json,
    layout_of,
    read_file,
    unpacked,
)
from masthead.archive.formats.header import literal_name
from masthead.archive.reading import reading, with_literal_names
from masthead.archive.spill import Held, Spill
from masthead.archive.uniting import Kinds, as_type, kinds_of, type_in_one_file
from masthead.errors import MastheadError

PART_BYTES = 2**25
PART_ROWS = 2**18
BLOCK_MEMORY = 12
"""What parsing takes for each byte, at its worst: JSON, by way of Python's objects."""
_LARGEST_GROUP = 8
"""In parts. To read any rows of a Parquet row group, polars loads all of its bytes."""
_SAMPLED_GROUPS, _SAMPLED_ROWS = 4, 256


@dataclass(frozen=True)
class _ParquetRows:
    path: Path
    name: str
    first: int
    last: int

    def __len__(self) -> int:
        return self.last - self.first

    def load(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        with reading(self.name):
            rows = pl.scan_parquet(self.path, glob=False).slice(self.first, len(self)).rename(literal_name)
            return (rows if columns is None else rows.select(pl.selectors.by_name(columns))).collect()


@dataclass(frozen=True)
class _Fitted:
    """Some rows of a file, in the columns of all of it."""

    rows: "Held[pl.DataFrame] | _ParquetRows | _Fitted"
    columns: dict[str, tuple[str | None, pl.DataType]]
    """For each, what these rows call it if they have it, and its type."""

    def __len__(self) -> int:
        return len(self.rows)

    def load(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        wanted = {name: self.columns[name] for name in (self.columns if columns is None else columns)}
        owned = None if columns is None else [own for own, _ in wanted.values() if own]
        cells = self.rows.load(columns=owned).to_dict()
        return pl.DataFrame(
            {
                name: as_type(cells[own] if own else None, dtype, len(self))
                for name, (own, dtype) in wanted.items()
            }
        )


@dataclass(frozen=True)
class Piece:
    rows: Held[pl.DataFrame] | _ParquetRows | _Fitted
    kinds: Kinds
    size: int
    """In bytes, about."""


def pieces_of_table(frame: pl.DataFrame, spill: Spill) -> list[Piece]:
    size = int(frame.estimated_size())
    runs = _even_runs(0, len(frame), size)
    return [Piece(spill.hold(frame[first:last]), kinds_of(frame), size // len(runs)) for first, last in runs]


def pieces_of_file(path: Path, name: str, options: Options, spill: Spill, work: Work) -> list[Piece]:
    with reading(name):
        layout = layout_of(path)
        if layout == "packed":
            path = _written(_unpacked_chunks(path, name), spill)
            layout = layout_of(path)
        if layout == "parquet":
            return _parquet_pieces(path.resolve(), name, spill)
        if layout == "sqlite":
            from masthead.archive.formats.sqlite import sqlite_batches

            batches = sqlite_batches(path, name, options.table, PART_BYTES)
            return _as_one([piece for batch in batches for piece in pieces_of_table(batch, spill)], _same)
        if path.stat().st_size > PART_BYTES and has_lines(path, name):
            return _text_pieces(path.resolve(), name, options, spill, work)
        if BLOCK_MEMORY * path.stat().st_size > work.budget:
            raise MastheadError(
                f"{name} can be read only whole, and is too large for --memory. Raise that, or save the "
                "archive as CSV, JSON Lines or Parquet."
            )
        return pieces_of_table(with_literal_names(read_file(path, name, options)), spill)


def _even_runs(first: int, last: int, size: int) -> list[tuple[int, int]]:
    runs = min(max(-(-size // PART_BYTES), -(-(last - first) // PART_ROWS)), last - first)
    runs = max(runs + runs % 2 * (1 < runs < last - first), 1)  # an even number keeps two threads busy
    return list(pairwise(first + (last - first) * run // runs for run in range(runs + 1)))


def _parquet_pieces(path: Path, name: str, spill: Spill) -> list[Piece]:
    """Small row groups are joined and large ones divided, so that few are decoded twice."""
    from pyarrow.parquet import ParquetFile

    schema = pl.scan_parquet(path, glob=False).collect_schema()
    kinds = {literal_name(key): (dtype, dtype != pl.Null) for key, dtype in schema.items()}
    with ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
        groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
        row_bytes = _row_bytes(file)
        rows = [0, *accumulate(group.num_rows for group in groups)]
        sizes = [0, *accumulate(max(group.total_byte_size, row_bytes * group.num_rows) for group in groups)]
        if any(group.total_byte_size > _LARGEST_GROUP * PART_BYTES for group in groups):
            length = min(max(rows[-1] * PART_BYTES // sizes[-1], 1), PART_ROWS)
            frames = (pl.DataFrame(batch).cast(schema) for batch in file.iter_batches(length))
            return [piece for frame in frames for piece in pieces_of_table(with_literal_names(frame), spill)]
    pieces = []
    for run in chunk_rows(np.array(sizes), PART_BYTES // 2):
        size = sizes[run.stop] - sizes[run.start]
        cuts = _even_runs(rows[run.start], rows[run.stop], size)
        pieces += [Piece(_ParquetRows(path, name, *cut), kinds, size // len(cuts)) for cut in cuts]
    return pieces


def _row_bytes(file: Any) -> int:
    """About what a row takes once read. Parquet's own sizes count a repeated text only once."""
    places = range(0, file.num_row_groups, file.num_row_groups // _SAMPLED_GROUPS + 1)
    starts = (next(file.iter_batches(_SAMPLED_ROWS, [place]), None) for place in places)
    frames = [pl.DataFrame(batch) for batch in starts if batch is not None]
    return sum(int(frame.estimated_size()) for frame in frames) // max(sum(map(len, frames)), 1)


def _text_pieces(path: Path, name: str, options: Options, spill: Spill, work: Work) -> list[Piece]:
    if options.encoding is None and b"\0" not in _start_of(path):
        try:
            return _parsed(path, name, spill, work)
        except UnicodeDecodeError:
            pass
    encoding = options.encoding or detect_encoding(evidence_of(runs_of_lines(path, PART_BYTES)), name)
    return _parsed(
        _written(recoded(runs_of_lines(path, PART_BYTES), encoding, name), spill), name, spill, work
    )


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


def _unpacked_chunks(path: Path, name: str) -> Iterator[bytes]:
    with path.open("rb") as file, unpacked(file, name) as stream:
        yield from iter(partial(stream.read, 2**20), b"")


def _written(chunks: Iterator[bytes], spill: Spill) -> Path:
    with spill.new_file("") as path, path.open("wb") as file:
        file.writelines(chunks)
    return path


def _parsed(path: Path, name: str, spill: Spill, work: Work) -> list[Piece]:
    if is_json(_start_of(path).removeprefix(codecs.BOM_UTF8), name):
        blocks = json_blocks(path, name, PART_BYTES)
    else:
        blocks = delimited_blocks(path, name, extension(name), PART_BYTES)
    work.check_shared([path])
    done = work.spread(partial(_parse, spill), blocks.each, "Reading", memory=BLOCK_MEMORY * PART_BYTES)
    return _as_one([piece for pieces in done for piece in pieces], blocks.naming)


def _parse(spill: Spill, block: Block, work: Work) -> list[Piece]:
    return pieces_of_table(with_literal_names(block.read()), spill)


def _same(batches: Sequence[Kinds]) -> dict[str, str]:
    return {name: name for name in batches[0]}


def _as_one(pieces: list[Piece], naming: Callable[[Sequence[Kinds]], dict[str, str]]) -> list[Piece]:
    """A file's pieces, each of which named and typed its own columns, with those of the file read whole."""
    names, types = naming([piece.kinds for piece in pieces]), {}
    for own in names:
        filled = [piece for piece in pieces if own in piece.kinds and piece.kinds[own][1]]
        if len(dtypes := {piece.kinds[own][0] for piece in filled}) > 1:
            types[own] = type_in_one_file(piece.rows.load(columns=[own]).to_series() for piece in filled)
        else:
            types[own] = next(iter(dtypes), pl.String())

    def fitted(piece: Piece) -> Piece:
        columns = {names[own]: (own if own in piece.kinds else None, dtype) for own, dtype in types.items()}
        kinds = {
            name: (dtype, own is not None and piece.kinds[own][1]) for name, (own, dtype) in columns.items()
        }
        return Piece(_Fitted(piece.rows, columns), kinds, piece.size)

    return list(map(fitted, pieces))
