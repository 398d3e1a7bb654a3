"""An archive read as `train` would read it, but as far as it can be: what stops `train` is a finding."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead import notes
from masthead.archive.executor import Work
from masthead.archive.role_names import name_rank
from masthead.archive.roles import TEXT_ROLES, guess_roles
from masthead.archive.table import Archive
from masthead.audit.finding import Finding, quoted, row_names
from masthead.errors import MastheadError, require_rows
from masthead.features.stories import ALL_TEXT, LOCAL_TIME, StoryReader
from masthead.mining.copies import Copies, find_copies
from masthead.tasks.options import Options, given_roles, listed

_FEWEST_DAYS_OF_A_SERIES = 4
_LATEST_REPOST = timedelta(days=30)


@dataclass(frozen=True)
class Subject:
    archive: Archive
    roles: dict[str, str]
    stories: pl.DataFrame
    """A column for each role that could be read. `ALL_TEXT` is always there, if only as nulls."""
    work: Work

    @property
    def texts(self) -> pl.Series:
        return self.stories[ALL_TEXT]

    @property
    def text_roles(self) -> list[str]:
        return [role for role in TEXT_ROLES if role in self.stories]

    @cached_property
    def copies(self) -> Copies:
        """As `dedup` finds them: a row's `cluster` is the earliest row that it copies, or else itself."""
        order = np.arange(len(self.stories))
        if "time" in self.stories:
            order = np.argsort(self.stories["time"].to_numpy(), kind="stable")
        found, place = find_copies(self.texts.gather(order), self.work), np.argsort(order)
        return Copies(order[found.cluster[place]], found.similarity[place])

    @cached_property
    def in_series(self) -> NDArray[np.bool_]:
        """Rows with no text but a title that other stories have had too: a regular feature, not copies."""
        if "time" not in self.stories or self.text_roles != ["title"]:
            return np.zeros(len(self.stories), np.bool_)
        days = pl.DataFrame({"cluster": self.copies.cluster, "day": self.stories["time"].dt.date()})
        day = pl.col("day").drop_nulls()
        regular = (day.n_unique() >= _FEWEST_DAYS_OF_A_SERIES) | (day.max() - day.min() > _LATEST_REPOST)
        return days.select(regular.over("cluster").fill_null(False)).to_series().to_numpy()

    @cached_property
    def chains(self) -> NDArray[np.uint64]:
        """Equal for copies, and copies of copies, which must share a fold."""
        copies = self.copies if self.copies.kept.all() else find_copies(self.texts, self.work, chained=True)
        return copies.cluster.astype(np.uint64)

    def sample(self, eligible: pl.Series, size: int) -> NDArray[np.int64]:
        """Up to `size` eligible rows, in order. Copies are left out, as they are no further evidence."""
        rows = np.flatnonzero(eligible.to_numpy() & self.copies.kept)
        return np.sort(np.random.default_rng(self.work.seed).permutation(rows)[:size])

    def names(self, rows: NDArray[np.int64]) -> pl.Series:
        return row_names(self.stories.get_column("id", default=None), rows)


def read_subject(
    archive: Archive, targets: Sequence[str], options: Options, work: Work
) -> tuple[Subject, list[Finding]]:
    require_rows(len(archive.frame), archive.name)
    ignored = [archive.column(name) for name in listed(options.get("ignore"))]
    with notes.held_warnings() as doubts:
        roles = guess_roles(archive, given_roles(options), reserved=targets, ignore=ignored)
    findings = [Finding.of_message("role", "note", doubt, "Name each column's role.") for doubt in doubts]

    untimed = roles.keys() - {"time", "collected", "bold"}
    try:
        stories = StoryReader.of(archive, roles, untimed).read(archive)
    except MastheadError as error:
        findings.append(Finding.of_message("role", "stop", error, "Name the text with --text."))
        others = archive.frame.with_columns(**{role: archive.frame[roles[role]] for role in untimed})
        stories = others.with_columns(pl.lit(None, pl.String).alias(ALL_TEXT)).select(*untimed, ALL_TEXT)

    for role in [role for role in ("time", "collected") if role in roles]:
        try:
            stories = stories.with_columns(_times(archive, role, roles[role], options.get("date_format")))
        except MastheadError as error:
            remedy = "Give --date-format, or leave the column out with --ignore."
            findings.append(Finding.of_message("time", "stop", error, remedy, roles[role]))
    if "time" not in roles:
        findings += _unread_times(archive, {*roles.values(), *targets, *ignored})
    return Subject(archive, roles, stories, work), findings


def _times(archive: Archive, role: str, column: str, date_format: str | None) -> list[pl.Series]:
    # The rows with unreadable dates are listed by a check of their own.
    with notes.held_warnings():
        times = StoryReader({role: column}, {}, date_format=date_format).times(archive, role)
    return [times.instant.alias(role), *[times.local.alias(LOCAL_TIME)] * (role == "time")]


def _unread_times(archive: Archive, taken: set[str]) -> list[Finding]:
    return [
        Finding(
            "time",
            "note",
            f"Column {quoted(column.name)} is named like a time, but does not read as dates.",
            "If it is the time, give --time and --date-format: the test is then of the latest rows.",
            column.name,
        )
        for column in archive.frame
        if column.name not in taken and name_rank(column.name, "time") and column.null_count() < len(column)
    ]
