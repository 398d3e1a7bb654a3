"""What the audience's page holds of each user.

Users are packed in gzipped blocks, and the browser unpacks only the block of the user on show. The page
thus opens at once however many there are.
"""

import base64
import gzip
import json
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.audience.interests import Interests
from masthead.audience.portraits import Portraits

MOST_USERS = 200_000
"""Of more, the most active get a page."""
REST = -1
"""In place of an interest or a subinterest: all those too small to draw."""
_BLOCK_USERS = 500
_DRAWN = 9
"""Interests in a ring: one for each colour but grey."""
_LEAST_SHARE = 0.015
_QUOTES = 200_000
"""In all, which keeps the page's size in bounds."""
_QUOTES_AN_INTEREST = 3
_QUOTE_LENGTHS = (90, 140)
"""When quotes are rationed, and when not."""


@dataclass(frozen=True)
class PackedUsers:
    index: dict[str, list[object]]
    """`name, posts, interest, percent`: a list of each, with the most active user first."""
    blocks: list[str]
    """`slices`, `history` and `quotes`, as tables with a list for each column."""
    block_users: int
    quotes_a_user: int
    rationed: bool


def pack_users(portraits: Portraits, posts: pl.DataFrame, texts: pl.Series) -> PackedUsers:
    """`posts` are the portraits', with `period`, the coarse `interest` and the finest one as `leaf`."""
    activity = np.bincount(posts["user"].to_numpy())
    listed = np.argsort(-activity, kind="stable")[:MOST_USERS]
    places = np.full(len(activity), MOST_USERS)
    places[listed] = np.arange(len(listed))
    posts = posts.with_columns(user=places[posts["user"].to_numpy()]).filter(pl.col("user") < MOST_USERS)
    shares = portraits.shares[listed]
    coarse, drawn = portraits.interests.coarse(shares), slices(shares, portraits.interests)

    quotes, most = _quotes(posts, drawn), _QUOTES // len(listed)
    rationed = len(quotes) > _QUOTES
    if rationed:
        quotes = quotes.filter(pl.int_range(pl.len()).over("user") < most)
    excerpts = _excerpts(texts.gather(quotes["story"]), _QUOTE_LENGTHS[not rationed])
    history = posts.drop_nulls("period").group_by("user", "period", "interest").len("posts")
    tables = {
        "slices": drawn,
        "history": history.sort("user", "period", "interest"),
        "quotes": quotes.select("user", "interest", "leaf", excerpts, day=pl.col("time").dt.to_string("%F")),
    }
    index = pl.DataFrame(
        {
            "name": portraits.users.cast(pl.String).gather(listed),
            "posts": activity[listed],
            "interest": coarse.argmax(axis=1),
            "percent": (100 * coarse.max(axis=1)).round().astype(int),
        }
    )
    blocks = [_block(tables, first) for first in range(0, len(listed), _BLOCK_USERS)]
    return PackedUsers(index.to_dict(as_series=False), blocks, _BLOCK_USERS, most, rationed)


def slices(shares: NDArray[np.float64], interests: Interests) -> pl.DataFrame:
    """`user, interest, leaf, thousandths` for each row of shares: the outer ring, in drawing order."""
    coarse, parents = interests.coarse(shares), interests.parents
    rank = np.argsort(np.argsort(-coarse, axis=1, kind="stable"), axis=1)
    large = (rank < _DRAWN) & ((coarse >= _LEAST_SHARE) | (rank == 0))
    named = large[:, parents] & (shares >= _LEAST_SHARE)
    unnamed = interests.coarse(shares * ~named)

    user, leaf = named.nonzero()
    owner, interest = large.nonzero()
    everyone = np.arange(len(shares))
    parts = [
        (user, parents[leaf], leaf, shares[named], rank[user, parents[leaf]]),
        (owner, interest, REST, unnamed[large], rank[large]),
        (everyone, REST, REST, (coarse * ~large).sum(axis=1), _DRAWN),
    ]
    columns = ("user", "interest", "leaf", "share", "rank")
    table = pl.concat(
        [pl.DataFrame(dict(zip(columns, part, strict=True))) for part in parts], how="vertical_relaxed"
    )
    ordered = table.sort("user", "rank", pl.col("leaf") == REST, -pl.col("share"), maintain_order=True)
    rounded = ordered.select(*columns[:3], thousandths=(1000 * pl.col("share")).round().cast(pl.Int32))
    return rounded.filter(pl.col("thousandths") > 0)


def _quotes(posts: pl.DataFrame, drawn: pl.DataFrame) -> pl.DataFrame:
    """The posts that say most for each drawn interest. Every interest has one before any has two."""
    shown = drawn.select("user", "interest").unique(maintain_order=True).with_row_index("slice")
    telling = posts.join(shown, on=["user", "interest"], maintain_order="left").sort(
        "slice", -pl.col("confidence") * pl.col("weight"), maintain_order=True
    )
    turns = telling.with_columns(turn=pl.int_range(pl.len()).over("slice"))
    return turns.filter(pl.col("turn") < _QUOTES_AN_INTEREST).sort("user", "turn", "slice")


def _excerpts(texts: pl.Series, length: int) -> pl.Series:
    text = pl.col("text")
    lines = pl.DataFrame({"text": texts}).select(
        text.str.strip_chars().str.head(4 * length).str.replace_all(r"\s*\n\s*", " · ")
    )
    cut = pl.when(text.str.len_chars() > length).then(text.str.head(length - 1) + "…")
    return lines.select(cut.otherwise(text)).to_series()


def _block(tables: dict[str, pl.DataFrame], first: int) -> str:
    content = {}
    for name, table in tables.items():
        start, stop = table["user"].to_numpy().searchsorted([first, first + _BLOCK_USERS])
        content[name] = table[start:stop].to_dict(as_series=False)
    text = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=4, mtime=0)).decode()
