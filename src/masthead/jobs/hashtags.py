"""`hashtags`: list the hashtags of posts, or label the posts by them."""

from typing import Any, Unpack

import numpy as np
import polars as pl

from masthead import notes
from masthead.archive.executor import Work
from masthead.archive.reading import Source, read_archive
from masthead.archive.roles import TEXT_ROLES
from masthead.archive.table import Archive
from masthead.audience.hashtag_map import FINE, LABEL, label_posts, read_map
from masthead.audience.hashtags import find_hashtags, without_hashtags
from masthead.audience.interests import Interests, likeliest, place
from masthead.audience.reads import names
from masthead.errors import MastheadError
from masthead.features.stories import ALL_TEXT
from masthead.jobs.reading import story_reader
from masthead.jobs.writing import FilePath, TableOutput
from masthead.tasks.model import ModelSource, named_apart, open_model
from masthead.tasks.options import Options, open_archive, work_of


def hashtags(
    posts: Source,
    *,
    map: Source | None = None,
    suggest: ModelSource | None = None,
    prefix: str = "",
    output: FilePath | None = None,
    **options: Unpack[Options],
) -> Any:
    """`hashtag, posts, users`, the most used first. Each hashtag is in its commonest spelling, without signs.

    `suggest`, a topic model, adds the `label` that it sees in the posts under each: the draft of a map.
    With `map` (`hashtag, label[, label_fine]`) the result is instead the posts that it labels, with those
    columns added, after `prefix`, and the map's hashtags gone from their texts.
    """
    if map is not None and suggest is not None:
        raise MastheadError("--suggest drafts a map and --map uses one. Give one at a time.")
    work, source = work_of(options), open_archive(posts, options)
    mapping = None if map is None else read_archive(map)
    destination = TableOutput(output, [*source.paths, *(mapping.paths if mapping else ()), suggest])
    interests = None if suggest is None else Interests.of(open_model(suggest))
    reader = story_reader(source, options, [*TEXT_ROLES, "user"])
    stories = reader.read(source)
    found = find_hashtags(stories[ALL_TEXT], work)
    tagged, tags = found["row"].n_unique(), found["hashtag"].n_unique()
    notes.tell(f"Found {notes.counted(tags, 'hashtag')} in {notes.counted(tagged, 'post')}.")

    if mapping is not None:
        texts = {reader.roles[role]: stories[role] for role in TEXT_ROLES if role in stories}
        rows, changed = _labelled(source, pl.DataFrame(texts), found, read_map(mapping), prefix, work)
        destination.write(table := source.frame[rows].with_columns(*changed))
        return table if source.pandas_input is None else _rows_of(source, rows).with_added(changed)
    table = _listed(found, names(stories["user"]) if "user" in stories else None)
    if interests is not None and len(table):
        table = _with_suggestions(table, found, interests, interests.read_posts(source, options), work)
    destination.write(table := table.drop("hashtag").rename({"spelling": "hashtag"}))
    return source.like_input(table)


def _listed(found: pl.DataFrame, users: pl.Series | None) -> pl.DataFrame:
    by_user = found.with_columns(user=None if users is None else users[found["row"]])
    table = by_user.group_by("hashtag").agg(
        pl.col("spelling").mode().min(), posts=pl.len(), users=pl.col("user").drop_nulls().n_unique()
    )
    table = table.with_columns(pl.col("posts").cast(pl.Int64), pl.col("users").cast(pl.Int64))
    if users is None:
        table = table.with_columns(users=pl.lit(None, pl.Int64))
    return table.sort("posts", "hashtag", descending=[True, False])


def _with_suggestions(
    table: pl.DataFrame, found: pl.DataFrame, interests: Interests, stories: pl.DataFrame, work: Work
) -> pl.DataFrame:
    posts = found.join(table.with_row_index("group"), on="hashtag").sort("group", "row")
    placing = place(interests, stories, posts.select("group", story="row", weight=1.0), 0, work)
    labels = likeliest(interests, placing.sums).rename({"interest": LABEL, "subinterest": FINE})
    return table.hstack(labels if interests.names["subinterest"].count() else labels.drop(FINE))


def _labelled(
    source: Archive, texts: pl.DataFrame, found: pl.DataFrame, mapping: pl.DataFrame, prefix: str, work: Work
) -> tuple[pl.Series, pl.DataFrame]:
    """The rows that the map labels, and their new texts and added columns."""
    labels = label_posts(found, mapping)
    added, rows = named_apart(labels.drop("row"), source, prefix), labels["row"]
    (notes.tell if len(rows) else notes.warn)(
        f"The map labels {len(rows):,} of {notes.counted(len(texts), 'post')}."
    )
    return rows, pl.DataFrame(
        [*(without_hashtags(text[rows], mapping["hashtag"], work) for text in texts), *added]
    )


def _rows_of(source: Archive, rows: pl.Series) -> Archive:
    return Archive(source.frame[rows], source.name, pandas_input=source.pandas_input.iloc[np.asarray(rows)])
