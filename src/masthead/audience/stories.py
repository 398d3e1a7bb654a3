"""The stories behind a lot's rows: the posts themselves, or the articles that were read."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Protocol, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.archive.parts import Part, Parts
from masthead.archive.roles import TEXT_ROLES
from masthead.archive.spill import Held, Spill
from masthead.archive.table import Archive
from masthead.audience.dealing import Stacked
from masthead.audience.interests import Interests
from masthead.audience.lots import SIZE, Lot
from masthead.audience.reads import LogReader, with_user
from masthead.features.stories import ALL_TEXT, StoryReader
from masthead.mining.copies import find_copies_in_parts, require_room
from masthead.tasks.task import Outputs

_BYTES_A_ROW = 100
_STORY = "story:"
"""Starts the names of a story's own columns in a lot, whose `time` may differ from the model's."""


class Stories(Protocol):
    def of_lot(self, rows: Stacked) -> Stacked:
        """The stories that the lot's rows lead to. They have `ALL_TEXT`."""

    def posts(self, rows: Stacked, work: Work, spill: Spill) -> pl.DataFrame:
        """The rows' `user`, `time` and `SIZE`, the number of their `story`, and its `cluster` of copies."""

    def chances(self, stories: Stacked, numbers: NDArray[np.uint32], work: Work) -> Iterator[Outputs]:
        """For these stories in turn, a chunk at a time."""


@dataclass(frozen=True)
class Posted:
    """Each row carries its own story."""

    interests: Interests
    reader: StoryReader

    def of_lot(self, rows: Stacked) -> Stacked:
        return rows

    def posts(self, rows: Stacked, work: Work, spill: Spill) -> pl.DataFrame:
        cluster = _clusters(rows, work, spill)
        return rows.load(["user", "time", SIZE]).with_row_index("story").with_columns(cluster=cluster)

    def chances(self, stories: Stacked, numbers: NDArray[np.uint32], work: Work) -> Iterator[Outputs]:
        own = pl.selectors.starts_with(_STORY).name.map(lambda name: name.removeprefix(_STORY))
        lone = [pl.col(ALL_TEXT).alias(role) for role in _lone_text(self.reader)]
        return self.interests.chances(stories.take(numbers).select(ALL_TEXT, own, *lone), work)


@dataclass(frozen=True)
class Read:
    """Rows name articles by `story`. Each article that anyone read is given to the model once."""

    articles: Stacked
    places: Held[NDArray[np.uint32]]
    """By `story`: its row of `articles`."""
    clusters: Held[NDArray[np.int64]]

    @classmethod
    def of(cls, interests: Interests, reader: StoryReader, articles: Parts, lots: list[Lot]) -> Self:
        work, spill, was_read = articles.work, articles.spill, np.zeros(articles.rows, np.bool_)
        for stories in work.spread(_stories_read, lots):
            was_read[stories] = True
        wanted = [(part, np.flatnonzero(was_read[part.first_row :][: len(part)])) for part in articles.each]
        task = partial(_read_articles, interests, reader, reader.columns(articles.sample), spill)
        wanted = [(part, rows) for part, rows in wanted if len(rows)]
        read = Stacked(list(work.spread(task, wanted, "Reading stories", articles.memory)))
        places = spill.hold((was_read.cumsum() - 1).astype(np.uint32))
        return cls(read, places, spill.hold(_clusters(read, work, spill)))

    def of_lot(self, rows: Stacked) -> Stacked:
        return self.articles

    def posts(self, rows: Stacked, work: Work, spill: Spill) -> pl.DataFrame:
        reads = rows.load()
        places = self.places.load(reads["story"].to_numpy())
        return reads.with_columns(story=places, cluster=self.clusters.load(places))

    def chances(self, stories: Stacked, numbers: NDArray[np.uint32], work: Work) -> Iterator[Outputs]:
        values, recognised = stories.take(numbers, Outputs._fields)
        yield Outputs(values.to_numpy(), recognised.to_numpy())


def read_posts(reader: StoryReader, log: LogReader, part: Archive) -> pl.DataFrame:
    """A lot's rows, for `Posted`."""
    stories = reader.read(part).drop(_lone_text(reader))
    size = pl.col(ALL_TEXT).str.len_bytes().fill_null(0) + _BYTES_A_ROW
    rows = stories.select(ALL_TEXT, size.alias(SIZE), pl.exclude(ALL_TEXT).name.prefix(_STORY))
    return with_user(log.read(part).hstack(rows), part)


def read_reads(log: LogReader, interests: int, part: Archive) -> pl.DataFrame:
    """A lot's rows, for `Read`."""
    size = pl.lit(4 * interests + _BYTES_A_ROW, pl.UInt32).alias(SIZE)
    return with_user(log.read(part), part).drop("id").drop_nulls("story").with_columns(size)


def _lone_text(reader: StoryReader) -> list[str]:
    """It is the same as `ALL_TEXT`, and so need not be held."""
    texts = [role for role in TEXT_ROLES if role in reader.roles]
    return texts if len(texts) == 1 else []


def _clusters(stories: Stacked, work: Work, spill: Spill) -> NDArray[np.int64]:
    require_room(len(stories), work)
    return find_copies_in_parts(stories.each, ALL_TEXT, work, spill).cluster


def _stories_read(lot: Lot, _: Work) -> NDArray[np.uint32]:
    return lot.rows.load(["story"]).to_series().unique().to_numpy()


def _read_articles(
    interests: Interests,
    reader: StoryReader,
    columns: list[str],
    spill: Spill,
    wanted: tuple[Part, NDArray[np.int64]],
    work: Work,
) -> Held[pl.DataFrame]:
    part, rows = wanted
    stories = reader.read(part.read(columns))[rows]
    chances = Outputs.joined(list(interests.chances(stories, work)))
    return spill.hold(stories.select(ALL_TEXT).hstack(pl.DataFrame(chances._asdict())))
