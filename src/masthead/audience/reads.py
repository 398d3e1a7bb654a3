"""Who read what: tables of users and ids, matched to an archive's articles."""

import polars as pl

from masthead import notes
from masthead.archive.clocks import clock_beside
from masthead.archive.dates import parse_times
from masthead.archive.role_names import name_rank
from masthead.archive.roles import describe_roles, guess_roles
from masthead.archive.table import Archive
from masthead.errors import MastheadError
from masthead.tasks.options import Options
from masthead.tasks.topic import Topic

_MOST_HALVINGS = 500


def names(column: pl.Series) -> pl.Series:
    """Users or ids as typed, less outer spaces. Null where blank."""
    return Topic.read_target(column)


def keys(column: pl.Series) -> pl.Series:
    """As `names`, in a form that is the same whether the file held numbers or text."""
    return names(column).cast(pl.String)


def needed(roles: dict[str, str], role: str, archive: Archive) -> pl.Series:
    if role not in roles:
        raise MastheadError(
            f"No column of {archive.name} looks like the {role}. Name it with --{role}. "
            f"The columns are: {', '.join(map(repr, archive.frame.columns))}."
        )
    return archive.frame[roles[role]]


def with_times(rows: pl.DataFrame, archive: Archive, roles: dict[str, str], options: Options) -> pl.DataFrame:
    """Adds the archive's `time`, on the publisher's own clock, or nulls if it has none."""
    if "time" not in roles:
        return rows.with_columns(time=pl.lit(None, pl.Datetime))
    column, clock = archive.frame[roles["time"]], clock_beside(archive.frame, "time")
    return rows.with_columns(
        time=parse_times(column, date_format=options.get("date_format"), clock=clock).local
    )


def read_pairs(archive: Archive, ids: pl.Series, options: Options) -> pl.DataFrame:
    """`user, id, time`, and `story`: the id's first place among `ids`, or null. Rows with no user go.

    Columns named by flags, or like that of `ids`, are used if this table has them.
    """
    if archive.frame.is_empty():
        schema = {"user": pl.String(), "id": pl.String(), "time": pl.Datetime(), "story": pl.UInt32()}
        return pl.DataFrame(schema=schema)
    wanted = {"user": options.get("user"), "id": ids.name, "time": options.get("time")}
    own = {name.casefold(): name for name in archive.frame.columns}
    given = {role: own[name.casefold()] for role, name in wanted.items() if name and name.casefold() in own}
    if (
        ids.name.casefold() == "id"
        and len(others := [each for each in archive.frame.columns if _names_article(each)]) == 1
    ):
        given["id"] = others[0]  # Beside `article_id`, a log's `id` numbers its own rows.
    roles = {role: name for role, name in guess_roles(archive, given).items() if role in wanted}
    pairs = pl.DataFrame({role: names(needed(roles, role, archive)) for role in ("user", "id")})
    notes.tell(f"Read {notes.counted(len(pairs), 'row')} of {archive.name}. Using {describe_roles(roles)}.")
    places = pl.DataFrame({"key": keys(ids)}).with_row_index("story").unique("key", keep="first")
    pairs = with_times(pairs, archive, roles, options).with_columns(key=pl.col("id").cast(pl.String))
    pairs = with_user(pairs.join(places, on="key", how="left", maintain_order="left").drop("key"), archive)
    if len(unknown := pairs.filter(pl.col("story").is_null())["id"].drop_nulls()):
        example = f"such as {str(unknown[0])!r}"
        if not pairs["story"].count():
            raise MastheadError(
                f"No id of {archive.name}, {example}, is in the articles' {ids.name!r}. See --id."
            )
        notes.warn(
            f"No article has the id of {notes.counted(len(unknown), 'row')} of {archive.name}, {example}."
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
        notes.warn(f"Left out {notes.counted(nameless, 'row')} of {archive.name} with no user.")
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
