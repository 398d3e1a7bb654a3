"""The archive on disk: read as the user left it, and extended without changing what is there."""

import json
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from masthead.archive.dates import parse_times
from masthead.archive.files import written_whole
from masthead.archive.flat import flat_column, json_ready
from masthead.archive.reading import MOST_TEXT_BYTES, read_archive
from masthead.archive.writing import write_table
from masthead.crawl.journal import Row
from masthead.crawl.known import Known
from masthead.crawl.story import COLUMNS, COUNTS
from masthead.errors import MastheadError

_IDENTITY = ("origin", "url", "title", "text", "time", "collected")
_REFRESHED = ("comments", "collected")
_MOST_IN_A_CELL = 32_767


@dataclass(frozen=True)
class Store:
    path: Path | None
    frame: pl.DataFrame

    @classmethod
    def read(cls, path: Path | None) -> "Store":
        if path is None or not path.exists() or not path.stat().st_size:
            return cls(path, pl.DataFrame(schema=_schema(COLUMNS)))
        store = cls(path, read_archive(path).frame)
        if store._name("origin") not in store.frame.columns:
            raise MastheadError(
                f"{path} has no column 'origin', so it is not an archive from collect. Name another file."
            )
        if path.suffix.lower() == ".xlsx":
            _refuse_rich_workbook(path)
        return store

    def texts(self, *columns: str) -> pl.DataFrame:
        """These columns as text, with nulls for any that the user has removed."""
        present = {column: self.frame.get_column(self._name(column), default=None) for column in columns}
        nulls = pl.repeat(None, len(self.frame), dtype=pl.String, eager=True)
        return pl.DataFrame(
            {
                name: nulls if cells is None else flat_column(cells).cast(pl.String)
                for name, cells in present.items()
            }
        )

    def known(self) -> Known:
        rows = self.texts(*_IDENTITY).with_columns(text=pl.when(pl.col("url").is_null()).then("text"))
        return Known(rows.iter_rows(named=True))

    def refuse_oversize(self, row: Row) -> None:
        """One story that the file cannot hold must not keep all the others out of it."""
        for column, value in row.items():
            if isinstance(value, str) and 2 * len(value) > _MOST_IN_A_CELL:
                if len(value.encode()) > MOST_TEXT_BYTES:
                    raise MastheadError(f"its {column} is over the limit of {MOST_TEXT_BYTES // 2**20} MB")
                is_workbook = self.path is not None and self.path.suffix.lower() == ".xlsx"
                if is_workbook and len(value.encode("utf-16-le")) // 2 > _MOST_IN_A_CELL:
                    raise MastheadError(
                        f"its {column} is longer than an xlsx cell; .csv, .jsonl and .parquet can hold it"
                    )

    def extend(self, stories: list[Row], counts: list[Row], selected: Sequence[str]) -> pl.DataFrame:
        """Write the archive with those `stories` that it lacks, and with the `counts` of those it has."""
        known, new = self.known(), []
        for row in stories:
            if known.find(row) is None:
                known.add(row)
                new.append(row)
        fresh = {place: row for row in counts if (place := known.find(row)) is not None}
        names = dict.fromkeys(
            [*COLUMNS, *selected, *(name for row in new for name in row if name != "is_page")]
        )
        added = pl.DataFrame(new, schema=_schema(list(names))).rename(self._name)
        frame = self._stacked(added)
        for column in _REFRESHED if fresh else ():
            values = pl.Series([row[column] for row in fresh.values()], dtype=_schema([column])[column])
            cells, values = _alike(frame[self._name(column)], values)
            frame = frame.with_columns(cells.clone().scatter(list(fresh), values))
        if self.path is not None and (new or fresh or not self.path.exists()):
            self._write(self.path, frame, fresh)
        return frame

    def _name(self, column: str) -> str:
        """The column as the file spells it."""
        alike = (name for name in self.frame.columns if name.strip().casefold() == column.casefold())
        return column if column in self.frame.columns else next(alike, column)

    def _stacked(self, added: pl.DataFrame) -> pl.DataFrame:
        pairs = [_alike(self.frame[new.name], new) for new in added if new.name in self.frame.columns]
        parts = [
            frame.with_columns(side)
            for frame, side in zip((self.frame, added), zip(*pairs, strict=True), strict=True)
        ]
        return pl.concat(parts, how="diagonal")

    def _write(self, path: Path, frame: pl.DataFrame, fresh: dict[int, Row]) -> None:
        is_lines = path.suffix.lower() == ".jsonl" and not self.frame.is_empty()
        lines = [line for line in path.read_bytes().splitlines() if line.strip()] if is_lines else []
        if len(lines) != len(self.frame) or not all(line.endswith(b"}") for line in lines) or not lines:
            write_table(frame, path)
            return
        # A table would flatten the user's nested objects and give each key one type, so the lines stay.
        for place in fresh.keys() & range(len(lines)):
            record = json.loads(lines[place]) | {self._name(name): fresh[place][name] for name in _REFRESHED}
            lines[place] = json.dumps(record, ensure_ascii=False).encode(errors="backslashreplace")
        added = frame.slice(len(lines))
        own = {*map(self._name, COLUMNS)}
        added = added.select(column.name for column in added if column.name in own or column.count())
        with written_whole(path) as draft, draft.open("wb") as stream:
            stream.write(b"\n".join([*lines, json_ready(added).write_ndjson().encode()]))


def _schema(columns: Sequence[str]) -> dict[str, type[pl.DataType]]:
    return {column: pl.Int64 if column in COUNTS else pl.String for column in columns}


def _alike(old: pl.Series, new: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Both in one type, with no value changed: the user's where that can be, else text."""
    if old.dtype == new.dtype:
        return old, new
    if not old.count():
        return pl.Series(old.name, dtype=new.dtype).extend_constant(None, len(old)), new
    if isinstance(old.dtype, pl.Datetime) and new.dtype == pl.String:
        times = parse_times(new, zone=old.dtype.time_zone)
        zoned = times.instant.dt.replace_time_zone("UTC") if old.dtype.time_zone else times.local
        return old, zoned.cast(old.dtype)
    if old.dtype == pl.List(pl.String) and new.dtype == pl.String:
        return old, new.str.split("; ")
    old_texts, new_texts = (flat_column(each).cast(pl.String) for each in (old, new))
    if old.dtype == pl.String:  # as counts are when read from CSV
        if (typed := old.cast(new.dtype, strict=False)).cast(pl.String).equals(old):
            return typed, new
    elif old.dtype.is_numeric() and new.dtype.is_numeric():
        if (typed := new.cast(old.dtype, strict=False)).count() == new.count():
            return old, typed
    elif old.dtype == pl.Categorical:
        return old, new_texts.cast(old.dtype)
    return old_texts, new_texts


def _refuse_rich_workbook(path: Path) -> None:
    """A workbook is written afresh from its cells' values, which would lose whatever else it has."""
    with zipfile.ZipFile(path) as book:
        parts = book.namelist()
        sheets = [part for part in parts if re.fullmatch(r"xl/(?:work|chart)sheets/[^/]+\.xml", part)]
        extras = {
            "other sheets": len(sheets) > 1,
            "formulas": any(re.search(rb"<(?:\w+:)?f[ >/]", book.read(sheet)) for sheet in sheets),
            "notes or charts": any(re.match(r"xl/(?:comments|charts/|media/)", part) for part in parts),
        }
    if found := [what for what, has in extras.items() if has]:
        raise MastheadError(
            f"{path} has {' and '.join(found)}, which adding rows to it would lose. "
            "Save its table alone, as values, and collect into that."
        )
