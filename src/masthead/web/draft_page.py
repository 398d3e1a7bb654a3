"""The Draft page, and the part of it that is drawn again as the story is typed."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from masthead.jobs.desk.draft import Draft, fact_columns, marked, opinion_of
from masthead.web.rendering import TheDesk, page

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
    own = [served for served in models if not desk.models.is_sample(served)]
    # The sample's models know nothing of real stories, so they step back once there are others.
    chosen = [desk.models.get(model)] if model else own or models
    archives = [upload for upload in desk.archives.newest_first() if upload.has_text]
    on_sample = bool(chosen) and all(map(desk.models.is_sample, chosen))
    return page(
        "draft.html",
        "Draft",
        models=models,
        chosen=[served.name for served in chosen],
        on_sample=on_sample,
        facts=list(dict.fromkeys(name for served in models for name in fact_columns(served.model.reader))),
        timed=any("time" in served.model.reader.roles for served in models),
        archives=archives,
        archive=next((upload.id for upload in archives if upload.sample == on_sample), None),
    )


@router.post("/draft")
def answers(desk: TheDesk, typed: Typed) -> HTMLResponse:
    models, versions = list(map(desk.models.get, typed.models)), []
    time = typed.time and typed.time.replace(tzinfo=None)
    for headline in [typed.headline, *[typed.other] * bool(typed.other.strip())]:
        if f"{headline}{typed.body}".strip():
            opinions = [opinion_of(each, Draft(headline, typed.body, typed.facts, time)) for each in models]
            versions.append({"headline": marked(headline, opinions), "opinions": opinions})
            if len(versions) == 1:
                versions[0]["body"] = marked(typed.body, opinions)
    searched = typed.archive if versions else None
    similar = desk.neighbours.of(f"{typed.headline}\n{typed.body}", searched) if searched else None
    return page("answers.html", versions=versions, similar=similar)
