"""The rest of the API: models, archives, runs and the dictionary. The desk's own pages call it too."""

from pathlib import PurePath
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.responses import FileResponse
from pydantic import BaseModel, ConfigDict, Field
from starlette.concurrency import run_in_threadpool

from masthead.jobs.desk.archives import Upload
from masthead.jobs.desk.asking import AnyJob, Word
from masthead.jobs.desk.models import Served
from masthead.jobs.desk.runs import Run
from masthead.web.problems import FieldError
from masthead.web.rendering import TableFormat, TheDesk, download, report_page

router = APIRouter(prefix="/api")

_ANY_FILE: dict[str, Any] = {"*/*": {"schema": {"type": "string", "format": "binary"}}}
_SENDS_FILE: dict[str, Any] = {"response_class": FileResponse, "responses": {200: {"content": _ANY_FILE}}}
Optional = Annotated[str | None, Query(max_length=200)]


class ModelCard(BaseModel):
    name: str
    version: str
    task: str
    target: str
    fields: list[str] = Field(description="What a row must have, if only as null.")
    verdict: str = Field(description="How it did in its own test.")
    metrics: dict[str, float | None]

    @classmethod
    def of(cls, served: Served) -> "ModelCard":
        test = served.model.evaluation
        return cls(
            name=served.name,
            version=served.version,
            task=served.model.task.name,
            target=test.target,
            fields=served.fields,
            verdict=test.verdict,
            metrics=test.metrics,
        )


class WordChanges(BaseModel):
    model_config = ConfigDict(extra="forbid")

    add: list[Word] = Field([], max_length=10_000)
    remove: list[Word] = Field([], max_length=10_000)


@router.get("/models")
def list_models(desk: TheDesk) -> list[ModelCard]:
    return list(map(ModelCard.of, desk.models.all()))


@router.get("/models/{name}")
def describe_model(desk: TheDesk, name: str) -> ModelCard:
    return ModelCard.of(desk.models.get(name))


@router.get("/models/{name}/file", **_SENDS_FILE)
def download_model(desk: TheDesk, name: str) -> FileResponse:
    path = desk.models.get(name).path
    if not path.is_file():
        raise FieldError("name", f"The file of {name!r} is gone, though the model is still in memory.", 404)
    return FileResponse(path, filename=path.name, media_type="application/zip")


@router.get("/models/{name}/report", **_SENDS_FILE)
def model_report(desk: TheDesk, name: str) -> FileResponse:
    return report_page(desk.model_report(desk.models.get(name)))


@router.delete("/models/{name}", status_code=204)
def delete_model(desk: TheDesk, name: str) -> None:
    """Only one that was trained at the desk."""
    desk.models.delete(name)


@router.get("/archives")
def list_archives(desk: TheDesk) -> list[Upload]:
    return desk.archives.newest_first()


@router.post(
    "/archives",
    status_code=201,
    openapi_extra={"requestBody": {"content": {"application/octet-stream": _ANY_FILE["*/*"]}}},
)
async def upload_archive(
    desk: TheDesk,
    request: Request,
    name: Annotated[str, Query(min_length=1, max_length=255, description="The file's name.")],
    sheet: Optional = None,
    table: Optional = None,
    encoding: Optional = None,
) -> Upload:
    """The body is the file itself, in any format that the command line reads, up to 2 GB."""
    id = desk.archives.new_id()
    file = desk.archives.inbox(id, name)
    try:
        with file.open("wb") as stream:
            async for chunk in request.stream():
                stream.write(chunk)
        reading = {"sheet": sheet or None, "table": table or None, "encoding": encoding or None}
        upload = await run_in_threadpool(desk.archives.admit, id, file, name, reading)
    except BaseException as error:
        desk.archives.delete(id)
        if isinstance(error, OSError):
            raise FieldError(None, f"Cannot keep {name}: {error.strerror}.", 507) from error
        raise
    file.unlink()
    return upload


@router.get("/archives/{id}")
def describe_archive(desk: TheDesk, id: str) -> Upload:
    return desk.archives.get(id)


@router.put("/archives/{id}/roles")
def set_roles(desk: TheDesk, id: str, roles: dict[str, str]) -> Upload:
    """Each role's column, such as `{"title": "Headline"}`. Roles that are left out have none."""
    return desk.archives.set_roles(id, roles)


@router.delete("/archives/{id}", status_code=204)
def delete_archive(desk: TheDesk, id: str) -> None:
    """With its runs. Models that were trained on it stay."""
    desk.delete_archive(desk.archives.get(id))


@router.get("/runs")
def list_runs(desk: TheDesk) -> list[Run]:
    return desk.runs.newest_first()


@router.post("/runs", status_code=202)
def start_run(desk: TheDesk, asked: AnyJob) -> Run:
    """Runs take turns. Ask for this one until its `state` is neither `waiting` nor `running`."""
    return desk.start(asked)


@router.get("/runs/{id}")
def describe_run(desk: TheDesk, id: str) -> Run:
    return desk.runs.get(id)


@router.post("/runs/{id}/cancel")
def cancel_run(desk: TheDesk, id: str) -> Run:
    return desk.runs.cancel(id)


@router.delete("/runs/{id}", status_code=204)
def delete_run(desk: TheDesk, id: str) -> None:
    """With its table and report. A model that it trained stays."""
    desk.runs.delete(desk.runs.get(id).id)


@router.get("/runs/{id}/table", **_SENDS_FILE)
def download_table(desk: TheDesk, id: str, format: TableFormat = "csv") -> FileResponse:
    run = desk.runs.get(id)
    name = f"{PurePath(desk.archives.get(run.archive).name).stem} {run.job}"
    return download(desk.runs.table(id), name, format)


@router.get("/runs/{id}/report", **_SENDS_FILE)
def run_report(desk: TheDesk, id: str) -> FileResponse:
    return report_page(desk.runs.report(id))


@router.get("/dictionary")
def list_words(desk: TheDesk) -> list[str]:
    return desk.dictionary.words()


@router.patch("/dictionary")
def change_words(desk: TheDesk, changes: WordChanges) -> list[str]:
    return desk.dictionary.change(changes.add, changes.remove)


@router.get("/dictionary/table", **_SENDS_FILE)
def download_words(desk: TheDesk, format: TableFormat = "csv") -> FileResponse:
    """A table for `--dictionary` and `--known`."""
    return download(desk.dictionary.table(), "dictionary", format)
