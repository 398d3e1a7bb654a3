"""What the audience's page holds of each user.

Users are packed in gzipped blocks, and the browser unpacks only the block of the user on show. The page
thus opens at once however many there are.
"""

import base64
import gzip
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.audience.dealing import Stacked
from masthead.audience.interests import Interests
from masthead.features.stories import ALL_TEXT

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


class Pages(NamedTuple):
    """Of some users. In each table, `user` is their place in the list."""

    users: pl.DataFrame
    slices: pl.DataFrame
    history: pl.DataFrame
    quotes: pl.DataFrame
    """With the number of their `story`, and no text yet."""


def list_users(activity: list[NDArray[np.int64]]) -> list[NDArray[np.int64]]:
    """For each lot's counts of posts, its users' places in the list: the most active first, or -1."""
    listed = np.argsort(-np.concatenate(activity), kind="stable")[:MOST_USERS]
    ends = np.cumsum([len(each) for each in activity])
    places = np.full(ends[-1], -1)
    places[listed] = np.arange(len(listed))
    return np.split(places, ends[:-1])


def pages_of(
    interests: Interests,
    users: pl.DataFrame,
    places: NDArray[np.int64],
    shares: NDArray[np.float64],
    posts: pl.DataFrame,
    history: pl.DataFrame,
) -> Pages:
    """`posts` are a lot's, with the coarse `interest` and the finest one as `leaf`."""
    listed = np.flatnonzero(places >= 0)
    posts, history = (
        table.with_columns(user=places[table["user"].to_numpy()]).filter(pl.col("user") >= 0)
        for table in (posts, history)
    )
    coarse, drawn = interests.coarse(shares[listed]), slices(shares[listed], interests)
    drawn = drawn.with_columns(user=places[listed][drawn["user"].to_numpy()])
    index = users[listed].select(
        user=places[listed],
        name=pl.col("user").cast(pl.String),
        posts="posts",
        interest=coarse.argmax(axis=1),
        percent=(100 * coarse.max(axis=1)).round().astype(int),
    )
    quotes = _quotes(posts, drawn).select("user", "interest", "leaf", "story", "time")
    return Pages(index, drawn, history.sort("user", "period", "interest"), quotes)


def pack_users(lots: list[Pages], stories: list[Stacked], work: Work) -> PackedUsers:
    index = _by_user([lot.users for lot in lots]).drop("user")
    quotes, most = [lot.quotes for lot in lots], _QUOTES // len(index)
    rationed = sum(map(len, quotes)) > _QUOTES
    if rationed:
        quotes = [own.filter(pl.int_range(pl.len()).over("user") < most) for own in quotes]
    quoting = partial(_with_excerpts, _QUOTE_LENGTHS[not rationed])
    tables = {
        "slices": _by_user([lot.slices for lot in lots]),
        "history": _by_user([lot.history for lot in lots]),
        "quotes": _by_user(list(work.spread(quoting, list(zip(quotes, stories, strict=True))))),
    }
    firsts = np.arange(0, len(index) + _BLOCK_USERS, _BLOCK_USERS)
    cuts = {name: table["user"].to_numpy().searchsorted(firsts) for name, table in tables.items()}
    parts = [
        {name: table[cuts[name][at] : cuts[name][at + 1]] for name, table in tables.items()}
        for at in range(len(firsts) - 1)
    ]
    blocks = list(work.map(_block, parts, "Packing the report"))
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


def _by_user(tables: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(tables, rechunk=True).sort("user", maintain_order=True)


def _with_excerpts(length: int, lot: tuple[pl.DataFrame, Stacked], _: Work) -> pl.DataFrame:
    quotes, stories = lot
    excerpts = _excerpts(stories.take(quotes["story"].to_numpy(), [ALL_TEXT]).to_series(), length)
    return quotes.select("user", "interest", "leaf", excerpts, day=pl.col("time").dt.to_string("%F"))


def _excerpts(texts: pl.Series, length: int) -> pl.Series:
    text = pl.col("text")
    lines = pl.DataFrame({"text": texts}).select(
        text.str.strip_chars().str.head(4 * length).str.replace_all(r"\s*\n\s*", " · ")
    )
    cut = pl.when(text.str.len_chars() > length).then(text.str.head(length - 1) + "…")
    return lines.select(cut.otherwise(text)).to_series()


def _block(tables: dict[str, pl.DataFrame]) -> str:
    columns = (
        f'"{name}":{table.select(pl.all().implode()).write_ndjson()}' for name, table in tables.items()
    )
    text = f"{{{','.join(columns)}}}"
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=4, mtime=0)).decode()
