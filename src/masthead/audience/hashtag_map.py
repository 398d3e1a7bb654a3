"""Labelling posts by a map from hashtags to labels."""

import polars as pl

from masthead import notes
from masthead.archive.cells import is_textual
from masthead.archive.dates import holds_times
from masthead.archive.numbers import holds_numbers
from masthead.archive.table import Archive
from masthead.audience.hashtags import folded, unsigned
from masthead.errors import MastheadError
from masthead.tasks.topic import Topic

LABEL, FINE = "label", "label_fine"


def read_map(archive: Archive) -> pl.DataFrame:
    """`hashtag` (folded), `spelling`, `label`, and any `label_fine`. Rows with no label are ignored."""
    named = {name.strip().casefold().replace(" ", "_"): name for name in archive.frame.columns}
    levels = {LABEL: archive.column(LABEL)} | ({FINE: named[FINE]} if FINE in named else {})
    key = archive.frame[named.get("hashtag") or _first_text(archive, *levels.values())]
    labels = pl.DataFrame({level: Topic.read_target(archive.frame[name]) for level, name in levels.items()})
    typed = pl.lit(key.cast(pl.String))
    rows = (
        pl.select(hashtag=folded(typed), spelling=unsigned(typed))
        .hstack(labels)
        .drop_nulls(["hashtag", LABEL])
    )
    if rows.is_empty():
        raise MastheadError(f"No row of {archive.name} has both a hashtag, in {key.name!r}, and a label.")
    notes.tell(f"The map has {notes.counted(rows['hashtag'].n_unique(), 'hashtag')}, in {key.name!r}.")
    if len(twice := rows.select("hashtag", LABEL).unique().filter(pl.len().over("hashtag") > 1)["hashtag"]):
        notes.warn(
            f"The map gives more than one label to {notes.counted(twice.n_unique(), 'hashtag')}, "
            f"such as {twice.min()!r}. Their posts are left out."
        )
    return rows.with_columns(pl.col("spelling").first().over("hashtag")).unique(maintain_order=True)


def label_posts(found: pl.DataFrame, mapping: pl.DataFrame, uses: pl.DataFrame) -> pl.DataFrame:
    """`row`, the labels and `hashtag`, for the posts whose hashtags give them one label.

    `hashtag` is the one with the most `uses`, which ties the post to the most others in a hold-out.
    """
    votes = found.join(uses, on="hashtag").join(mapping, on="hashtag")
    levels = mapping.columns[2:]
    posts = (
        votes.sort("uses", "hashtag", descending=[True, False])
        .group_by("row")
        .agg(
            pl.col(levels).first(ignore_nulls=True),
            pl.col("spelling").first().alias("hashtag"),
            pl.col(levels).drop_nulls().n_unique().name.suffix("s"),
        )
    )
    agreed = posts.filter(pl.col(f"{LABEL}s") == 1)
    if torn := len(posts) - len(agreed):
        notes.tally("torn", torn, _torn_sentence, is_warning=True)
    if FINE in levels and (unsure := int((agreed[f"{FINE}s"] > 1).sum())):
        notes.tally("unsure", unsure, _unsure_sentence)
        agreed = agreed.with_columns(pl.when(pl.col(f"{FINE}s") == 1).then(FINE))
    return agreed.select("row", *levels, "hashtag").sort("row")


def _torn_sentence(posts: int) -> str:
    return f"Left out {notes.counted(posts, 'post')} whose hashtags disagree."


def _unsure_sentence(posts: int) -> str:
    return f"No {FINE} for {notes.counted(posts, 'post')} whose hashtags agree only on the {LABEL}."


def _first_text(archive: Archive, *labels: str) -> str:
    for column in archive.frame.drop(labels):
        if is_textual(column) and not holds_numbers(column) and not holds_times(column):
            return column.name
    raise MastheadError(f"There is no column of hashtags in {archive.name}. A map has hashtag and label.")
