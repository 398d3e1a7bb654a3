"""An archive as parts that are read one at a time, so that its size does not matter.

Where the parts are cut depends on the input alone, never on threads, workers or memory.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import polars as pl

from masthead.archive import staging
from masthead.archive.executor import Result, Work
from masthead.archive.formats.file import Options, unpacked_size
from masthead.archive.memory import require_memory
from masthead.archive.reading import (
    STANDARD_INPUT,
    Source,
    archive_of_stream,
    files_of,
    read_archive,
    reading,
    refuse_long_texts,
    spooled,
)
from masthead.archive.spill import Spill, spill_on_disk
from masthead.archive.staging import Piece, pieces_of_file, pieces_of_table
from masthead.archive.table import Archive
from masthead.archive.uniting import United

WHOLE_BYTES = 2**27
"""Files that unpack to no more than this are read whole."""
_SPILL_FACTOR = 16
"""A job's steps stay in memory while the archive is at most this fraction of the budget."""
_PART_MEMORY, _JOINED_MEMORY = 12, 4
"""Bytes of memory for each byte of a table."""
_SAMPLED_PARTS, _SAMPLED_BYTES = 8, 2**21
_MOST_SAMPLED_PARTS = 64


@dataclass(frozen=True)
class Part:
    """Small enough to send to a worker, which reads its own rows."""

    piece: Piece
    first_row: int
    blank: Archive
    """The archive without its rows."""
    united: United | None
    """Set for files, which are not checked until they are read."""

    def __len__(self) -> int:
        return len(self.piece.rows)

    def read(self, columns: Sequence[str] | None = None) -> Archive:
        if self.united is None:
            return self._holding(self.piece.rows.load(columns=columns))
        own = None if columns is None else self.united.own_names(self.piece.kinds, columns)
        with reading(self.blank.name):
            archive = self._holding(
                self.united.conform(self.piece.rows.load(columns=own), len(self), columns)
            )
        refuse_long_texts(archive)
        return archive

    def _holding(self, frame: pl.DataFrame) -> Archive:
        return replace(self.blank, frame=frame, first_row=self.first_row)


@dataclass(frozen=True)
class Parts:
    each: Sequence[Part]
    whole: Archive | None
    """The archive itself, if it is in memory."""
    spill: Spill
    work: Work

    @cached_property
    def rows(self) -> int:
        return sum(map(len, self.each))

    @cached_property
    def size(self) -> int:
        return sum(part.piece.size for part in self.each)

    @property
    def name(self) -> str:
        return self.each[0].blank.name

    @property
    def paths(self) -> tuple[Path, ...]:
        return self.each[0].blank.paths

    @cached_property
    def sample(self) -> Archive:
        """Every column, and rows from all over the archive: what is decided once is decided on these."""
        if self.whole is not None:
            return self.whole
        small = min(_SAMPLED_PARTS * _SAMPLED_BYTES * len(self.each) // (self.size + 1), _MOST_SAMPLED_PARTS)
        count = max(_SAMPLED_PARTS, small)
        places = {step * (len(self.each) - 1) // (count - 1) for step in range(count)}
        seen = {name for place in places for name in _filled_columns(self.each[place])}
        for place, part in enumerate(self.each):  # a column that few files fill may be a text or the time
            if (names := _filled_columns(part)) - seen and len(places) < _MOST_SAMPLED_PARTS + _SAMPLED_PARTS:
                places, seen = places | {place}, seen | names
        frames = self.work.map(_thinned, [self.each[place] for place in sorted(places)])
        return replace(self.each[0].blank, frame=pl.concat(frames), is_part=False)

    def map(
        self, task: Callable[[Archive, Work], Result], doing: str, columns: Sequence[str] | None = None
    ) -> Iterator[Result]:
        """The task's result for each part, in order. It is given only `columns`. See `Work.spread`."""
        return self.work.spread(partial(_on_part, task, columns), self.each, doing, memory=self.memory)

    def joined(self, purpose: str) -> Archive:
        """All rows at once, for a `purpose` that cannot work in parts."""
        if self.whole is not None:
            return self.whole
        require_memory(
            _JOINED_MEMORY * self.size, self.work.memory, f"{purpose} holds all of {self.name}, which"
        )
        frames = self.work.map(lambda part: part.read().frame, self.each, "Reading")
        return replace(self.sample, frame=pl.concat(frames))

    @property
    def memory(self) -> int:
        """About what work on one part takes."""
        return _PART_MEMORY * max(part.piece.size for part in self.each)


@contextmanager
def read_parts(source: Source, options: Options, work: Work, scratch: Any = None) -> Iterator[Parts]:
    """What `read_archive` takes, in parts. They, and whatever is put in their spill, last for the block."""
    with ExitStack() as stack:

        @cache
        def on_disk() -> Spill:
            spill = stack.enter_context(spill_on_disk(scratch))
            assert spill.folder is not None
            work.check_shared([spill.folder])
            return spill

        name, files = files_of(source)
        is_input = isinstance(source, str) and source == "-"
        if is_input or (len(files) == 1 and not files[0][0].is_file()):
            name = STANDARD_INPUT if is_input else files[0][1]
            with (
                reading(name),
                nullcontext(sys.stdin.buffer) if is_input else files[0][0].open("rb") as stream,
            ):
                source, files = (
                    spooled(stream, name, WHOLE_BYTES, options, lambda: on_disk().new_file("")),
                    [],
                )
            if isinstance(source, Path):
                yield _of_files(
                    [(source, name)], options, on_disk(), work, partial(archive_of_stream, name=name)
                )
                return
        with reading(name):
            sizes = accumulate(unpacked_size(path, label, WHOLE_BYTES) for path, label in files)
            is_large = any(size > WHOLE_BYTES for size in sizes)
        if is_large:
            archive_of = partial(Archive.of_files, name=name, paths=tuple(path for path, _ in files))
            yield _of_files(files, options, on_disk(), work, archive_of)
            return
        spill = Spill() if work.cluster is None else on_disk()
        whole = read_archive(source, **vars(options))
        pieces = pieces_of_table(whole.frame, spill)
        if _SPILL_FACTOR * sum(piece.size for piece in pieces) > work.budget:
            spill = on_disk()
        blank = Archive(pl.DataFrame(), whole.name, whole.paths, bare_texts=whole.bare_texts)
        yield Parts(_numbered(pieces, blank, None), whole, spill, work)


def _of_files(
    files: list[tuple[Path, str]],
    options: Options,
    spill: Spill,
    work: Work,
    archive_of: Callable[[pl.DataFrame], Archive],
) -> Parts:
    paths = tuple(path for path, _ in files)
    work.check_shared([path.resolve() for path in paths])
    read = partial(_pieces_of_file, options, spill)
    if len(files) > 1 and (largest := max(path.stat().st_size for path in paths)) <= staging.PART_BYTES:
        found = [(path.resolve(), label) for path, label in files]
        by_file = list(work.spread(read, found, "Reading", memory=staging.BLOCK_MEMORY * largest))
    else:
        by_file = [read(file, work) for file in files]
    pieces = [piece for own in by_file for piece in own]
    united = United.of(piece.kinds for piece in pieces)
    blank = archive_of(pl.DataFrame(schema=united.types))
    return Parts(_numbered(pieces, blank, united), None, spill, work)


def _pieces_of_file(options: Options, spill: Spill, file: tuple[Path, str], work: Work) -> list[Piece]:
    return pieces_of_file(*file, options, spill, work)


def _numbered(pieces: list[Piece], blank: Archive, united: United | None) -> list[Part]:
    pieces = [piece for piece in pieces if len(piece.rows)] or pieces[:1]
    blank = replace(blank, is_part=len(pieces) > 1)
    firsts = accumulate((len(piece.rows) for piece in pieces), initial=0)
    return [Part(piece, first, blank, united) for piece, first in zip(pieces, firsts, strict=False)]


def _filled_columns(part: Part) -> set[str]:
    return {name for name, (_, is_filled) in part.piece.kinds.items() if is_filled}


def _thinned(part: Part) -> pl.DataFrame:
    return part.read().frame.gather_every(part.piece.size // _SAMPLED_BYTES + 1)


def _on_part(
    task: Callable[[Archive, Work], Result], columns: Sequence[str] | None, part: Part, work: Work
) -> Result:
    return task(part.read(columns), work)
