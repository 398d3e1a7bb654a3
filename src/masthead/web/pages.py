"""The pages that work on archives. They only show: whatever changes something goes through the API."""

from collections.abc import Callable
from datetime import date
from typing import Annotated, Any, Literal

import polars as pl
from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from masthead.archive.flat import flat
from masthead.archive.roles import ROLES
from masthead.errors import MastheadError
from masthead.jobs.desk.archives import Upload
from masthead.jobs.desk.home import Desk
from masthead.jobs.desk.models import Served
from masthead.jobs.desk.queue import queue_of
from masthead.web.rendering import TheDesk, page

router = APIRouter()

_ROWS_SHOWN = 12
_PREDICTED_SHOWN = ("predicted", "predicted_fine", "confidence", "expected", "low", "high", "because", "note")


@router.get("/archives")
def archives(desk: TheDesk) -> HTMLResponse:
    return page("archives.html", "Archive", desk=desk, models=desk.models.all())


@router.get("/archives/{id}")
def archive(
    desk: TheDesk, id: str, step: Literal["roles", "check", "train", "predict"] = "roles"
) -> HTMLResponse:
    upload = desk.archives.get(id)
    runs = {job: desk.runs.latest(job, id) for job in ("check", "train", "predict")}
    return page(
        "archive.html", "Archive", upload=upload, step=step, roles=ROLES, runs=runs, models=desk.models.all()
    )


@router.get("/queue")
def queue(
    desk: TheDesk,
    model: str | None = None,
    archive: str | None = None,
    day: date | None = None,
    days: Annotated[int | None, Query(ge=1, le=366)] = None,
    date_format: str | None = None,
) -> HTMLResponse:
    models, choice = _models_of(desk, "count"), _choice(desk, archive, _is_stories)
    served, found, trouble = desk.models.get(model) if model else next(iter(models), None), None, None
    if served and (upload := choice["upload"]):
        try:
            found = queue_of(served, upload, desk.archives.open(upload.id), day, days, date_format or None)
        except MastheadError as error:
            trouble = str(error)
    values = {"models": models, "served": served, "queue": found, "trouble": trouble, **choice}
    return page("queue.html", "Queue", date_format=date_format or "", **values)


@router.get("/copies")
def copies(desk: TheDesk, archive: str | None = None) -> HTMLResponse:
    return page("copies.html", "Copies", **_choice(desk, archive, _is_stories, "dedup"))


@router.get("/words")
def words(desk: TheDesk, archive: str | None = None) -> HTMLResponse:
    return page("words.html", "Words", **_choice(desk, archive, _is_stories, "words"))


@router.get("/audience")
def portraits(desk: TheDesk, archive: str | None = None) -> HTMLResponse:
    choice = _choice(desk, archive, lambda upload: "user" in upload.roles, "portraits")
    return page("audience.html", "Audience", step="portraits", models=_models_of(desk, "topic"), **choice)


@router.get("/audience/recommendations")
def recommendations(desk: TheDesk, archive: str | None = None) -> HTMLResponse:
    choice = _choice(desk, archive, lambda upload: _is_stories(upload) and "id" in upload.roles, "recommend")
    histories = [each for each in desk.archives.newest_first() if {"user", "id"} <= each.roles.keys()]
    return page("audience.html", "Audience", step="recommend", histories=histories, **choice)


@router.get("/runs/{id}")
def run_panel(desk: TheDesk, id: str, reader: str | None = None) -> HTMLResponse:
    """The part of a page that shows a run: its progress, and then its result."""
    run = desk.runs.get(id)
    upload = desk.archives.get(run.archive)
    values: dict[str, Any] = {}
    if run.rows:
        table = desk.runs.table(id)
        if run.job == "words":
            values = {"words": table.to_dicts(), "dictionary": set(desk.dictionary.words())}
        elif run.job == "recommend":
            values = _recommended(desk, upload, table, reader)
        elif run.job == "predict":
            values = {"preview": flat(_gist(table.head(_ROWS_SHOWN), upload, run.asked["prefix"]))}
    return page("run.html", run=run, upload=upload, **values)


@router.get("/docs")
def docs(request: Request) -> HTMLResponse:
    served = next(iter(request.app.state.desk.models.all()), None)
    return page("docs.html", paths=request.app.openapi()["paths"], served=served, base=request.base_url)


def _is_stories(upload: Upload) -> bool:
    return "user" not in upload.roles or not upload.sample


def _choice(desk: Desk, id: str | None, suits: Callable[[Upload], bool], job: str = "") -> dict[str, Any]:
    """The archives to choose among, the one chosen or else the newest that `suits`, and its latest run."""
    uploads = [upload for upload in desk.archives.newest_first() if upload.has_text]
    upload = desk.archives.get(id) if id else next(filter(suits, uploads), None)
    return {"uploads": uploads, "upload": upload, "run": upload and desk.runs.latest(job, upload.id)}


def _models_of(desk: Desk, task: str) -> list[Served]:
    return [served for served in desk.models.all() if served.model.task.name == task]


def _gist(table: pl.DataFrame, upload: Upload, prefix: str) -> pl.DataFrame:
    """Of a table of predictions, each story and its answer."""
    added = {column.name for column in table[:, len(upload.examples) :] if column.count()}
    answers = [prefix + name for name in _PREDICTED_SHOWN if prefix + name in added]
    return table.select(*filter(None, [upload.title]), *answers)


def _recommended(desk: Desk, upload: Upload, table: pl.DataFrame, reader: str | None) -> dict[str, Any]:
    """One reader's recommendations, each with its story's title."""
    table = table.cast({"user": pl.String, "id": pl.String})
    reader = reader or table["user"][0]
    picks, titles = table.filter(pl.col("user") == reader), {}
    if (text := upload.title) and "id" in upload.roles:
        frame = desk.archives.open(upload.id).frame
        stories = flat(pl.DataFrame({"id": frame[upload.roles["id"]], "title": frame[text]})).cast(pl.String)
        titles = dict(stories.filter(pl.col("id").is_in(picks["id"].implode())).iter_rows())
    readers = table["user"].unique().sort()
    return {
        "readers": readers.head(1000).to_list(),
        "reader": reader,
        "picks": picks.to_dicts(),
        "titles": titles,
    }
