"""One day's stories, by how many comments moderators should expect."""

from dataclasses import dataclass
from datetime import date
from typing import cast

import polars as pl

from masthead.archive.executor import Work
from masthead.archive.table import Archive
from masthead.errors import MastheadError
from masthead.evaluation.splits import among
from masthead.features.stories import ALL_TEXT, LOCAL_TIME
from masthead.jobs.desk.archives import Upload
from masthead.jobs.desk.asking import roles_for
from masthead.jobs.desk.hearing import heard
from masthead.tasks.applying import answers_of
from masthead.tasks.model import Model
from masthead.tasks.options import Options
from masthead.tasks.task import Asking
from masthead.text.folding import fingerprints

MOST_STORIES = 10_000


@dataclass(frozen=True)
class Queue:
    day: date | None
    """None where the stories have no times, and so are all listed."""
    earlier: date | None
    later: date | None
    """The nearest days that have stories."""
    table: pl.DataFrame
    """`story`, `time` and `predict`'s columns, the busiest first."""
    seen: int
    """How many of them the model trained on."""


def queue_of(model: Model, upload: Upload, archive: Archive, day: date | None = None) -> Queue:
    """By default today's, or else those of the latest day before it."""
    if model.task.name != "count":
        raise MastheadError(f"The queue needs a model of counts, and this one predicts {model.target!r}.")
    options = cast(Options, roles_for(model, upload))
    with heard():
        stories = model.stories(archive, options)
    times = stories.get_column(
        LOCAL_TIME, default=pl.repeat(None, len(stories), dtype=pl.Datetime, eager=True)
    )
    days = times.dt.date().drop_nulls().unique().sort().to_list()
    past = [each for each in days if each <= date.today()]
    day = (day or (past or days[:1])[-1]) if days else None
    rows = pl.int_range(len(stories), eager=True) if day is None else (times.dt.date() == day).arg_true()
    if len(rows) > MOST_STORIES:
        raise MastheadError(f"A queue holds up to {MOST_STORIES:,} stories, and this has {len(rows):,}.")

    table = pl.DataFrame({"story": stories[ALL_TEXT].str.extract(r"(\S.*)"), "time": times})[rows]
    if len(rows):
        answers = answers_of(model.predictor, model.task, stories[rows], Asking(explain=True), Work())
        table = table.hstack(answers).sort("expected", descending=True, nulls_last=True, maintain_order=True)
    seen = int(among(fingerprints(stories[ALL_TEXT][rows].drop_nulls(), Work()), model.seen).sum())
    earlier = max((each for each in days if day and each < day), default=None)
    return Queue(day, earlier, min((each for each in days if day and each > day), default=None), table, seen)
