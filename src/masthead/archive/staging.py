"""Large files as pieces that any worker can read: Parquet where it lies, the others by way of the spill."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import polars as pl

from masthead.archive.chunks import chunk_rows
from masthead.archive.executor import Work
from masthead.archive.formats.blocks import Block, delimited_blocks, json_blocks
from masthead.archive.formats.encoding import detect_encoding, evidence_of, recoded
from masthead.archive.formats.file import Options, extension, layout_of, read_file, unpacked
from masthead.archive.formats.header import literal_name
from masthead.archive.reading import reading, with_literal_names
from masthead.archive.spill import Held, Spill
from masthead.archive.uniting import Kinds, kinds_of
from masthead.errors import MastheadError

PART_BYTES = 2**25
PART_ROWS = 2**18
_BLOCK_MEMORY = 12
"""What parsing takes for each byte, at its worst: JSON, by way of Python's objects."""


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
class Piece:
    rows: Held[pl.DataFrame] | _ParquetRows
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
            with (
                unpacked(path, name) as stream,
                spill.new_file(extension(path.name)) as plain,
                plain.open("wb") as file,
            ):
                shutil.copyfileobj(stream, file)
            path, layout = plain, layout_of(plain)
        if layout == "parquet":
            return _parquet_pieces(path.resolve(), name)
        if layout == "sqlite":
            from masthead.archive.formats.sqlite import sqlite_batches

            batches = sqlite_batches(path, name, options.table, PART_BYTES)
            return [piece for batch in batches for piece in pieces_of_table(batch, spill)]
        if layout == "lines" and path.stat().st_size > PART_BYTES:
            return _text_pieces(path.resolve(), name, options, spill, work)
        if _BLOCK_MEMORY * path.stat().st_size > work.budget:
            raise MastheadError(
                f"{name} can be read only whole, and is too large for --memory. Raise that, or save the "
                "archive as CSV, JSON Lines or Parquet."
            )
        return pieces_of_table(with_literal_names(read_file(path, name, options)), spill)


def _even_runs(first: int, last: int, size: int) -> list[tuple[int, int]]:
    runs = min(max(-(-size // PART_BYTES), -(-(last - first) // PART_ROWS)), last - first)
    runs = max(runs + runs % 2 * (1 < runs < last - first), 1)  # an even number keeps two threads busy
    return list(pairwise(first + (last - first) * run // runs for run in range(runs + 1)))


def _parquet_pieces(path: Path, name: str) -> list[Piece]:
    """Small row groups are joined and large ones divided, so that few are decoded twice."""
    from pyarrow.parquet import read_metadata

    metadata = read_metadata(path)
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    rows = [0, *accumulate(group.num_rows for group in groups)]
    sizes = [0, *accumulate(group.total_byte_size for group in groups)]
    kinds = {literal_name(key): (dtype, dtype != pl.Null) for key, dtype in _schema(path).items()}
    pieces = []
    for run in chunk_rows(np.array(sizes), PART_BYTES // 2):
        size = sizes[run.stop] - sizes[run.start]
        cuts = _even_runs(rows[run.start], rows[run.stop], size)
        pieces += [Piece(_ParquetRows(path, name, *cut), kinds, size // len(cuts)) for cut in cuts]
    return pieces


def _schema(path: Path) -> pl.Schema:
    return pl.scan_parquet(path, glob=False).collect_schema()


def _text_pieces(path: Path, name: str, options: Options, spill: Spill, work: Work) -> list[Piece]:
    with path.open("rb") as file:
        may_be_utf8 = b"\0" not in file.read(4096)
    if options.encoding is None and may_be_utf8:
        try:
            return _parsed(path, name, spill, work)
        except UnicodeDecodeError:
            pass
    encoding = options.encoding or detect_encoding(evidence_of(_chunks(path)), name)
    with spill.new_file("") as plain, plain.open("wb") as file:
        file.writelines(recoded(_chunks(path), encoding, name))
    return _parsed(plain, name, spill, work)


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, PART_BYTES), b"")


def _parsed(path: Path, name: str, spill: Spill, work: Work) -> list[Piece]:
    with path.open("rb") as file:
        is_json = file.read(4096).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
    cut = json_blocks if is_json else partial(delimited_blocks, extension=extension(name))
    blocks = list(cut(path, name, size=PART_BYTES))
    work.check_shared([path])
    done = work.spread(partial(_parse, spill), blocks, "Reading", memory=_BLOCK_MEMORY * PART_BYTES)
    return [piece for pieces in done for piece in pieces]


def _parse(spill: Spill, block: Block, work: Work) -> list[Piece]:
    return pieces_of_table(with_literal_names(block.read()), spill)
