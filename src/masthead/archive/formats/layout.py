"""Working out a delimited file's separator and header from its first lines.

`csv.Sniffer` does not serve: it splits a column of headlines at their commas or at a letter, and a title
above the header throws it.
"""

import re
from dataclasses import dataclass, replace
from itertools import islice

from masthead.archive.formats.first_rows import SENTENCE
from masthead.archive.formats.header import SAMPLE_ROWS, find_header, is_usual_name
from masthead.archive.formats.records import Record, split_records
from masthead.archive.role_names import ROLES

_SEPARATORS = "\t;,|"
_NO_SEPARATOR = "\0"
_DECLARATION = re.compile(r'"?sep=([\t -~])"?[,;\t]*(?:\r*\n|\r)', re.IGNORECASE)
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{1,3}|[^\s\u0e00-\u0eff\u3040-\u9fff]+")
# How many words a lone column's unfamiliar name may have. A longer first line is a text.
_WORDS_OF_A_NAME = {".csv": 2, ".tsv": 2, ".txt": 0}
_AGREEMENT = 0.8


@dataclass(frozen=True)
class Layout:
    separator: str
    padded: bool
    """Whether a space follows each separator."""
    captions: list[tuple[str, ...]]
    header: tuple[str, ...]
    start: int
    """Where the header begins, or the first row if there is no header."""
    fit: float
    """The share of the first rows that are as wide as the header."""
    has_header: bool = True
    is_bare: bool | None = None
    """Whether quotes are mere characters. None leaves it to the data, when that is the whole file."""


def find_layout(head: str, extension: str) -> Layout:
    if declared := _DECLARATION.match(head):
        return _split_at(declared[1], head, declared.end())[0]
    splits = [_split_at(separator, head, 0) for separator in _SEPARATORS if separator in head]
    tables = [layout for layout, rows in splits if _is_table(layout, rows, extension)]
    if not tables:
        return _one_column(head, _WORDS_OF_A_NAME.get(extension, 1))
    return max(tables, key=lambda layout: (layout.fit, len(layout.header)))


def _split_at(separator: str, head: str, start: int) -> tuple[Layout, list[tuple[str, ...]]]:
    records = _sample(head, separator, start)
    index = find_header([cells for _, cells in records])
    start, header = records[index]
    padded = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    below = _sample(head, separator, start, padded) if padded else records[index:]
    rows = [cells for _, cells in below if cells] or [()]
    captions = [cells for _, cells in records[:index] if cells]
    fit = sum(len(row) == len(rows[0]) for row in rows) / (len(rows) + len(captions))
    return Layout(separator, padded, captions, rows[0], start, fit), rows


def _sample(head: str, separator: str, start: int, padded: bool = False) -> list[Record]:
    records = split_records(head, separator, start=start, padded=padded)
    return list(islice(records, SAMPLE_ROWS)) or [(start, ())]


def _is_table(layout: Layout, rows: list[tuple[str, ...]], extension: str) -> bool:
    """Whether the separator parts columns, and is not just punctuation in a single column of texts."""
    if len(layout.header) < 2:
        return False
    if layout.captions and len(layout.captions[0]) == 1 and is_usual_name(layout.captions[0][0]):
        return any(map(is_usual_name, layout.header))  # else that line is the header of a lone column
    is_prose = any(map(SENTENCE.search, layout.header))
    may_be_lines = layout.padded or extension not in (".csv", ".tsv")
    if not (layout.captions or is_prose or may_be_lines):
        return True
    if (
        layout.separator != "\t"
        and (is_prose or layout.captions)
        and (layout.padded or (is_prose and layout.captions))
    ):
        return sum(is_usual_name(name.strip()) for name in layout.header) > 1
    agreement = sum(len(row) == len(layout.header) for row in rows) / len(rows)
    return agreement >= _AGREEMENT or any(is_usual_name(name.strip()) for name in layout.header)


def _one_column(head: str, words_of_a_name: int) -> Layout:
    layout, _ = _split_at(_NO_SEPARATOR, head, 0)
    records = _sample(head, _NO_SEPARATOR, layout.start)[:6]
    # Width cannot tell a title from the header here, so only the name of a text further down does.
    for index, (start, cells) in enumerate(records):
        if any(is_usual_name(cell, ("title", "lead", "text") if index else ROLES) for cell in cells):
            captions = [cells for _, cells in records[:index]]
            return replace(layout, captions=captions, header=cells, start=start)
    if any(len(_WORD.findall(cell)) > words_of_a_name for cell in layout.header):
        return replace(layout, header=("text",), has_header=False)
    return layout
