"""`portraits`: what each user cares about."""

from typing import Any, Unpack

import polars as pl

from masthead import notes
from masthead.archive.reading import Source, read_archive
from masthead.archive.roles import describe_roles, guess_roles
from masthead.archive.table import Archive
from masthead.audience.interests import Interests
from masthead.audience.portraits import Portraits
from masthead.audience.reads import (
    check_half_life,
    check_named_columns,
    names,
    needed,
    read_pairs,
    with_times,
    with_user,
)
from masthead.errors import MastheadError, unknown_name
from masthead.features.stories import ALL_TEXT
from masthead.jobs.writing import FilePath, TableOutput
from masthead.tasks.model import ModelSource, open_model
from masthead.tasks.options import Options, given_roles, listed, open_archive, work_of
from masthead.tasks.task import Asking


def portraits(
    model: ModelSource,
    posts: Source,
    *,
    history: Source | None = None,
    half_life: float | None = None,
    by: str | None = None,
    min_confidence: float | None = None,
    output: FilePath | None = None,
    report: FilePath | None = None,
    **options: Unpack[Options],
) -> Any:
    """`user, interest, subinterest, share, posts`: a row for each user and each of the model's finest labels.

    A user's shares sum to 1, and `posts` counts those for which this interest is the likeliest. With
    `history` (`user, id[, time]`), `posts` are articles, and each user's are those that they read.
    `half_life` is the days after which a post counts half. `by="month"` adds `period`, and gives a portrait
    of each month. Posts under `min_confidence` are left out.
    """
    work, least = work_of(options), Asking(min_confidence=min_confidence).min_confidence or 0.0
    check_half_life(half_life)
    if by is not None and by.strip().lower() != "month":
        raise unknown_name("--by", by, ["month"])
    interests, source = Interests.of(open_model(model)), open_archive(posts, options)
    reads = None if history is None else read_archive(history)
    destination = TableOutput(output, [*source.paths, *(reads.paths if reads else ()), model], report)
    if source.frame.is_empty():
        raise MastheadError(f"There are no rows in {source.name}.")
    stories = (interests.read_posts if reads is None else interests.model.stories)(source, options)
    owned = _posted(source, options) if reads is None else _read(source, reads, options)
    if by is not None or half_life is not None:
        owned = _dated(owned, reads or source, leave_out=by is not None)
    if owned.is_empty():
        raise MastheadError(f"No row of {(reads or source).name} gives a user something to portray.")

    drawn = Portraits.of(
        interests, stories, owned, work, half_life=half_life, monthly=bool(by), min_confidence=least
    )
    noun = "post" if reads is None else "read"
    notes.tell(
        f"Drew {notes.counted(len(drawn.users), 'user')} from {notes.counted(len(drawn.posts), noun)}."
    )
    destination.write(drawn.table)
    if report is not None:
        from masthead.reports.audience import write_report

        write_report(report, drawn, stories[ALL_TEXT], (reads or source).name, noun)
        notes.tell(f"Wrote the report to {report}.")
    return source.like_input(drawn.table)


def _posted(source: Archive, options: Options) -> pl.DataFrame:
    found = guess_roles(source, given_roles(options), ignore=listed(options.get("ignore")))
    roles: dict[str, str] = {role: found[role] for role in ("user", "time") if role in found}
    posts = pl.DataFrame({"user": names(needed(roles, "user", source))}).with_row_index("story")
    notes.tell(f"Read {notes.counted(len(posts), 'row')}. Using {describe_roles(roles)}.")
    return with_user(with_times(posts, source, roles, options), source)


def _read(articles: Archive, reads: Archive, options: Options) -> pl.DataFrame:
    check_named_columns(articles, reads, options)
    given = {role: name for role, name in given_roles(options).items() if role not in ("user", "time")}
    ids = needed(guess_roles(articles, given, ignore=listed(options.get("ignore"))), "id", articles)
    return read_pairs(reads, ids, options).drop("id").drop_nulls("story")


def _dated(posts: pl.DataFrame, source: Archive, leave_out: bool) -> pl.DataFrame:
    if not posts["time"].count():
        raise MastheadError(
            f"--by and --half-life need times, and {source.name} has none. Name them with --time."
        )
    if undated := posts["time"].null_count():
        fate = "left out" if leave_out else "counted as their user's oldest"
        notes.warn(f"Rows with no time are {fate}: {undated:,} of them.")
    return posts.drop_nulls("time") if leave_out else posts
