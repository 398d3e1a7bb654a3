"""JSON and JSON Lines. Python parses them, since polars rounds long ids and refuses mixed types."""

import json
import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from masthead import notes
from masthead.archive.formats.values import from_columns, from_records
from masthead.errors import MastheadError, unknown_name

_BETWEEN_DOCUMENTS = re.compile(r"[\s\ufeff]*")
_STORY_LENGTH = 300


def read_json(
    data: bytes, name: str, *, lines: bool, table: str | None, lines_above: int = 0
) -> pl.DataFrame:
    """The table in UTF-8 `data`. Raises UnicodeDecodeError for any other encoding."""
    try:
        rows = list(_documents(data.decode()))
    except json.JSONDecodeError as error:
        raise MastheadError(
            f"{name} is not valid JSON at line {lines_above + error.lineno}, column {error.colno}: "
            f"{error.msg}."
        ) from None
    if len(rows) == 1 and isinstance(rows[0], list):
        rows = rows[0]
    elif len(rows) == 1 and isinstance(rows[0], dict) and not lines:
        if columns := _as_columns(rows[0]):
            return from_columns(columns)
        rows = _unwrap(rows[0], name, table)
    kinds = set(map(type, rows)) - {type(None)}
    if kinds <= {str}:
        return from_columns([("text", rows)])
    if kinds == {dict}:
        return from_records([row or {} for row in rows])
    number, row = next((i, row) for i, row in enumerate(rows, 1) if not isinstance(row, dict | None))
    raise MastheadError(
        f"Row {lines_above + number} of {name} is {json.dumps(row)[:40]}, "
        'but a row must be an object: {"title": "..."}.'
    )


def _documents(text: str) -> Iterator[Any]:
    decode = json.JSONDecoder(strict=False).raw_decode
    position = 0
    while (gap := _BETWEEN_DOCUMENTS.match(text, position)) and gap.end() < len(text):
        document, position = decode(text, gap.end())
        yield document


def _as_columns(document: dict[str, Any]) -> list[tuple[str, list[Any]]]:
    """The columns of `{"title": [...]}`, or of pandas' `columns` and `split` layouts. Else none."""
    parts = list(document.values())
    if document.keys() - {"index"} == {"columns", "data"} and all(isinstance(part, list) for part in parts):
        if all(isinstance(row, list) and len(row) == len(document["columns"]) for row in document["data"]):
            return [(key, [row[i] for row in document["data"]]) for i, key in enumerate(document["columns"])]
    elif all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts):
        if parts and parts[0] and all(map(str.isdigit, parts[0])):
            return [(key, [part[row] for row in parts[0]]) for key, part in document.items()]
    elif all(isinstance(part, list) and len(part) == len(parts[0]) and not _is_rows(part) for part in parts):
        return list(document.items()) if parts[0] else []
    return []


def _is_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _lists_in(document: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    for key, value in document.items():
        if isinstance(value, dict):
            yield from _lists_in(value, f"{prefix}{key}.")
        elif _is_rows(value):
            yield prefix + key, value


def _unwrap(document: dict[str, Any], name: str, table: str | None) -> list[Any]:
    """The rows of a lone object: the list that it wraps, its values if it maps ids to rows, or itself."""
    lists = dict(_lists_in(document))
    if table is not None:
        if table not in lists:
            raise unknown_name("list of objects", table, lists, where=name)
        return lists[table]
    parts = list(document.values())
    if len(parts) > 1 and all(isinstance(part, dict) and part.keys() & parts[0].keys() for part in parts):
        key = "key" if "id" in parts[0] else "id"
        return [{key: label} | part for label, part in document.items()]
    if any(isinstance(part, str) and len(part) > _STORY_LENGTH for part in parts):
        return [document]  # one story, whose lists are its images or comments
    if not lists:
        return [] if all(part == [] for part in parts) else [document]
    longest = max(lists, key=lambda key: len(lists[key]))
    if len(lists) > 1:
        notes.warn(f"Reading the list {longest!r} of {name}. It has {', '.join(lists)}; --table chooses.")
    return lists[longest]
