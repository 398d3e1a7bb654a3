"""A day's or a week's stories, by how many comments moderators should expect."""

from dataclasses import dataclass, replace
from datetime import date

import polars as pl

from masthead.archive.executor import Work
from masthead.archive.table import Archive
from masthead.errors import MastheadError
from masthead.features.stories import ALL_TEXT, LOCAL_TIME
from masthead.jobs.desk.archives import Upload
from masthead.jobs.desk.hearing import heard
from masthead.jobs.desk.matching import model_for, with_roles_of
from masthead.jobs.desk.models import Served
from masthead.tasks.task import Asking

MOST_STORIES = 10_000
_FEW_STORIES = 5


@dataclass(frozen=True)
class Period:
    first: date
    last: date
    earlier: date | None
    later: date | None
    """The last days of the nearest periods that have stories."""

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1


@dataclass(frozen=True)
class Queue:
    period: Period | None
    """None where the stories have no times, and so are all listed."""
    table: pl.DataFrame
    """`story`, `time` and `predict`'s columns, the busiest first."""
    warnings: list[str]


def queue_of(
    served: Served,
    upload: Upload,
    archive: Archive,
    day: date | None = None,
    days: int | None = None,
    date_format: str | None = None,
) -> Queue:
    """The stories of the `days` up to `day`.

    By default that is today, or else the latest day with stories; and its whole week if it has only a few.
    """
    if served.model.task.name != "count":
        raise MastheadError(f"The queue needs a model of counts, and {served.name!r} is not one.")
    with heard() as said:
        model = model_for(served, upload)
        archive, options = with_roles_of(model, upload, archive)
        reader = model.reader_for(archive, options)
        if "time" in upload.roles:
            reader = replace(reader, roles={"time": upload.roles["time"]} | reader.roles)
        # Every row's time is read, but only the chosen rows' texts, whose markup takes far longer.
        blanks = (pl.lit(None, pl.String).alias(reader.roles[role]) for role in reader.markup)
        reader, dated = reader.settle(replace(archive, frame=archive.frame.with_columns(blanks)), date_format)
        times = dated.get_column(LOCAL_TIME, default=dated[ALL_TEXT].cast(pl.Datetime))
        period, rows = _period(times.dt.date(), day, days), pl.int_range(len(times), eager=True)
        if period:
            rows = times.dt.date().is_between(period.first, period.last).arg_true()
        if len(rows) > MOST_STORIES:
            raise MastheadError(f"A queue holds up to {MOST_STORIES:,} stories, and this has {len(rows):,}.")
        stories = reader.read(replace(archive, frame=archive.frame[rows]))
        table = pl.DataFrame({"story": stories[ALL_TEXT].str.extract(r"(\S.*)"), "time": times[rows]})
        if len(rows):
            table = table.hstack(model.answer_stories(stories, Asking(explain=True), Work()))
            table = table.sort("expected", descending=True, nulls_last=True, maintain_order=True)
    return Queue(period, table, said.warnings)


def _period(dates: pl.Series, last: date | None, days: int | None) -> Period | None:
    if not (known := dates.drop_nulls().unique().sort().to_list()):
        return None
    last = last or max((each for each in known if each <= date.today()), default=known[0])
    days = days or (1 if (dates == last).sum() >= _FEW_STORIES else 7)
    first = date.fromordinal(max(last.toordinal() - days + 1, 1))
    earlier = max((each for each in known if each < first), default=None)
    ahead = [each for each in known if each > last]
    later = max((each for each in ahead if (each - ahead[0]).days < days), default=None)
    return Period(first, last, earlier, later)
