"""The page of an audience, and of each user in it."""

import os
from pathlib import Path

import altair as alt
import numpy as np
import polars as pl

from masthead.audience.portraits import Portraits
from masthead.notes import counted
from masthead.reports.audience_users import pack_users, slices
from masthead.reports.charts import Spec, spec
from masthead.reports.page import percent, write_page

_STEPS = {"day": "1d", "week": "1w", "month": "1mo", "quarter": "1q", "year": "1y"}
_STEP_NAMES = {"month": "%Y-%m", "quarter": "%Y Q%q", "year": "%Y"}
_MOST_STEPS = 48
_FEW_POSTS = 5
_NAMED = 3


def write_report(
    path: str | os.PathLike[str], portraits: Portraits, texts: pl.Series, archive_name: str, noun: str
) -> None:
    """`texts` are the stories', and `noun` is what to call one of a user's: a post or a read."""
    interests = portraits.interests
    step, periods, posts = _in_periods(portraits.posts)
    posts = posts.with_columns(
        leaf="interest", interest=pl.Series(interests.parents).gather(posts["interest"])
    )
    users = pack_users(portraits, posts, texts)
    average = portraits.shares.mean(axis=0, keepdims=True)
    names = interests.names.cast(pl.String)
    table = _interest_rows(portraits, posts)
    usual_posts = int(np.median(np.bincount(posts["user"].to_numpy())))
    leading = ", ".join(f"{name} ({percent(share)})" for name, share in table[:_NAMED, :2].rows())
    write_page(
        path,
        "audience.html",
        kind="Audience",
        title=f"The audience of {Path(archive_name).name}",
        verdict=f"Among {counted(len(portraits.users), 'user')}, the largest interests are {leading}.",
        doubtful=usual_posts < _FEW_POSTS or interests.model.evaluation.doubtful,
        scripts=["audience.js"],
        noun=noun,
        step=step,
        users=len(portraits.users),
        posts=len(posts),
        usual_posts=usual_posts,
        evaluation=interests.model.evaluation,
        interests=table.rows(),
        packed=users,
        rings=_rings(two_levels=bool(names["subinterest"].count())),
        bars=_bars(),
        data={
            "noun": noun,
            "interests": names["interest"].unique(maintain_order=True).to_list(),
            "subinterests": names["subinterest"].to_list(),
            "periods": periods,
            "average": interests.coarse(average)[0].round(4).tolist(),
            "slices": slices(average, interests).drop("user").rows(),
            "history": _audience_history(posts).rows(),
            "users": users.index,
            "blockUsers": users.block_users,
            "blocks": users.blocks,
        },
    )


def _in_periods(posts: pl.DataFrame) -> tuple[str, list[str], pl.DataFrame]:
    """The finest step that gives few enough periods, their names, and the posts with their `period`.

    Only periods with a post count, so a mistyped year costs one bar and no detail.
    """
    days = posts["time"].dt.date()
    distinct = days.drop_nulls().unique()
    fitting = (
        name for name, every in _STEPS.items() if distinct.dt.truncate(every).n_unique() <= _MOST_STEPS
    )
    step = next(fitting, "year")
    starts = days.dt.truncate(_STEPS[step])
    names = starts.drop_nulls().unique().sort().dt.to_string(_STEP_NAMES.get(step, "%Y-%m-%d"))
    return step, names.to_list(), posts.with_columns(period=starts.rank("dense") - 1)


def _audience_history(posts: pl.DataFrame) -> pl.DataFrame:
    """`period, interest, share`. Each user who was active in a period counts once in it."""
    counts = posts.drop_nulls("period").group_by("user", "period", "interest").len()
    votes = counts.with_columns(vote=pl.col("len") / pl.col("len").sum().over("user", "period"))
    sums = votes.group_by("period", "interest").agg(pl.col("vote").sum()).sort("period", "interest")
    return sums.select("period", "interest", (pl.col("vote") / pl.col("vote").sum().over("period")).round(4))


def _interest_rows(portraits: Portraits, posts: pl.DataFrame) -> pl.DataFrame:
    """`interest, share, users, posts`, the largest first. `users` are those whose main interest it is."""
    shares = portraits.interests.coarse(portraits.shares)
    return pl.DataFrame(
        {
            "interest": portraits.interests.names["interest"].unique(maintain_order=True),
            "share": shares.mean(axis=0),
            "users": np.bincount(shares.argmax(axis=1), minlength=shares.shape[1]),
            "posts": np.bincount(posts["interest"].to_numpy(), minlength=shares.shape[1]),
        }
    ).sort("share", descending=True, maintain_order=True)


def _rings(two_levels: bool) -> Spec:
    """The page's script gives both charts their rows."""
    ring = alt.Chart().encode(
        theta=alt.Theta("share:Q", stack="normalize"),
        color=alt.Color("colour:N", scale=None),
        order="order:Q",
        tooltip=[
            alt.Tooltip("name:N", title="Interest"),
            alt.Tooltip("share:Q", title="Share", format=".1%"),
        ],
    )
    inner = ring.transform_filter("datum.inner").mark_arc(
        innerRadius=48, outerRadius=92 if two_levels else 130
    )
    outer = ring.transform_filter("!datum.inner").mark_arc(innerRadius=94, outerRadius=130)
    outer = outer.encode(opacity=alt.Opacity("opacity:Q", scale=None))
    return spec(alt.layer(inner, outer) if two_levels else inner, pl.DataFrame(), height=270)


def _bars() -> Spec:
    chart = (
        alt.Chart()
        .mark_bar()
        .encode(
            x=alt.X(
                "period:O", title=None, axis=alt.Axis(labelAngle=0, labelOverlap=True, labelSeparation=12)
            ),
            y=alt.Y("amount:Q", title=None),
            color=alt.Color("colour:N", scale=None),
            order="order:Q",
            tooltip=[
                alt.Tooltip("period:O", title="Period"),
                alt.Tooltip("name:N", title="Interest"),
                alt.Tooltip("shown:N", title="Amount"),
            ],
        )
    )
    return spec(chart, pl.DataFrame(), height=200)
