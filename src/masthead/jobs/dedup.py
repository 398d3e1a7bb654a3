"""`dedup`: which rows of an archive are copies of which."""

from typing import Any, Unpack

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead import notes
from masthead.archive.reading import Source, read_archive
from masthead.archive.roles import TEXT_ROLES, describe_roles, guess_roles
from masthead.archive.table import Archive
from masthead.errors import MastheadError
from masthead.features.stories import ALL_TEXT, StoryReader
from masthead.jobs.reading import story_reader
from masthead.jobs.writing import FilePath, TableOutput
from masthead.mining.copies import Copies, choose_method, find_copies
from masthead.tasks.options import Options, open_archive, work_of

_COLUMNS = ["cluster", "kept", "similarity"]
_ALREADY = "already"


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
    **options: Unpack[Options],
) -> Any:
    """Every row and column of the archive, in order, plus `cluster`, `kept` and `similarity`.

    Copies share a `cluster`. `kept` marks its earliest row, or else its first, and every other row is at
    least `threshold` similar to that one. `drop` leaves only the kept rows. `method` is `minhash` or
    `simhash`. `against` is an archive that came before: rows that copy it are marked `already`, and are
    never kept. `prefix` goes before the added columns' names.

    Returns polars, or pandas with its index for pandas.
    """
    work, chosen, source = work_of(options), choose_method(method, threshold), open_archive(archive, options)
    other = None if against is None else read_archive(against)
    destination = TableOutput(output, [*source.paths, *(other.paths if other else ())], report)
    columns = _COLUMNS if other is None else [*_COLUMNS, _ALREADY]
    if taken := [prefix + name for name in columns if prefix + name in source.frame.columns]:
        raise MastheadError(
            f"There is already a column {taken[0]!r} in {source.name}. "
            "Put a word before the new columns' names, as in --prefix new_."
        )

    reader = story_reader(source, options, [*TEXT_ROLES, "time"])
    stories = reader.read(source, options.get("date_format"))
    order = _earliest_first(stories)
    earlier = stories[ALL_TEXT].clear() if other is None else _texts_of(other, reader)
    texts = pl.concat([earlier, stories[ALL_TEXT].gather(order)])
    copies = find_copies(texts, work, method=chosen, settled=len(earlier))

    added = _marks(copies, order)
    verdict = _verdict(added, other)
    notes.tell(verdict)
    if report is not None:
        from masthead.reports.copies import write_report

        write_report(report, source.name, verdict, texts, copies, len(earlier), order)
    kept = added["kept"].to_numpy()
    added = added.select(columns).rename(lambda name: prefix + name)
    whole = source.frame.hstack(added)
    destination.write(table := whole.filter(kept) if drop else whole)
    if source.pandas_input is None:
        return table
    return source.with_added(added)[kept] if drop else source.with_added(added)


def _earliest_first(stories: pl.DataFrame) -> NDArray[np.int64]:
    """Rows of one moment stay in order, and rows with no time come last."""
    if "time" not in stories:
        return np.arange(len(stories))
    ordered = stories.select("time").with_row_index().sort("time", nulls_last=True, maintain_order=True)
    return ordered["index"].to_numpy().astype(np.int64)


def _texts_of(other: Archive, reader: StoryReader) -> pl.Series:
    """The other archive's texts, from the same columns where it has them, so that like meets like."""
    if other.frame.is_empty():
        return pl.Series(dtype=pl.String)
    ours = {role: column for role, column in reader.roles.items() if role in TEXT_ROLES}
    same = {role: column for role, column in ours.items() if column in other.frame.columns}
    roles = same if same == ours else guess_roles(other, same)
    theirs = StoryReader.of(other, roles, ours if ours.keys() <= roles.keys() else TEXT_ROLES)
    notes.tell(f"Against {notes.counted(len(other.frame), 'row')}. Using {describe_roles(theirs.roles)}.")
    if theirs.roles.keys() != ours.keys() and len(theirs.roles) + len(ours) > 2:
        notes.warn("The two archives do not have the same texts, so copies may be missed. See --ignore.")
    return theirs.read(other)[ALL_TEXT]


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


def _verdict(added: pl.DataFrame, other: Archive | None) -> str:
    copies = added.filter(~pl.col("kept"))
    if copies.is_empty():
        return f"Found no copies among {notes.counted(len(added), 'row')}."
    found = (
        f"Found {notes.counted(len(copies), 'copy', 'copies')} among {notes.counted(len(added), 'row')}, "
        f"in {notes.counted(copies['cluster'].n_unique(), 'cluster')}."
    )
    return found if other is None else f"{found} Already in {other.name}: {copies[_ALREADY].sum():,}."
