"""Reading one file: its first bytes tell its format, and its name helps only among the text formats."""

import codecs
import gzip
import re
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePath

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
_NUL_WINDOW = 4096


@dataclass(frozen=True)
class Options:
    sheet: str | None
    table: str | None
    encoding: str | None


def extension(name: str) -> str:
    """`.csv` for `News.CSV.gz`."""
    path = PurePath(name.lower())
    return PurePath(path.stem).suffix if path.suffix in _COMPRESSED else path.suffix


def read_file(path: Path, name: str, options: Options) -> pl.DataFrame:
    if path.is_file():  # a pipe can be opened only once
        with path.open("rb") as file:
            start = file.read(len(_SQLITE))
        if start.startswith(_PARQUET):
            return pl.read_parquet(path.resolve(), glob=False)
        if start == _SQLITE:
            from masthead.archive.formats.sqlite import read_sqlite

            return read_sqlite(path, name, options.table)
    return read_bytes(path.read_bytes(), name, options)


def read_bytes(data: bytes, name: str, options: Options) -> pl.DataFrame:
    data = _decompress(data, name)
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


def _decompress(data: bytes, name: str) -> bytes:
    try:
        if data.startswith(_GZIP):
            return gzip.decompress(data)
        if data.startswith(_ZSTD):
            import pyarrow as pa

            return bytes(pa.input_stream(pa.py_buffer(data), compression="zstd").read())
    except (OSError, EOFError, zlib.error) as error:
        raise MastheadError(f"{name} is damaged and cannot be decompressed: {error}.") from None
    return data


def _read_text(data: bytes, name: str, options: Options) -> pl.DataFrame:
    if not data or data.isspace():
        raise MastheadError(f"{name} is empty.")
    if _MARKUP_START.match(data):
        raise MastheadError(f"{name} is HTML or XML, not a table.")
    if fenced := _CODE_FENCE.fullmatch(data):  # as pasted from a chat or a README
        data = fenced[1]
    kind = extension(name)
    if kind in (".json", *_JSON_LINES) or _JSON_START.match(data):
        return read_json(data, name, lines=kind in _JSON_LINES, table=options.table)
    return read_delimited(data, name, kind)
