"""The Draft page, and the part of it that is drawn again as the story is typed."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from masthead.jobs.desk.draft import Draft, fact_columns, marked, opinion_of
from masthead.web.rendering import TheDesk, html, page

router = APIRouter()

_TASK_ORDER = ("topic", "count", "lean")
Headline = Annotated[str, Field(max_length=2000)]


class Typed(BaseModel):
    headline: Headline = ""
    other: Headline = ""
    body: Annotated[str, Field(max_length=200_000)] = ""
    models: list[str] = Field([], max_length=50)
    facts: dict[str, Headline] = {}
    time: datetime | None = None
    archive: str | None = None


@router.get("/")
def draft(desk: TheDesk, model: str | None = None) -> HTMLResponse:
    models = sorted(desk.models.all(), key=lambda served: _TASK_ORDER.index(served.model.task.name))
    own = [served for served in models if not served.sample]
    # The sample's models know nothing of real stories, so they step back once there are others.
    chosen = [desk.models.get(model)] if model else own or models
    archives = [upload for upload in desk.archives.newest_first() if upload.has_text]
    on_sample = bool(chosen) and all(served.sample for served in chosen)
    readers = [served.model.reader for served in (*chosen, *own)]
    return page(
        "draft.html",
        "Draft",
        models=models,
        chosen=[served.name for served in chosen],
        on_sample=on_sample,
        facts=list(dict.fromkeys(name for reader in readers for name in fact_columns(reader))),
        timed=any("time" in reader.roles for reader in readers),
        archives=archives,
        archive=next((upload.id for upload in archives if upload.sample == on_sample), None),
    )


@router.post("/draft")
def answers(desk: TheDesk, typed: Typed) -> dict[str, Any]:
    """Two parts of the page as HTML, and each field's text in pieces, to mark in place."""
    models, time = list(map(desk.models.get, typed.models)), typed.time and typed.time.replace(tzinfo=None)
    headlines = {"headline": typed.headline} | ({"other": typed.other} if typed.other.strip() else {})
    versions = {
        field: [opinion_of(each, Draft(headline, typed.body, typed.facts, time)) for each in models]
        for field, headline in headlines.items()
        if f"{headline}{typed.body}".strip()
    }
    marks = {field: marked(headlines[field], opinions) for field, opinions in versions.items()}
    marks["body"] = marked(typed.body, next(iter(versions.values()), []))
    story = f"{typed.headline or typed.other}\n{typed.body}"
    similar = desk.neighbours.of(story, typed.archive) if versions and typed.archive else None
    return {
        "answers": html("answers.html", versions=list(versions.values())),
        "similar": html("similar.html", similar=similar),
        "marks": marks,
    }
