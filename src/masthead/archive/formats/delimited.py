"""CSV and TSV. polars reads a regular file; any other is read record by record, so that nothing is lost."""

import codecs
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import polars as pl

from masthead import notes
from masthead.archive.cells import SHEET_ERRORS
from masthead.archive.formats.grid import split_header, to_table
from masthead.archive.formats.header import (
    SAMPLE_ROWS,
    Row,
    is_blank,
    is_usual_name,
    tell_captions,
    unique_names,
)
from masthead.archive.formats.layout import Layout, find_layout
from masthead.archive.formats.records import (
    Record,
    count_character,
    count_lines,
    line_number,
    quotes_are_regular,
    split_records,
)
from masthead.archive.spreadsheet_text import unguard
from masthead.errors import MastheadError

_HEAD_BYTES = 1 << 18
# Other characters that need quotes show as rows of the wrong width.
_QUOTED_RETURN = re.compile(rb'"(?<![^\t\n]")[^"\t\n\r]*\r[^"\t\n]*"')


@dataclass(frozen=True)
class Head:
    """What the start of a file says about all of it."""

    name: str
    layout: Layout
    start: int
    """The byte at which the header begins, or the first row if there is no header."""
    line: bytes
    """The record that begins there."""
    names: Row
    lines_above: int = 0

    def final_names(self, blocks: Sequence[Collection[str]]) -> dict[str, str]:
        """For the columns of any block, in order, the names that they have in the whole table."""
        given = dict(zip(_table_names(self.names), self.names, strict=True))
        kept = [name for name in given if any(name in block for block in blocks)]
        return dict(zip(kept, _table_names(map(given.get, kept)), strict=True))


def _table_names(header: Iterable[str | None]) -> list[str]:
    return unguard(pl.DataFrame(schema=unique_names(each and each.strip() for each in header))).columns


def read_delimited(data: bytes, name: str, extension: str) -> pl.DataFrame:
    """The table in UTF-8 `data`, as strings. Raises UnicodeDecodeError for any other encoding."""
    layout, start = _layout(data, name, extension)
    return _table(*_first_cells(data, start, layout, name), name, is_first=True, is_last=True)


def head_of(start_of_file: bytes, name: str, extension: str) -> Head:
    layout, start = _layout(start_of_file, name, extension)
    text = codecs.getincrementaldecoder("utf-8")().decode(start_of_file)
    records = list(
        islice(split_records(text, layout.separator, start=layout.start, padded=layout.padded), SAMPLE_ROWS)
    )
    line = text[layout.start : records[1][0] if len(records) > 1 else None].encode()
    with notes.gathered():  # the first block says the same
        names, _ = _first_cells(
            text[: records[-1][0]].encode() if len(records) > 1 else start_of_file, start, layout, name
        )
    return Head(name, layout, start, line, names)


def read_block(data: bytes, *, head: Head, is_first: bool, is_last: bool) -> pl.DataFrame:
    """Whole records of a file whose start is known."""
    if is_first:
        cells = _first_cells(data, head.start, head.layout, head.name)[1]
    else:
        layout = replace(head.layout, start=0)
        cells = _cells(head.line + data, 0, layout, head.name, head.lines_above - count_lines(head.line))[1:]
        cells = cells if layout.has_header else cells.filter(pl.first().str.contains(r"\S"))
    # A nameless column is named for its place in the file, whichever others this block leaves empty.
    names = [
        unique if not is_blank(given) or column.null_count() < len(column) else None
        for given, unique, column in zip(
            head.names, unique_names(each and each.strip() for each in head.names), cells, strict=True
        )
    ]
    return _table(names, cells, head.name, is_first=is_first, is_last=is_last)


def _layout(data: bytes, name: str, extension: str) -> tuple[Layout, int]:
    head = codecs.getincrementaldecoder("utf-8")().decode(data[:_HEAD_BYTES])
    layout = find_layout(head, extension)
    if all(map(is_blank, layout.header)):
        raise MastheadError(f"{name} is empty.")
    return layout, len(head[: layout.start].encode())


def _cells(data: bytes, start: int, layout: Layout, name: str, lines_above: int = 0) -> pl.DataFrame:
    cells = _read_regular(data[start:], layout)
    return _read_irregular(data.decode(), layout, name, lines_above) if cells is None else cells


def _first_cells(data: bytes, start: int, layout: Layout, name: str) -> tuple[Row, pl.DataFrame]:
    """The header, and the cells under it."""
    cells = _cells(data, start, layout, name)
    tell_captions(layout.captions, name)
    if not layout.has_header:
        notes.tell(f"{name} has no header, so each line is read as a text.")
        return layout.header, cells.filter(pl.first().str.contains(r"\S"))
    header, above = split_header(cells.head(SAMPLE_ROWS).rows(), name)
    if cells.width == 1 and not is_usual_name(header[0]):
        notes.tell(f"Taking the first line of {name}, {header[0]!r}, as the name of its column.")
    return header, cells.slice(above)


def _table(header: Row, cells: pl.DataFrame, name: str, *, is_first: bool, is_last: bool) -> pl.DataFrame:
    table = to_table(header, cells, name, is_first=is_first, is_last=is_last)
    return unguard(_without_sheet_errors(table, name))


def _without_sheet_errors(table: pl.DataFrame, name: str) -> pl.DataFrame:
    """A failed formula is an empty cell, as it is when the same sheet is saved as xlsx."""
    failed = {column.name: (column.str.starts_with("#")).arg_true() for column in table}
    failed = {
        key: rows.filter(table[key].gather(rows).is_in(SHEET_ERRORS))
        for key, rows in failed.items()
        if len(rows)
    }
    if not (count := sum(map(len, failed.values()))):
        return table
    notes.tally(
        f"errors {name}",
        count,
        lambda cells: (
            f"Reading {notes.counted(cells, 'spreadsheet error')} in {name}, such as #N/A, as empty."
        ),
    )
    return table.with_columns(table[key].clone().scatter(rows, None) for key, rows in failed.items())


def _read_regular(data: bytes, layout: Layout) -> pl.DataFrame | None:
    """The cells, header included, or None where polars would fail or silently change them."""
    separator = layout.separator
    is_quoted = quotes_are_regular(data, separator)
    is_bare = layout.is_bare
    if is_bare is None:
        is_bare = not is_quoted and separator == "\t" and quotes_nothing([data])
    if layout.padded or not (is_quoted or is_bare):
        return None
    try:
        quote = None if is_bare else '"'
        cells = pl.read_csv(data, has_header=False, separator=separator, quote_char=quote, infer_schema=False)
    except pl.exceptions.PolarsError:
        return None
    if tuple(cell or "" for cell in cells.row(0)) != layout.header:  # line ends that polars does not know
        return None
    if cells.width == 1:
        cells = cells.drop_nulls()  # blank lines; a quoted empty text is still "" here
    elif _has_short_rows(cells, data, separator) or (b'"' in data and _may_hide_rows(cells, separator)):
        return None
    return cells.select(pl.when(pl.all().str.len_bytes() > 0).then(pl.all()))


def quotes_nothing(runs_of_lines: Iterable[bytes]) -> bool:
    """Many programs write TSV with no quoting. One that quotes has "" in most cells that it opens."""
    quotes = doubled = opened = 0
    for data in runs_of_lines:
        if _QUOTED_RETURN.search(data):
            return False
        opened += data.count(b'\t"') + data.count(b'\n"')
        quotes, doubled = quotes + count_character(data, '"'), doubled + data.count(b'""')
    return 4 * doubled < quotes and not 0 < opened <= doubled


def _has_short_rows(cells: pl.DataFrame, data: bytes, separator: str) -> bool:
    """polars fills short rows with nulls, so they show only in the count of separators."""
    if not cells[:, -1].has_nulls():
        return False
    in_cells = sum(cells.select(pl.all().str.count_matches(separator, literal=True).sum()).row(0))
    filled_rows = cells.select(pl.any_horizontal(pl.all().is_not_null()).sum()).item()
    separated_rows = (count_character(data, separator) - in_cells) / (cells.width - 1)
    return separated_rows not in (cells.height, filled_rows)


def _may_hide_rows(cells: pl.DataFrame, separator: str) -> bool:
    return any(cells.select(pl.all().str.contains(_hidden_rows(separator, cells.width)).any()).row(0))


def _hidden_rows(separator: str, width: int) -> str:
    """A pattern for a cell that two stray quotes made out of several rows."""
    if separator == "\t":
        return r"\A[^\t\n]*(?:\t[^\n]*\n|\n[^\t\n]*\t)"
    # Its second line is a whole row, whose separators have no space after them as punctuation would.
    mark = f"\\x{ord(separator):02x}"
    times = f"{{{width - 1}}}" if width <= 50 else "{50,}"  # a pattern grows with its count
    return rf"\A[^\n]*\n[^{mark}\n]*(?:{mark}(?:[^{mark}\n ][^{mark}\n]*)?){times}\n"


def _read_irregular(text: str, layout: Layout, name: str, lines_above: int) -> pl.DataFrame:
    width = len(layout.header)
    rows, short = [], []
    for start, cells in _records(text, layout, name, lines_above):
        if len(cells) != width:
            if not all(map(is_blank, cells[width:])):
                raise MastheadError(
                    f"Line {lines_above + line_number(text, start)} of {name} has {len(cells)} cells, but "
                    f"the header has {width}. Put double quotes around a cell that holds "
                    f'{layout.separator!r}, and write "" for a quote inside it.'
                )
            if len(cells) < width and not all(map(is_blank, cells)):
                short.append(start)
            cells = (cells + ("",) * width)[:width]
        rows.append(cells)
    if short:
        line = lines_above + line_number(text, short[0])
        notes.tally(
            f"short {name}",
            len(short),
            lambda count: (
                f"{name} has {notes.counted(count, 'row')} with fewer cells than the header, "
                f"the first on line {line}. The missing cells are read as empty."
            ),
            is_warning=True,
        )
    columns = ([row[place] for row in rows] for place in range(width))
    return pl.DataFrame(
        [pl.Series(str(i), cells, pl.String).replace("", None) for i, cells in enumerate(columns)]
    )


def _records(text: str, layout: Layout, name: str, lines_above: int) -> list[Record]:
    """The records that are not blank lines, with no rows lost between two stray quotes."""

    def split(part: str, start: int, multiline: bool) -> list[Record]:
        found = split_records(part, layout.separator, start=start, padded=layout.padded, multiline=multiline)
        return [record for record in found if record[1]]

    width = len(layout.header)
    records = split(text, layout.start, multiline=True)
    if width == 1 or '"' not in text:
        return records
    hides_rows = re.compile(_hidden_rows(layout.separator, width)).match
    ends = [start for start, _ in records[1:]] + [len(text)]
    checked = []
    for (start, cells), end in zip(records, ends, strict=True):
        is_suspect = text.count("\n", start, end) > 1 and any(map(hides_rows, cells))
        lines = split(text[start:end], 0, multiline=False) if is_suspect else []
        if not lines or any(len(line) != width for _, line in lines):
            checked.append((start, cells))
        elif layout.separator == "\t":
            checked += [(start + offset, line) for offset, line in lines]
        else:
            raise MastheadError(
                f"A quote on line {lines_above + line_number(text, start)} of {name} runs on through "
                f"{len(lines)} lines that each look like a row. If it is part of the text, write it as "
                '"" inside a quoted cell. If the lines are one text, save the archive as JSON Lines or '
                "Parquet."
            )
    return checked
