"""`recommend`: what each reader should read next."""

from collections.abc import Iterable
from typing import Any, Unpack, cast

import polars as pl

from masthead import notes
from masthead.archive.reading import Source, read_archive
from masthead.archive.roles import TEXT_ROLES
from masthead.archive.table import Archive
from masthead.audience.reads import check_half_life, check_named_columns, keys, needed, read_pairs
from masthead.audience.recommending import Recommender
from masthead.errors import MastheadError
from masthead.jobs.reading import story_reader
from masthead.jobs.writing import FilePath, TableOutput
from masthead.tasks.options import Options, listed, open_archive, work_of

MOST_TOP = 1000


def recommend(
    articles: Source,
    history: Source,
    *,
    candidates: Source | None = None,
    top: int | None = None,
    feature: str | Iterable[str] | None = None,
    half_life: float = 90,
    output: FilePath | None = None,
    **options: Unpack[Options],
) -> Any:
    """`user, id, score, rank, because`: the `top` 10 articles that each user of `history` has not read.

    `history` has `user, id[, time]`; a read counts half after `half_life` days. `candidates` (`user, id`)
    are ranked instead, all of them unless `top` is given. `feature` names columns of the articles that
    count as the section does.
    """
    work = work_of(options)
    check_half_life(half_life)
    if top is not None and not 1 <= top <= MOST_TOP:
        raise MastheadError(f"--top must lie between 1 and {MOST_TOP:,}, not {top}.")
    source, log = open_archive(articles, options), read_archive(history)
    offers = None if candidates is None else read_archive(candidates)
    destination = TableOutput(output, [*source.paths, *log.paths, *(offers.paths if offers else ())])
    check_named_columns(source, log, options)
    ids, stories, facets = _articles(source, listed(feature), options)
    reads = read_pairs(log, ids, options)
    asked = reads if offers is None else read_pairs(offers, ids, options).drop_nulls("id")
    if asked.is_empty():
        raise MastheadError(f"There are no users in {(offers or log).name}.")

    users = asked["user"].unique().sort()
    users = users.filter(keys(users).is_first_distinct())
    reads, asked = (each.with_columns(keys(each["user"])) for each in (reads, asked))
    everyone = pl.concat([keys(users), reads["user"].unique().sort()]).unique(maintain_order=True)
    reader = pl.col("user").replace_strict(everyone, range(len(everyone))).alias("reader")
    known = reads.drop_nulls("story").select(reader.cast(pl.Int64), "story", "time")
    if new := len(users) - known.filter(pl.col("reader") < len(users))["reader"].n_unique():
        notes.tell(
            f"Ranking by what is recent and widely read for {notes.counted(new, 'user')} with no history."
        )
    recommender = Recommender.of(stories, facets, known, len(everyone), half_life, work)
    if offers is None:
        found = recommender.best(min(top or 10, len(ids)))
        found = found.with_columns(id=ids[found["story"]])
    else:
        pairs = asked.select(reader, "id", "story").unique()
        unknown = pairs.filter(pl.col("story").is_null()).with_columns(
            because=pl.lit("not among the articles")
        )
        # By id, so that the order of the candidates cannot break a tie.
        found = pl.concat([recommender.scored(pairs.drop_nulls("story")), unknown], how="diagonal").sort("id")
    table = _ranked(found, users, top)
    destination.write(table)
    return source.like_input(table)


def _articles(
    source: Archive, features: list[str], options: Options
) -> tuple[pl.Series, pl.DataFrame, pl.DataFrame]:
    """Their ids, stories and facets: each id once, and the earliest first."""
    theirs = {name.casefold() for name in source.frame.columns}
    # These flags may be meant for the history alone.
    absent = {role: None for role in ("user", "time") if str(options.get(role)).casefold() not in theirs}
    reader = story_reader(source, cast(Options, options | absent), [*TEXT_ROLES, "time", "section", "id"])
    ids = needed(reader.roles, "id", source)
    stories = reader.read(source, options.get("date_format")).with_columns(id=keys(ids)).with_row_index("row")
    usable = stories.drop_nulls("id").unique("id", keep="first")
    if usable.is_empty():
        raise MastheadError(f"Column {ids.name!r} of {source.name} is empty. Name the ids with --id.")
    if left := len(stories) - len(usable):
        notes.warn(f"Left out {notes.counted(left, 'article')} with no id, or with that of an earlier row.")
    usable = usable.sort([name for name in ("time", "id") if name in usable], nulls_last=True)
    columns = dict.fromkeys([*listed(reader.roles.get("section")), *map(source.column, features)])
    facets = pl.DataFrame([source.frame[name][usable["row"]] for name in columns])
    return ids[usable["row"]], usable, facets


def _ranked(found: pl.DataFrame, users: pl.Series, top: int | None) -> pl.DataFrame:
    ordered = found.sort("reader", "score", descending=[False, True], nulls_last=True, maintain_order=True)
    rank = pl.int_range(1, pl.len() + 1).over("reader").alias("rank")
    table = ordered.select(users[ordered["reader"]], "id", "score", rank, "because")
    return table if top is None else table.filter(pl.col("rank") <= top)
