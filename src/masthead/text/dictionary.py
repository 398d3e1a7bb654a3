"""Reading a user's own words: the table that `words` writes, jieba's dictionary format, or a plain list."""

import os
import re
from collections.abc import Set
from pathlib import Path

import polars as pl

from masthead.archive.formats.encoding import detect_encoding, recode
from masthead.archive.formats.file import extension
from masthead.archive.reading import Source, read_archive
from masthead.errors import MastheadError, unknown_name

_COLUMN = "word"
_HEADER = re.compile(rf'(?:^|[,;\t])\s*"?{_COLUMN}"?\s*(?:[,;\t]|$)', re.IGNORECASE)
_LISTS = ("", ".txt", ".dict", ".dic", ".lst", ".list", ".utf8")
_LISTS_OR_TABLES = (".csv", ".tsv")
# jieba's line is a word, then perhaps its frequency, then perhaps its part of speech.
_FREQUENCY = r"\s+[0-9]+"
_PART_OF_SPEECH = r"\s+(?:[a-z]{1,2}|eng|nrt|nrfg)"
_CHINESE = r"[\u3400-\u9fff]"


def read_dictionary(source: Source) -> tuple[str, ...]:
    """The distinct words of a file, a table, a list or a set, in their order."""
    words = _listed(Path(source)) if isinstance(source, str | os.PathLike) else None
    if words is None:
        words = _column(sorted(source, key=str) if isinstance(source, Set) else source)
    return tuple(dict.fromkeys(filter(None, map(str.strip, words))))


def _column(source: Source) -> list[str]:
    archive = read_archive(source)
    columns = archive.frame.columns
    named = [name for name in columns if name.strip().lower() == _COLUMN]
    if not named and len(columns) > 1:
        raise unknown_name("column", _COLUMN, columns, where=f"the dictionary {archive.name}")
    column = archive.frame[(named or columns)[0]]
    if column.dtype.is_nested():
        raise MastheadError(f"The column {column.name!r} of {archive.name} must have one word in each cell.")
    return column.cast(pl.String).drop_nulls().to_list()


def _listed(path: Path) -> list[str] | None:
    """The words of a file with one on each line, or None if it is no such file."""
    kind = extension(path.name)
    if kind != path.suffix.lower() or kind not in _LISTS + _LISTS_OR_TABLES or not os.path.isfile(path):  # noqa: PTH113
        return None
    lines = [line.strip() for line in _text(path).splitlines() if line.strip()]
    if lines and lines[0].lower() == _COLUMN and kind in _LISTS:
        return lines[1:]
    if lines and _HEADER.search(lines[0]):
        return None
    if kind in _LISTS_OR_TABLES:
        return None if any(re.search('[,;\t"]', line) for line in lines) else lines
    # `Windows 11` and `Formula 1` are phrases, unless the file as a whole is in jieba's format.
    counted = re.compile(rf"{_FREQUENCY}(?:{_PART_OF_SPEECH})?$")
    if all(map(counted.search, lines)) or any(re.search(_CHINESE + counted.pattern, line) for line in lines):
        lines = [counted.sub("", line) for line in lines]
    return [re.sub(rf"(?<={_CHINESE}){_PART_OF_SPEECH}$", "", line) for line in lines]


def _text(path: Path) -> str:
    try:
        data = path.read_bytes()
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return recode(data, detect_encoding(data, str(path)), str(path)).decode()
    except OSError as error:
        raise MastheadError(f"Cannot read {path}: {error.strerror or error}.") from error
