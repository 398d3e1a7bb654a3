"""The route that a CMS calls. It reads and writes its own JSON, since most of its time would go there."""

import codecs
import re
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field, SkipValidation, ValidationError
from pydantic_core import from_json, to_json
from starlette.concurrency import run_in_threadpool

from masthead.archive.formats.values import from_records
from masthead.archive.reading import MOST_TEXT_BYTES, refuse_long_texts
from masthead.archive.table import Archive
from masthead.errors import MastheadError
from masthead.jobs.desk.hearing import heard
from masthead.jobs.desk.models import Served
from masthead.tasks.task import Asking
from masthead.web.problems import FieldError, invalid

MOST_ROWS = 10_000
MOST_FIELDS = 500
_SMALL_BYTES = 4096
_QUICK_SECONDS = 0.03
_HALF_PAIR = re.compile(rb"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)
"""Whole pairs and escaped backslashes are matched too, as the group, only to be passed over."""

router = APIRouter()


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    rows: Annotated[
        list[SkipValidation[dict[str, Any]]],
        Field(
            description="Stories, with the fields that `GET /api/models/{name}` lists, and any others.",
            json_schema_extra={"maxItems": MOST_ROWS},
            examples=[[{"id": 7, "headline": "Rovers win the cup final", "body": None}]],
        ),
    ]
    explain: bool = Field(False, description="Add `because`: the words and facts behind each answer.")
    probabilities: bool = Field(False, description="Add `p_LABEL` for each label.")
    min_confidence: float | None = Field(None, ge=0, le=1, description="Withhold labels under this.")
    busy: float | None = Field(None, ge=0, le=1e15, description="The count whose chance `p_busy` gives.")
    date_format: str | None = Field(None, max_length=100, description="For dates that are not ISO 8601.")
    prefix: str = Field("", max_length=40, description="Goes before the added fields' names.")


class Answer(BaseModel):
    model: str
    version: str = Field(description="The start of the SHA-256 of the file that answered.")
    warnings: list[str] = Field(description="What bears on how far the answers can be trusted.")
    rows: list[dict[str, Any]] = Field(
        description="Each row as it was sent, in order, plus `predict`'s columns."
    )


@router.post(
    "/api/models/{name}/predict",
    summary="Predict",
    response_model=Answer,
    openapi_extra={
        "parameters": [{"name": "name", "in": "path", "required": True, "schema": {"type": "string"}}],
        "requestBody": {
            "required": True,
            "content": {"application/json": {"schema": Question.model_json_schema()}},
        },
    },
)
async def predict(request: Request) -> Response:
    """A model's answers for up to 10,000 rows."""
    name, shelf = request.path_params["name"], request.app.state.desk.models
    served = shelf.ready(name) or await run_in_threadpool(shelf.get, name)
    body = await request.body()
    # Handing a quick call to a thread would cost as much as answering it.
    is_quick = len(body) <= _SMALL_BYTES and body.count(b"{") * served.seconds < _QUICK_SECONDS
    content = _answer(served, body) if is_quick else await run_in_threadpool(_answer, served, body)
    return Response(content, media_type="application/json")


def _answer(served: Served, body: bytes) -> bytes:
    question = _question(body)
    with heard() as said:
        try:
            added = _added(served, question, len(body)) if question.rows else {}
        except MastheadError as error:
            raise _refusal(error, served, question) from error
    # The caller's own objects go back, since a table would flatten them and give each field one type.
    for name, cells in added.items():
        for row, cell in zip(question.rows, cells, strict=True):
            if name in row:
                example = '`"prefix": "new_"`'
                raise FieldError(
                    "prefix", f"A row has its own field {name!r}. Send a prefix, as in {example}."
                )
            row[name] = cell
    warnings = list(map(_without_flags, said.warnings))
    answer = {"model": served.name, "version": served.version, "warnings": warnings, "rows": question.rows}
    return to_json(answer, inf_nan_mode="null")


def _added(served: Served, question: Question, size: int) -> dict[str, list[Any]]:
    archive = Archive(from_records(question.rows), "the call")
    if size > MOST_TEXT_BYTES:  # no smaller call can hold a text that is too long
        refuse_long_texts(archive)
    asking = Asking(question.explain, question.probabilities, question.min_confidence, question.busy)
    answers = served.model.answer(archive, asking, {"date_format": question.date_format})
    return {question.prefix + column.name: column.to_list() for column in answers.get_columns()}


def _question(body: bytes) -> Question:
    try:
        question = Question.model_validate(_parsed(body))
    except ValidationError as error:
        raise invalid(error.errors(include_input=False)) from None
    except ValueError as error:
        raise FieldError(None, f"The body is not JSON: {error}.") from None
    rows = question.rows
    if len(rows) > MOST_ROWS:
        raise FieldError("rows", f"The limit is {MOST_ROWS:,} rows a call, and this has {len(rows):,}.", 413)
    if set(map(type, rows)) - {dict}:
        field = f"rows[{next(place for place, row in enumerate(rows) if type(row) is not dict)}]"
        raise FieldError(field, f'{field} must be an object, such as {{"headline": "..."}}.')
    # Every row gets every field, so rows that share none would cost the square of their number.
    if _count_fields(rows, nested=body.count(b"{") > len(rows) + 1) > MOST_FIELDS:
        raise FieldError("rows", f"The limit is {MOST_FIELDS} different fields a call.", 413)
    return question


def _parsed(body: bytes) -> Any:
    parse = partial(from_json, allow_inf_nan=False, cache_strings="keys")
    try:
        return parse(body)
    except ValueError:
        # Windows' tools write a byte order mark, and a text that was cut to length can end in half an emoji.
        return parse(_HALF_PAIR.sub(lambda found: found[1] or rb"\ufffd", body.removeprefix(codecs.BOM_UTF8)))


def _count_fields(rows: list[dict[str, Any]], *, nested: bool) -> int:
    names: set[str] = set().union(*rows)
    if not nested or len(names) > MOST_FIELDS:
        return len(names)
    inner = ([row[name] for row in rows if type(row.get(name)) is dict] for name in names)
    return sum(_count_fields(objects, nested=True) if objects else 1 for objects in inner)


def _refusal(error: MastheadError, served: Served, question: Question) -> FieldError:
    """The library's messages name flags and columns, where a caller has fields."""
    message, needed = _without_flags(str(error)), served.fields
    if absent := next((name for name in needed if f"There is no column {name!r}" in str(error)), None):
        if any(absent in row for row in question.rows):
            return FieldError(absent, f"The field {absent!r} holds an object. Send its value alone.")
        wanted = ", ".join(map(repr, needed))
        return FieldError(absent, f"No row has the field {absent!r}. The model reads {wanted}; null is fine.")
    named = [name for name in needed if repr(name) in message]
    named += [option for option in Question.model_fields if f"`{option}`" in message]
    return FieldError(next(iter(named), "rows"), message)


def _without_flags(message: str) -> str:
    """Flags become options of the call, and advice about other flags goes."""
    for option in Question.model_fields:
        message = message.replace("--" + option.replace("_", "-"), f"`{option}`")
    first, *others = re.split(r"(?<=\.) (?=[A-Z])", message)
    return " ".join([first, *(sentence for sentence in others if " --" not in sentence)])
