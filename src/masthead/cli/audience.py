"""The commands about readers."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import masthead
from masthead.cli.flags import Json, ModelPath, Prefix, Report, TableFile
from masthead.cli.showing import show_table, showing_parts

Posts = Annotated[str, Argument(metavar="POSTS", help="A table of posts, a folder or glob of them, or -.")]


def hashtags(
    posts: Posts,
    output: TableFile = None,
    map: Annotated[
        str | None,
        Option(metavar="FILE", help="Label the posts by this table: hashtag, label[, label_fine]."),
    ] = None,
    suggest: Annotated[
        Path | None, Option(metavar="MODEL", help="Draft a map with this topic model.")
    ] = None,
    prefix: Prefix = "",
    as_json: Json = False,
    **streaming: Any,
) -> None:
    """List the hashtags of posts, or label the posts by them."""
    with showing_parts(output, as_json) as show:
        masthead.hashtags(
            posts, map=map, suggest=suggest, prefix=prefix, output=output, on_part=show, **streaming
        )


def portraits(
    model: ModelPath,
    posts: Posts,
    output: TableFile = None,
    history: Annotated[
        str | None,
        Option(metavar="FILE", help="Who read what: user, id[, time]. POSTS are then the articles."),
    ] = None,
    half_life: Annotated[
        float | None, Option(metavar="DAYS", help="A post this much older counts half.")
    ] = None,
    by: Annotated[str | None, Option(metavar="month", help="A portrait for each month.")] = None,
    min_confidence: Annotated[
        float | None, Option(metavar="P", help="Leave out posts that the model is less sure of.")
    ] = None,
    report: Report = None,
    as_json: Json = False,
    **streaming: Any,
) -> None:
    """Work out each user's interests from what they post or read."""
    with showing_parts(output, as_json) as show:
        masthead.portraits(
            model,
            posts,
            history=history,
            half_life=half_life,
            by=by,
            min_confidence=min_confidence,
            output=output,
            report=report,
            on_part=show,
            **streaming,
        )


def recommend(
    articles: Annotated[str, Argument(metavar="ARTICLES", help="A table of articles with ids.")],
    history: Annotated[str, Option(metavar="FILE", help="Who read what: user, id[, time].")],
    output: TableFile = None,
    candidates: Annotated[str | None, Option(metavar="FILE", help="Rank just these: user, id.")] = None,
    top: Annotated[
        int | None, Option(metavar="N", help="Articles for each user; by default 10, or all candidates.")
    ] = None,
    feature: Annotated[
        list[str] | None, Option(metavar="COL", help="Also match on this column. May be repeated.")
    ] = None,
    half_life: Annotated[float, Option(metavar="DAYS", help="A read this much older counts half.")] = 90,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Rank articles for each reader, from what they have read."""
    table = masthead.recommend(
        articles,
        history,
        candidates=candidates,
        top=top,
        feature=feature,
        half_life=half_life,
        output=output,
        **options,
    )
    show_table(table, written_to=output, as_json=as_json)
