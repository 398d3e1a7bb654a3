"""`dedup`: which rows of an archive are copies of which."""

from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from typing import Any, Unpack

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead import notes
from masthead.archive.executor import Work
from masthead.archive.formats.file import Options as FileOptions
from masthead.archive.parts import Part, Parts, read_parts
from masthead.archive.reading import Source
from masthead.archive.roles import TEXT_ROLES, describe_roles, guess_roles
from masthead.archive.spill import Held, Spill
from masthead.archive.table import Archive
from masthead.features.stories import ALL_TEXT, StoryReader
from masthead.jobs.reading import story_reader
from masthead.jobs.writing import FilePath, OnPart, TableOutput
from masthead.mining.copies import Copies, choose_method, find_copies_in_parts, require_room
from masthead.tasks.model import named_apart
from masthead.tasks.options import StreamOptions, open_parts

_COLUMNS = ["cluster", "kept", "similarity"]
_ALREADY = "already"
_GUESSED = FileOptions()
"""Those flags describe the archive, not the other one."""


def dedup(
    archive: Source,
    *,
    drop: bool = False,
    threshold: float | None = None,
    method: str | None = None,
    against: Source | None = None,
    prefix: str = "",
    output: FilePath | None = None,
    report: FilePath | None = None,
    on_part: OnPart | None = None,
    **options: Unpack[StreamOptions],
) -> Any:
    """Every row and column of the archive, in order, plus `cluster`, `kept` and `similarity`.

    Copies share a `cluster`. `kept` marks its earliest row, or else its first, and every other row is at
    least `threshold` similar to that one. `drop` leaves only the kept rows. `method` is `minhash` or
    `simhash`. `against` is an archive that came before: rows that copy it are marked `already`, and are
    never kept. `prefix` goes before the added columns' names.

    Returns polars, or pandas with its index for pandas. `on_part` is given the table a part at a time
    instead, and nothing is kept or returned.
    """
    chosen, scratch = choose_method(method, threshold), options.get("scratch")
    with (
        open_parts(archive, options) as parts,
        nullcontext() if against is None else read_parts(against, _GUESSED, parts.work, scratch) as other,
    ):
        destination = TableOutput(output, [*parts.paths, *(other.paths if other else ())], report, on_part)
        columns = _COLUMNS if other is None else [*_COLUMNS, _ALREADY]
        names = named_apart(pl.DataFrame(schema=columns), parts.sample, prefix).columns
        settled = other.rows if other else 0
        require_room(settled + parts.rows, parts.work)
        spill = other.spill if other and other.spill.folder else parts.spill

        reader = story_reader(parts, options, [*TEXT_ROLES, "time"])
        earlier = (
            _read(other, _reader_of(other.sample, settled, reader), spill)[0] if other and settled else []
        )
        texts, times = _read(parts, reader, spill)
        texts, order = earlier + texts, np.concatenate([np.arange(settled), settled + _earliest_first(times)])
        del times
        copies = find_copies_in_parts(
            texts, ALL_TEXT, parts.work, spill, order=order, method=chosen, settled=settled
        )

        added = _marks(copies, order[settled:] - settled)
        verdict = _verdict(added, other.name if other else None)
        notes.tell(verdict)
        if report is not None:
            from masthead.reports.copies import write_report

            write_report(report, parts.name, verdict, texts, copies, settled, order)
        for held in texts:
            held.discard()
        del copies, order, texts
        wanted = added["kept"] if drop else None
        added = added.select(columns).rename(dict(zip(columns, names, strict=True)))
        table = destination.write(_marked(parts, added, prefix + "kept" if drop else None))
        if table is None or parts.sample.pandas_input is None:
            return table
        whole = parts.sample.with_added(added)
        return whole if wanted is None else whole[wanted.to_numpy()]


def _read(parts: Parts, reader: StoryReader, spill: Spill) -> tuple[list[Held[pl.DataFrame]], pl.Series]:
    """Each part's texts, and all the times."""
    task = partial(_read_part, reader, spill)
    texts, times = zip(*parts.map(task, "Reading texts", reader.columns(parts.sample)), strict=True)
    return list(texts), pl.concat(times)


def _read_part(
    reader: StoryReader, spill: Spill, part: Archive, _: Work
) -> tuple[Held[pl.DataFrame], pl.Series]:
    stories = reader.read(part)
    times = stories["time"] if "time" in stories else pl.repeat(None, len(stories), dtype=pl.Int8, eager=True)
    return spill.hold(stories.select(ALL_TEXT)), times.to_physical()


def _earliest_first(times: pl.Series) -> NDArray[np.int64]:
    """Rows of one moment stay in order, and rows with no time come last."""
    if times.null_count() == len(times):
        return np.arange(len(times))
    ordered = times.to_frame("time").with_row_index().sort("time", nulls_last=True, maintain_order=True)
    return ordered["index"].to_numpy().astype(np.int64)


def _reader_of(other: Archive, rows: int, reader: StoryReader) -> StoryReader:
    """Reads the other archive's texts from the same columns where it has them, so that like meets like."""
    ours = {role: column for role, column in reader.roles.items() if role in TEXT_ROLES}
    same = {role: column for role, column in ours.items() if column in other.frame.columns}
    roles = same if same == ours else guess_roles(other, same)
    theirs = StoryReader.of(other, roles, ours if ours.keys() <= roles.keys() else TEXT_ROLES)
    notes.tell(f"Against {notes.counted(rows, 'row')}. Using {describe_roles(theirs.roles)}.")
    if theirs.roles.keys() != ours.keys() and len(theirs.roles) + len(ours) > 2:
        notes.warn("The two archives do not have the same texts, so copies may be missed. See --ignore.")
    return theirs


def _marked(parts: Parts, added: pl.DataFrame, only: str | None) -> Iterator[pl.DataFrame]:
    """The parts with their added columns, and only the rows where the column `only` is true."""
    items = [(part, parts.spill.hold(added.slice(part.first_row, len(part)))) for part in parts.each]
    return parts.work.spread(partial(_mark_part, only), items, "Writing", parts.memory)


def _mark_part(only: str | None, item: tuple[Part, Held[pl.DataFrame]], _: Work) -> pl.DataFrame:
    part, added = item[0].read().frame, item[1].load()
    return part.hstack(added) if only is None else part.hstack(added).filter(added[only])


def _marks(copies: Copies, order: NDArray[np.int64]) -> pl.DataFrame:
    """The added columns in the archive's own order, from the copies among the earlier rows and `order`."""
    settled, rows = len(copies.cluster) - len(order), np.arange(len(order))
    place = np.empty_like(order)
    place[order] = settled + rows
    kept_place = copies.cluster[place]
    # Clusters are numbered as they first appear.
    first = np.full(len(copies.cluster), len(order))
    np.minimum.at(first, kept_place, rows)
    first = first[kept_place]
    return pl.DataFrame(
        {
            "cluster": (np.cumsum(first == rows) - 1)[first],
            "kept": kept_place == place,
            "similarity": copies.similarity[place],
            _ALREADY: kept_place < settled,
        }
    )


def _verdict(added: pl.DataFrame, other: str | None) -> str:
    copies = added.filter(~pl.col("kept"))
    if copies.is_empty():
        return f"Found no copies among {notes.counted(len(added), 'row')}."
    found = (
        f"Found {notes.counted(len(copies), 'copy', 'copies')} among {notes.counted(len(added), 'row')}, "
        f"in {notes.counted(copies['cluster'].n_unique(), 'cluster')}."
    )
    return found if other is None else f"{found} Already in {other}: {copies[_ALREADY].sum():,}."
