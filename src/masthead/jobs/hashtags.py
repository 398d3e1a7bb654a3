"""`hashtags`: list the hashtags of posts, or label the posts by them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

import polars as pl

from masthead import notes
from masthead.archive.executor import Work
from masthead.archive.parts import Part, Parts
from masthead.archive.reading import Source
from masthead.archive.roles import TEXT_ROLES
from masthead.archive.spill import Held, Spill
from masthead.archive.table import Archive
from masthead.audience.hashtag_list import Suggester, list_hashtags
from masthead.audience.hashtag_map import label_posts, read_map
from masthead.audience.hashtags import find_hashtags, without_hashtags
from masthead.audience.interests import Interests
from masthead.errors import MastheadError
from masthead.features.stories import ALL_TEXT, StoryReader
from masthead.jobs.reading import story_reader
from masthead.jobs.writing import FilePath, OnPart, TableOutput
from masthead.tasks.model import ModelSource, named_apart, open_model
from masthead.tasks.options import StreamOptions, open_pairs, open_parts


def hashtags(
    posts: Source,
    *,
    map: Source | None = None,
    suggest: ModelSource | None = None,
    prefix: str = "",
    output: FilePath | None = None,
    on_part: OnPart | None = None,
    **options: Unpack[StreamOptions],
) -> Any:
    """`hashtag, posts, users`, the most used first. Each hashtag is in its commonest spelling, without signs.

    `suggest`, a topic model, adds the `label` that it sees in the posts under each: the draft of a map.
    With `map` (`hashtag, label[, label_fine]`) the result is instead the posts that it labels, with those
    columns added, after `prefix`, and the map's hashtags gone from their texts.
    `on_part` is given the table a part at a time, and nothing is kept or returned.
    """
    if map is not None and suggest is not None:
        raise MastheadError("--suggest drafts a map and --map uses one. Give one at a time.")
    mapping = None if map is None else open_pairs(map, "hashtag", "label")
    interests = None if suggest is None else Interests.of(open_model(suggest))
    with open_parts(posts, options) as parts:
        inputs = [*parts.paths, *(mapping.paths if mapping else ()), suggest]
        destination = TableOutput(output, inputs, on_part=on_part)
        reader = story_reader(parts, options, TEXT_ROLES if mapping else [*TEXT_ROLES, "user"])
        if mapping is not None:
            return _write_labelled(parts, reader, read_map(mapping), prefix, destination)
        suggester = None if interests is None else Suggester(interests, interests.reader(parts, options))
        table = destination.write(list_hashtags(parts, reader, suggester))
        return None if table is None else parts.sample.like_input(table)


def _write_labelled(
    parts: Parts, reader: StoryReader, mapping: pl.DataFrame, prefix: str, destination: TableOutput
) -> Any:
    source, kept = parts.sample, list[pl.Series]()
    added = named_apart(mapping.select(*mapping.columns[2:], "hashtag"), source, prefix).columns
    find = partial(_mapped_hashtags, reader, mapping["hashtag"], parts.spill)
    found, counts = zip(*parts.map(find, "Finding hashtags", reader.columns(source)), strict=True)
    labelling = _Labelling(reader, mapping, pl.concat(counts).group_by("hashtag").sum(), prefix)

    def labelled() -> Iterator[pl.DataFrame]:
        items, total = list(zip(parts.each, found, strict=True)), 0
        for rows, table in parts.work.spread(labelling.table, items, "Labelling", parts.memory):
            total += len(rows)
            kept.extend([] if source.pandas_input is None else [rows])
            yield table
        (notes.tell if total else notes.warn)(
            f"The map labels {total:,} of {notes.counted(parts.rows, 'post')}."
        )

    table = destination.write(labelled())
    if table is None or source.pandas_input is None:
        return table
    chosen = replace(source, frame=table, pandas_input=source.pandas_input.iloc[pl.concat(kept).to_numpy()])
    return chosen.with_added(table.select(*reader.roles.values(), *added))


def _mapped_hashtags(
    reader: StoryReader, mapped: pl.Series, spill: Spill, part: Archive, work: Work
) -> tuple[Held[pl.DataFrame], pl.DataFrame]:
    """`row, hashtag` for those that the map has, and `hashtag, uses`."""
    found = find_hashtags(reader.read(part)[ALL_TEXT], work).drop("spelling")
    found = found.filter(pl.col("hashtag").is_in(mapped.implode()))
    return spill.hold(found), found.group_by("hashtag").len("uses")


@dataclass(frozen=True)
class _Labelling:
    reader: StoryReader
    mapping: pl.DataFrame
    uses: pl.DataFrame
    prefix: str

    def table(self, item: tuple[Part, Held[pl.DataFrame]], work: Work) -> tuple[pl.Series, pl.DataFrame]:
        """The numbers of the part's rows that the map labels, and those with new texts and added columns."""
        part, labels = item[0].read(), label_posts(item[1].load(), self.mapping, self.uses)
        posts = replace(part, frame=part.frame[labels["row"]])
        stories = self.reader.read(posts)
        texts = {
            column: without_hashtags(stories[role], self.mapping["hashtag"], work)
            for role, column in self.reader.roles.items()
        }
        added = named_apart(labels.drop("row"), part, self.prefix)
        return labels["row"] + part.first_row, posts.frame.with_columns(**texts).hstack(added)
