"""`portraits`: what each user cares about."""

from contextlib import ExitStack
from functools import partial
from typing import Any, Unpack

import polars as pl

from masthead import notes
from masthead.archive.executor import Work
from masthead.archive.formats.file import Options as FileOptions
from masthead.archive.memory import require_memory
from masthead.archive.parts import Parts, read_parts
from masthead.archive.reading import Source
from masthead.archive.roles import guess_roles
from masthead.archive.table import Archive
from masthead.audience.interests import Interests
from masthead.audience.lots import Lot, deal_by_user
from masthead.audience.portraits import ROOM_A_ROW, Portraits
from masthead.audience.reads import LogReader, check_half_life, check_named_columns, keys, needed
from masthead.audience.stories import Posted, Read, Stories, read_posts, read_reads
from masthead.audience.summing import Summing
from masthead.errors import require_rows, unknown_name
from masthead.jobs.writing import FilePath, OnPart, TableOutput
from masthead.tasks.model import ModelSource, open_model
from masthead.tasks.options import Options, StreamOptions, given_roles, listed, open_parts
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
    on_part: OnPart | None = None,
    **options: Unpack[StreamOptions],
) -> Any:
    """`user, interest, subinterest, share, posts`: a row for each user and each of the model's finest labels.

    A user's shares sum to 1, and `posts` counts those for which this interest is the likeliest. With
    `history` (`user, id[, time]`), `posts` are articles, and each user's are those that they read.
    `half_life` is the days after which a post counts half. `by="month"` adds `period`, and gives a portrait
    of each month. Posts under `min_confidence` are left out.
    `on_part` is given the table a part at a time, and nothing is kept or returned.
    """
    least = Asking(min_confidence=min_confidence).min_confidence or 0.0
    check_half_life(half_life)
    if by is not None and by.strip().lower() != "month":
        raise unknown_name("--by", by, ["month"])
    interests, monthly = Interests.of(open_model(model)), by is not None
    with open_parts(posts, options) as source, ExitStack() as stack:
        log, work = source, source.work
        if history is not None:
            plain = FileOptions()  # --sheet and the like are the articles'
            log = stack.enter_context(read_parts(history, plain, work, options.get("scratch")))
        destination = TableOutput(output, [*source.paths, *log.paths, model], report, on_part)
        for parts in (source, log):
            require_rows(parts.rows, parts.name)
        times = {"weighs_times": monthly or half_life is not None, "needs_times": monthly}
        if history is None:
            stories, lots = _posted(interests, source, options, **times)
        else:
            stories, lots = _read(interests, source, log, options, **times)

        summing = Summing(
            stories, interests.parents, half_life, monthly, least, report is not None, log.spill
        )
        drawn, noun = (
            Portraits.of(interests, summing.of_lots(lots, work)),
            "post" if log is source else "read",
        )
        notes.tell(f"Drew {notes.counted(drawn.users, 'user')} from {notes.counted(drawn.posts, noun)}.")
        if on_part is None:
            subject = f"Without on_part, this table of {drawn.rows:,} rows"
            require_memory(ROOM_A_ROW * drawn.rows, work.memory, subject)
        table = destination.write(drawn.table(monthly, work))
        if report is not None:
            from masthead.reports.audience import write_report

            write_report(report, drawn, log.name, noun, work)
            notes.tell(f"Wrote the report to {report}.")
        return None if table is None else source.sample.like_input(table)


def _posted(interests: Interests, posts: Parts, options: Options, **times: bool) -> tuple[Stories, list[Lot]]:
    reader = interests.reader(posts, options)
    found = guess_roles(posts.sample, given_roles(options), ignore=listed(options.get("ignore")))
    roles: dict[str, str] = {role: found[role] for role in ("user", "time") if role in found}
    log = LogReader.of(posts, roles, options)
    columns = list(dict.fromkeys(reader.columns(posts.sample) + log.settled.columns(posts.sample)))
    lots = deal_by_user(posts, roles["user"], partial(read_posts, reader, log), columns, **times)
    return Posted(interests, reader), lots


def _read(
    interests: Interests, articles: Parts, reads: Parts, options: Options, **times: bool
) -> tuple[Stories, list[Lot]]:
    reader = interests.reader(articles, options, of_posts=False)
    check_named_columns(articles.sample, reads.sample, options)
    given = {role: name for role, name in given_roles(options).items() if role not in ("user", "time")}
    roles = guess_roles(articles.sample, given, ignore=listed(options.get("ignore")))
    ids = pl.concat(articles.map(_keys, "Reading ids", [needed(roles, "id", articles.sample).name]))
    log = LogReader.of_reads(reads, ids, options, reads.spill)
    read, columns = partial(read_reads, log, len(interests.names)), log.settled.columns(reads.sample)
    lots = deal_by_user(reads, log.settled.roles["user"], read, columns, **times)
    return Read.of(interests, reader, articles, lots), lots


def _keys(part: Archive, _: Work) -> pl.Series:
    return keys(part.frame.to_series())
