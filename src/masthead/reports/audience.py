"""The page of an audience, and of each user in it."""

import os
from functools import partial
from pathlib import Path
from typing import NamedTuple

import altair as alt
import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.audience.interests import Interests
from masthead.audience.portraits import Portraits, pulled
from masthead.audience.summing import Sums
from masthead.notes import counted
from masthead.reports.audience_users import Pages, list_users, pack_users, pages_of, slices
from masthead.reports.charts import Spec, spec
from masthead.reports.page import percent, write_page

_STEPS = {"day": "1d", "week": "1w", "month": "1mo", "quarter": "1q", "year": "1y"}
_STEP_NAMES = {"month": "%Y-%m", "quarter": "%Y Q%q", "year": "%Y"}
_MOST_STEPS = 48
_FEW_POSTS = 5
_NAMED = 3


class _Survey(NamedTuple):
    """Of one lot of users."""

    shares: NDArray[np.float64]
    """Their sum, by finest interest."""
    users: NDArray[np.int64]
    """By interest: those whose main one it is."""
    posts: NDArray[np.int64]
    votes: pl.DataFrame
    """`period, interest, vote`. Each user who was active in a period counts once in it."""
    pages: Pages


def write_report(
    path: str | os.PathLike[str], portraits: Portraits, archive_name: str, noun: str, work: Work
) -> None:
    """`noun` is what to call one of a user's rows: a post or a read."""
    interests, lots = portraits.interests, portraits.lots
    step, starts = _periods(pl.concat(work.spread(_days, lots)).unique())
    activity = [lot.users.load(columns=["posts"]).to_series().to_numpy() for lot in lots]
    task = partial(_survey, interests, portraits.average, step, starts)
    surveys = list(
        work.spread(task, list(zip(lots, list_users(activity), strict=True)), "Drawing the report")
    )
    users = pack_users([survey.pages for survey in surveys], [lot.stories for lot in lots], work)
    average = np.sum([survey.shares for survey in surveys], axis=0, keepdims=True) / portraits.users
    names = interests.names.cast(pl.String)
    table = _interest_rows(interests, average, surveys)
    usual_posts = int(np.median(np.concatenate(activity)))
    leading = ", ".join(f"{name} ({percent(share)})" for name, share in table[:_NAMED, :2].rows())
    write_page(
        path,
        "audience.html",
        kind="Audience",
        title=f"The audience of {Path(archive_name).name}",
        verdict=f"Among {counted(portraits.users, 'user')}, the largest interests are {leading}.",
        doubtful=usual_posts < _FEW_POSTS or interests.model.evaluation.doubtful,
        scripts=["audience.js"],
        noun=noun,
        step=step,
        users=portraits.users,
        posts=portraits.posts,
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
            "periods": starts.dt.to_string(_STEP_NAMES.get(step, "%Y-%m-%d")).to_list(),
            "average": interests.coarse(average)[0].round(4).tolist(),
            "slices": slices(average, interests).drop("user").rows(),
            "history": _audience_history(surveys).rows(),
            "users": users.index,
            "blockUsers": users.block_users,
            "blocks": users.blocks,
        },
    )


def _days(lot: Sums, _: Work) -> pl.Series:
    return lot.posts.load(columns=["time"]).to_series().dt.date().drop_nulls().unique()


def _periods(days: pl.Series) -> tuple[str, pl.Series]:
    """The finest step that gives few enough periods, and their first days.

    Only periods with a post count, so a mistyped year costs one bar and no detail.
    """
    fitting = (name for name, every in _STEPS.items() if days.dt.truncate(every).n_unique() <= _MOST_STEPS)
    step = next(fitting, "year")
    return step, days.dt.truncate(_STEPS[step]).unique().sort()


def _survey(
    interests: Interests,
    average: NDArray[np.float64],
    step: str,
    starts: pl.Series,
    listed: tuple[Sums, NDArray[np.int64]],
    _: Work,
) -> _Survey:
    lot, places = listed
    posts, shares = lot.posts.load(), pulled(lot.by_user.load(), average)
    period = starts.search_sorted(posts["time"].dt.date().dt.truncate(_STEPS[step]))
    posts = posts.with_columns(
        period=pl.when(pl.col("time").is_not_null()).then(period),
        leaf="interest",
        interest=pl.Series(interests.parents).gather(posts["interest"]),
    )
    counts = posts.drop_nulls("period").group_by("user", "period", "interest").len("posts")
    votes = counts.with_columns(vote=pl.col("posts") / pl.col("posts").sum().over("user", "period"))
    coarse = interests.coarse(shares)
    return _Survey(
        shares.sum(axis=0),
        np.bincount(coarse.argmax(axis=1), minlength=coarse.shape[1]),
        np.bincount(posts["interest"].to_numpy(), minlength=coarse.shape[1]),
        votes.group_by("period", "interest").agg(pl.col("vote").sum()),
        pages_of(interests, lot.users.load(), places, shares, posts, counts),
    )


def _audience_history(surveys: list[_Survey]) -> pl.DataFrame:
    """`period, interest, share`."""
    votes = pl.concat(survey.votes for survey in surveys)
    sums = votes.group_by("period", "interest").agg(pl.col("vote").sum()).sort("period", "interest")
    return sums.select("period", "interest", (pl.col("vote") / pl.col("vote").sum().over("period")).round(4))


def _interest_rows(
    interests: Interests, average: NDArray[np.float64], surveys: list[_Survey]
) -> pl.DataFrame:
    """`interest, share, users, posts`, the largest first."""
    return pl.DataFrame(
        {
            "interest": interests.names["interest"].unique(maintain_order=True),
            "share": interests.coarse(average)[0],
            "users": np.sum([survey.users for survey in surveys], axis=0),
            "posts": np.sum([survey.posts for survey in surveys], axis=0),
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
