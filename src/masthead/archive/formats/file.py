"""Reading one file: its first bytes tell its format, and its name helps only among the text formats."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import BinaryIO, Literal, cast

import polars as pl

from masthead.archive.formats.delimited import read_delimited
from masthead.archive.formats.encoding import detect_encoding, recode
from masthead.archive.formats.json_text import read_json
from masthead.errors import MastheadError

_COMPRESSED = (".gz", ".gzip", ".zst", ".zstd")
_JSON_LINES = (".jsonl", ".ndjson")
_BINARY = (".xlsx", ".parquet", ".pq", ".sqlite", ".sqlite3", ".db")
EXTENSIONS = (".csv", ".tsv", ".txt", ".json", *_JSON_LINES, *_BINARY)

_GZIP, _ZSTD, _PARQUET, _SQLITE = b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"PAR1\x15", b"SQLite format 3\0"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_START = re.compile(rb'\s*(?:\{\s*["}]|\[\s*[\[\]{"])')
_MARKUP_START = re.compile(rb"\s*<(?:\?xml|!doctype|html)", re.IGNORECASE)
_CODE_FENCE = re.compile(rb"```\w*\r?\n(.*\n)```\s*", re.DOTALL)
_JSON_LINES_START = re.compile(rb"\s*\{[^\n]*\}\s*\n\s*\{")
_BYTE_ORDER_MARK = re.compile(rb"\A(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)")
_NUL_WINDOW = 4096
_START_BYTES = 2**20
_PACKED_SAMPLE = 2**19


@dataclass(frozen=True)
class Options:
    sheet: str | None = None
    table: str | None = None
    encoding: str | None = None


def extension(name: str) -> str:
    """`.csv` for `News.CSV.gz`."""
    path = PurePath(name.lower())
    return PurePath(path.stem).suffix if path.suffix in _COMPRESSED else path.suffix


def read_file(path: Path, name: str, options: Options) -> pl.DataFrame:
    layout = layout_of(path)
    if layout == "parquet":
        return pl.read_parquet(path.resolve(), glob=False)
    if layout == "sqlite":
        from masthead.archive.formats.sqlite import sqlite_batches

        return next(sqlite_batches(path, name, options.table, None))
    return read_bytes(path.read_bytes(), name, options)


def read_bytes(data: bytes, name: str, options: Options) -> pl.DataFrame:
    if is_packed(data):
        with unpacked(io.BytesIO(data), name) as stream:
            data = bytes(stream.read())
    if data.startswith(_PARQUET) or (data.startswith(b"PAR1") and data.endswith(b"PAR1")):
        return pl.read_parquet(data)
    if data.startswith(_WORKBOOKS):
        from masthead.archive.formats.xlsx import read_xlsx

        return read_xlsx(data, name, options.sheet)
    if data.startswith(_SQLITE):
        raise MastheadError(f"{name} is a SQLite database, which can be read only as an uncompressed file.")
    if data and extension(name) in _BINARY:
        raise MastheadError(f"{name} is damaged, or is not the {extension(name)} file that its name says.")
    # UTF-16 can pass for UTF-8, but for its zero bytes.
    if options.encoding is None and b"\0" not in data[:_NUL_WINDOW]:
        try:
            return _read_text(data.removeprefix(codecs.BOM_UTF8), name, options)
        except UnicodeDecodeError:
            pass
    return _read_text(recode(data, options.encoding or detect_encoding(data, name), name), name, options)


def layout_of(path: Path) -> Literal["packed", "parquet", "sqlite", "other"]:
    if not path.is_file():  # a pipe can be opened only once
        return "other"
    with path.open("rb") as file:
        start = file.read(len(_SQLITE))
    if is_packed(start):
        return "packed"
    if start.startswith((_PARQUET, _SQLITE)):
        return "parquet" if start.startswith(_PARQUET) else "sqlite"
    return "other"


def is_packed(start: bytes) -> bool:
    return start.startswith((_GZIP, _ZSTD))


def has_lines(path: Path, name: str) -> bool:
    """Whether the file is text that can be cut between its records."""
    with path.open("rb") as file:
        start = _BYTE_ORDER_MARK.sub(b"", file.read(_START_BYTES).replace(b"\0", b""))
    is_document = (extension(name) == ".json" or _JSON_START.match(start)) and not _JSON_LINES_START.match(
        start
    )
    is_other = start.startswith((*_WORKBOOKS, b"PAR1", b"```")) or _MARKUP_START.match(start)
    return not (is_document or is_other or extension(name) in _BINARY)


def is_json(start: bytes, name: str) -> bool:
    """For a text in UTF-8."""
    return extension(name) in (".json", *_JSON_LINES) or bool(_JSON_START.match(start))


def unpacked_size(path: Path, name: str, enough: int) -> int:
    """About how many bytes the file's table takes. An estimate may stop once it is past `enough`."""
    match layout_of(path):
        case "parquet" if path.stat().st_size > enough // 1024:
            from pyarrow.parquet import read_metadata

            metadata = read_metadata(path)
            groups = map(metadata.row_group, range(metadata.num_row_groups))
            # Cells that repeat are stored once, and take room again when they are read.
            cells = metadata.num_rows * metadata.num_columns
            return max(sum(int(group.total_byte_size) for group in groups), 8 * int(cells))
        case "packed":
            return _scaled_up(path, name, enough)
        case _:
            return path.stat().st_size


def _scaled_up(path: Path, name: str, enough: int) -> int:
    """What the start of a compressed file unpacks to, in proportion."""
    size = 0
    with path.open("rb") as file, unpacked(file, name) as stream:
        while file.tell() < _PACKED_SAMPLE and size <= enough and (more := len(stream.read(_START_BYTES))):
            size += more
        return size * path.stat().st_size // file.tell()


@contextmanager
def unpacked(file: BinaryIO, name: str) -> Iterator[BinaryIO]:
    """What a gzip or zstd file holds."""
    is_gzip = file.read(len(_GZIP)) == _GZIP
    file.seek(0)
    try:
        if is_gzip:
            yield cast(BinaryIO, gzip.GzipFile(fileobj=file))
        else:
            import pyarrow as pa

            yield pa.input_stream(file, compression="zstd")
    except (OSError, EOFError, zlib.error) as error:
        raise MastheadError(f"{name} is damaged and cannot be decompressed: {error}.") from None


def _read_text(data: bytes, name: str, options: Options) -> pl.DataFrame:
    if not data or data.isspace():
        raise MastheadError(f"{name} is empty.")
    if _MARKUP_START.match(data):
        raise MastheadError(f"{name} is HTML or XML, not a table.")
    if fenced := _CODE_FENCE.fullmatch(data):  # as pasted from a chat or a README
        data = fenced[1]
    kind = extension(name)
    if is_json(data, name):
        return read_json(data, name, lines=kind in _JSON_LINES, table=options.table)
    return read_delimited(data, name, kind)
