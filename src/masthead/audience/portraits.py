"""From posts to each user's shares of interests."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead import notes
from masthead.archive.executor import Work
from masthead.audience.interests import UNPLACED, Interests, place
from masthead.audience.reads import faded
from masthead.errors import MastheadError
from masthead.features.stories import ALL_TEXT
from masthead.mining.copies import find_copies

MOST_ROWS = 50_000_000
PRIOR_POSTS = 2
"""Everyone starts with this many posts of the average user's."""


@dataclass(frozen=True)
class Portraits:
    interests: Interests
    users: pl.Series
    """Those with a placed post, sorted."""
    shares: NDArray[np.float64]
    """By user and interest."""
    posts: pl.DataFrame
    """The placed ones: `user` and `interest` as numbers, `confidence, weight, time, story`."""
    table: pl.DataFrame

    @classmethod
    def of(
        cls,
        interests: Interests,
        stories: pl.DataFrame,
        posts: pl.DataFrame,
        work: Work,
        *,
        half_life: float | None = None,
        monthly: bool = False,
        min_confidence: float = 0.0,
    ) -> Self:
        """`posts` has `user, time` and `story`: a row of `stories`."""
        posts = _each_once(posts, stories[ALL_TEXT], work)
        posts = posts.with_columns(month=pl.col("time").dt.truncate("1mo") if monthly else None)
        posts = posts.with_columns(group=pl.struct("number", "month").rle_id())
        if (rows := (posts["group"][-1] + 1) * len(interests.names)) > MOST_ROWS:
            raise MastheadError(
                f"These portraits would have {rows:,} rows, and the limit is {MOST_ROWS:,}. "
                "Split the posts by user, or use a model with fewer labels."
            )
        posts = posts.with_columns(weight=1.0 if half_life is None else faded(half_life, "group"))
        placing = place(interests, stories, posts, min_confidence, work)
        placed = posts.with_columns(interest=placing.best, confidence=placing.confidence)
        placed = placed.filter(pl.col("interest") != UNPLACED)
        _count_unplaced(posts, placed)

        placed = placed.with_columns(pl.col("number").rle_id())
        groups = placed.group_by("group", maintain_order=True).agg(pl.col("user", "number", "month").first())
        group = placed["group"].rle_id().to_numpy().astype(np.int64)
        sums = _as_posts(placing.sums[groups["group"].to_numpy()], group, placed["weight"].to_numpy())
        owner = groups["number"].to_numpy()
        overall = np.add.reduceat(sums, np.unique(owner, return_index=True)[1]) if monthly else sums
        shares = _pulled(overall, _average(overall))
        counts = np.bincount(group * sums.shape[1] + placed["interest"].to_numpy(), minlength=sums.size)
        period = {"period": pl.col("month").dt.to_string("%Y-%m")} if monthly else {}
        by_group = _pulled(sums, shares[owner]) if monthly else shares
        table = _long(groups.select("user", **period), interests.names, by_group, counts)
        kept = placed.select("interest", "confidence", "weight", "time", "story", user="number")
        return cls(interests, groups["user"].unique(maintain_order=True), shares, kept, table)


def _each_once(posts: pl.DataFrame, texts: pl.Series, work: Work) -> pl.DataFrame:
    """Each user's posts in order of time, less those that copy an earlier one, with the user's `number`."""
    cluster = pl.Series(find_copies(texts, work).cluster)
    users = posts.select(pl.col("user").unique().sort()).with_row_index("number")
    ordered = posts.join(users, on="user", maintain_order="left").sort(
        "number", "time", nulls_last=True, maintain_order=True
    )
    own_cluster = ordered["number"].cast(pl.Int64) * len(texts) + cluster[ordered["story"]]
    once = ordered.filter(own_cluster.is_first_distinct())
    if copies := len(posts) - len(once):
        notes.tell(f"Left out {notes.counted(copies, 'copy', 'copies')} of what the same user already had.")
    return once


def _count_unplaced(posts: pl.DataFrame, placed: pl.DataFrame) -> None:
    if placed.is_empty():
        raise MastheadError(
            "The model can place none of these posts. Check --text and --min-confidence, "
            "and that it was trained on their language."
        )
    if unplaced := len(posts) - len(placed):
        users = posts["number"].n_unique() - placed["number"].n_unique()
        lost = f", and so {notes.counted(users, 'user')}" if users else ""
        notes.warn(f"Left out {notes.counted(unplaced, 'post')} that the model cannot place{lost}.")


def _as_posts(
    sums: NDArray[np.float64], group: NDArray[np.int64], weights: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Each row scaled to the number of equal posts that would say as much: Kish's effective sample size."""
    squares = np.bincount(group, weights**2).clip(min=np.finfo(float).tiny)
    return np.asarray(sums * (np.bincount(group, weights) / squares)[:, np.newaxis])


def _average(sums: NDArray[np.float64]) -> NDArray[np.float64]:
    """A user counts for at most one, however much they post."""
    total = (sums / (sums.sum(axis=1, keepdims=True) + PRIOR_POSTS)).sum(axis=0)
    return np.asarray(total / total.sum())


def _pulled(sums: NDArray[np.float64], toward: NDArray[np.float64]) -> NDArray[np.float64]:
    shares = sums + PRIOR_POSTS * toward
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


def _long(
    groups: pl.DataFrame, names: pl.DataFrame, shares: NDArray[np.float64], counts: NDArray[np.int64]
) -> pl.DataFrame:
    """A row for each group and interest, each group's largest share first."""
    interest = np.argsort(-shares, axis=1, kind="stable").ravel()
    group = np.arange(len(groups)).repeat(len(names))
    cell = group * len(names) + interest
    table = groups[group].hstack(names[interest])
    return table.with_columns(share=shares.ravel()[cell].round(12), posts=counts[cell])
