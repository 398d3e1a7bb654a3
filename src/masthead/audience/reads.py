"""Who read what: tables of users and ids, matched to an archive's articles."""

from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from masthead import notes
from masthead.archive.parts import Parts
from masthead.archive.role_names import name_rank
from masthead.archive.roles import describe_roles, guess_roles
from masthead.archive.spill import Held, Spill
from masthead.archive.table import Archive
from masthead.errors import MastheadError
from masthead.features.stories import StoryReader
from masthead.tasks.options import Options
from masthead.tasks.topic import Topic

_MOST_HALVINGS = 500


def names(column: pl.Series) -> pl.Series:
    """Users or ids as typed, less outer spaces. Null where blank."""
    return Topic.read_target(column)


def keys(column: pl.Series) -> pl.Series:
    """As `names`, in a form that is the same whether the file held numbers or text."""
    return _as_keys(names(column))


def _as_keys(named: pl.Series) -> pl.Series:
    if named.dtype.is_float():  # each whole number as it would be among whole numbers alone
        whole = named.cast(pl.Int64, strict=False)
        return whole.cast(pl.String).zip_with((whole == named).fill_null(False), named.cast(pl.String))
    # pandas saves 7 as 7.0 when a column has a gap.
    return named.cast(pl.String).str.replace(r"^([0-9]+)\.0$", "${1}")


def needed(roles: dict[str, str], role: str, archive: Archive) -> pl.Series:
    if role not in roles:
        raise MastheadError(
            f"No column of {archive.name} looks like the {role}. Name it with --{role}. "
            f"The columns are: {', '.join(map(repr, archive.frame.columns))}."
        )
    return archive.frame[roles[role]]


@dataclass(frozen=True)
class LogReader:
    """Reads who did something, and when, alike from every part of a table."""

    settled: StoryReader
    """Of the roles `user`, and any `time` and `id`, with what was settled about the dates."""
    places: Held[pl.DataFrame] | None = None
    """Each article's `key`, and its first place: `story`."""

    @classmethod
    def of(cls, log: Parts | Archive, roles: dict[str, str], options: Options) -> Self:
        archive, rows = (log.sample, log.rows) if isinstance(log, Parts) else (log, len(log.frame))
        needed(roles, "user", archive)
        notes.tell(f"Read {notes.counted(rows, 'row')} of {archive.name}. Using {describe_roles(roles)}.")
        reader = StoryReader(roles, {}, date_format=options.get("date_format"))
        return cls(reader.for_parts(log) if isinstance(log, Parts) else reader)

    @classmethod
    def of_reads(cls, log: Parts | Archive, ids: pl.Series, options: Options, spill: Spill) -> Self:
        """Columns named by flags, or like that of the articles' `ids`, are used if the table has them."""
        archive = log.sample if isinstance(log, Parts) else log
        wanted = {"user": options.get("user"), "id": ids.name, "time": options.get("time")}
        own = {name.casefold(): name for name in archive.frame.columns}
        given = {
            role: own[name.casefold()] for role, name in wanted.items() if name and name.casefold() in own
        }
        others = [each for each in archive.frame.columns if _names_article(each)]
        if ids.name.casefold() == "id" and len(others) == 1:
            given["id"] = others[0]  # Beside `article_id`, a log's `id` numbers its own rows.
        roles: dict[str, str] = {
            role: name for role, name in guess_roles(archive, given).items() if role in wanted
        }
        for role in ("user", "id"):
            needed(roles, role, archive)
        places = pl.DataFrame({"key": keys(ids)}).with_row_index("story").unique("key", keep="first")
        return replace(cls.of(log, roles, options), places=spill.hold(places))

    def read(self, part: Archive) -> pl.DataFrame:
        """`user`, and `time` on the publisher's own clock. For reads also `id`, and `story` or null."""
        roles = self.settled.roles
        rows = pl.DataFrame({"user": names(part.frame[roles["user"]])}).with_columns(time=self._times(part))
        if self.places is None:
            return rows
        ids = names(part.frame[roles["id"]])
        rows = rows.with_columns(id=ids, key=_as_keys(ids))
        rows = rows.join(self.places.load(), on="key", how="left", maintain_order="left").drop("key")
        owned = rows.drop_nulls(["user", "id"])
        if len(unknown := owned["id"].filter(owned["story"].is_null())):
            name, example = part.name, str(unknown[0])
            notes.tally(
                "unknown ids",
                len(unknown),
                lambda rows: (
                    f"No article has the id of {notes.counted(rows, 'row')} of {name}, such as {example!r}."
                ),
                is_warning=True,
            )
        return rows

    def _times(self, part: Archive) -> pl.Series | pl.Expr:
        if "time" not in self.settled.roles:
            return pl.lit(None, pl.Datetime)
        return self.settled.times(part).local


def read_pairs(archive: Archive, ids: pl.Series, options: Options) -> pl.DataFrame:
    """`user, id, time`, and `story`: the id's first place among `ids`, or null. Rows with no user go."""
    if archive.frame.is_empty():
        schema = {"user": pl.String(), "id": pl.String(), "time": pl.Datetime(), "story": pl.UInt32()}
        return pl.DataFrame(schema=schema)
    pairs = with_user(LogReader.of_reads(archive, ids, options, Spill()).read(archive), archive)
    if len(named := pairs["id"].drop_nulls()) and not pairs["story"].count():
        raise MastheadError(
            f"No id of {archive.name}, such as {str(named[0])!r}, is in the articles' {ids.name!r}. See --id."
        )
    return pairs


def check_named_columns(articles: Archive, history: Archive, options: Options) -> None:
    """--user and --time may each be meant for either table, but not for neither."""
    theirs = {name.casefold() for name in articles.frame.columns}
    for name in (options.get("user"), options.get("time")):
        if name is not None and name.casefold() not in theirs:
            history.column(name)


def with_user(rows: pl.DataFrame, archive: Archive) -> pl.DataFrame:
    if nameless := rows["user"].null_count():
        name = archive.name
        notes.tally(
            "no user",
            nameless,
            lambda count: f"Left out {notes.counted(count, 'row')} of {name} with no user.",
            is_warning=True,
        )
    return rows.drop_nulls("user")


def faded(half_life: float, *owner: str) -> pl.Expr:
    """A row's weight, by how long before its owner's latest it was. One with no time counts as the oldest."""
    time = pl.col("time").fill_null(pl.col("time").min().over(owner))
    days = (time.max().over(owner) - time).dt.total_seconds() / 86_400
    # Never quite 0: the latest rows may yet be left out, and the rest must then count.
    return (0.5 ** (days / half_life).clip(upper_bound=_MOST_HALVINGS)).fill_null(1.0)


def check_half_life(days: float | None) -> None:
    if days is not None and not days > 0:
        raise MastheadError(f"--half-life is a number of days above 0, not {days:g}.")


def _names_article(column: str) -> bool:
    return name_rank(column, "id") is not None and column.strip().casefold() != "id"
