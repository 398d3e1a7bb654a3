"""The list of an archive's hashtags, and the labels that a model suggests for them."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from masthead import notes
from masthead.archive.executor import Work
from masthead.archive.parts import Parts
from masthead.archive.spill import Held, Spill
from masthead.archive.table import Archive
from masthead.audience.dealing import Stacked, deal
from masthead.audience.hashtag_map import FINE, LABEL
from masthead.audience.hashtags import find_hashtags
from masthead.audience.interests import Interests, Placing, likeliest, place
from masthead.audience.reads import keys
from masthead.features.stories import ALL_TEXT, StoryReader
from masthead.text.folding import fingerprints

_PARTS_A_LOT = 2


class Suggester(NamedTuple):
    interests: Interests
    reader: StoryReader


def list_hashtags(parts: Parts, reader: StoryReader, suggester: Suggester | None) -> pl.DataFrame:
    """`hashtag, posts, users` and any suggested labels, the most used first."""
    counting = _Counting(reader, suggester, -(-len(parts.each) // _PARTS_A_LOT), parts.spill)
    columns = reader.columns(parts.sample) + (suggester.reader.columns(parts.sample) if suggester else [])
    tagged, dealt = zip(
        *parts.map(counting.count, "Finding hashtags", list(dict.fromkeys(columns))), strict=True
    )
    lots = [list(map(Stacked.of, zip(*lot, strict=True))) for lot in zip(*dealt, strict=True)]
    task = partial(_added_up, suggester.interests if suggester else None)
    table = pl.concat(parts.work.spread(task, lots, "Counting hashtags", parts.memory))
    notes.tell(f"Found {notes.counted(len(table), 'hashtag')} in {notes.counted(sum(tagged), 'post')}.")
    if "user" not in reader.roles:
        table = table.with_columns(users=pl.lit(None, pl.Int64))
    ordered = table.sort("posts", "hashtag", descending=[True, False])
    return ordered.drop("hashtag").rename({"spelling": "hashtag"})


@dataclass(frozen=True)
class _Counting:
    reader: StoryReader
    suggester: Suggester | None
    lots: int
    spill: Spill

    def count(self, part: Archive, work: Work) -> tuple[int, list[tuple[Held[pl.DataFrame], ...]]]:
        """The posts with a hashtag, and for each lot of hashtags their spellings, users and any sums."""
        stories = self.reader.read(part)
        found = find_hashtags(stories[ALL_TEXT], work)
        users = keys(stories["user"][found["row"]]) if "user" in stories else pl.lit(None, pl.String)
        tables = [
            found.group_by("hashtag", "spelling").agg(posts=pl.len().cast(pl.Int64)),
            found.select("hashtag", user=users).drop_nulls().unique(),
        ]
        if self.suggester is not None:
            tables.append(_sums(self.suggester.interests, self.suggester.reader.read(part), found, work))
        dealt = [
            deal(table, fingerprints(table["hashtag"], Work(1)) % self.lots, self.lots, self.spill)
            for table in tables
        ]
        return found["row"].n_unique(), list(zip(*dealt, strict=True))


def _sums(interests: Interests, stories: pl.DataFrame, found: pl.DataFrame, work: Work) -> pl.DataFrame:
    """`hashtag`, and the `sums` of the chances of the posts under it."""
    hashtags, parents = found["hashtag"].unique().sort(), interests.parents
    groups = hashtags.search_sorted(found["hashtag"]).to_numpy()
    tagged, story = np.unique(found["row"].to_numpy(), return_inverse=True)
    sums, done = np.zeros((len(hashtags), len(parents))), 0
    for chunk in interests.chances(stories[tagged], work) if len(tagged) else ():
        rows = slice(*story.searchsorted([done, done + len(chunk.values)]))
        placing = Placing.of(rows.stop - rows.start, 0, 0)._replace(sums=sums)
        place(chunk.take(story[rows] - done), parents, groups[rows], placing, exact=True)
        done += len(chunk.values)
    return pl.DataFrame(
        {"hashtag": hashtags, "sums": pl.Series(sums, dtype=pl.Array(pl.Float64, len(parents)))}
    )


def _added_up(interests: Interests | None, lot: list[Stacked], _: Work) -> pl.DataFrame:
    spellings = lot[0].load().group_by("hashtag", "spelling").agg(pl.sum("posts"))
    commonest = spellings.sort("posts", "spelling", descending=[True, False])
    table = commonest.group_by("hashtag").agg(pl.first("spelling"), pl.sum("posts")).sort("hashtag")
    users = lot[1].load().unique().group_by("hashtag").agg(users=pl.len().cast(pl.Int64))
    table = table.join(users, on="hashtag", how="left", maintain_order="left")
    table = table.with_columns(pl.col("users").fill_null(0))
    if interests is None:
        return table
    sums = np.zeros((len(table), len(interests.names)))
    for held in lot[2].each:
        hashtags, own = held.load()
        sums[table["hashtag"].search_sorted(hashtags).to_numpy()] += own.to_numpy()
    labels = likeliest(interests, sums).rename({"interest": LABEL, "subinterest": FINE})
    return table.hstack(labels if interests.names["subinterest"].count() else labels.drop(FINE))
