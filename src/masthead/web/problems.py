"""Errors as statuses: JSON that names the field, or a page for whoever was browsing."""

from collections.abc import Mapping, Sequence
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from masthead.errors import MastheadError
from masthead.jobs.desk.records import AbsentError
from masthead.web.rendering import page


class Problem(BaseModel):
    detail: str = Field(description="What is wrong, and what would fix it.")
    field: str | None = Field(None, description="The field, parameter or header at fault, if it is one.")


class FieldError(MastheadError):
    def __init__(self, field: str | None, message: str, status: int = 422) -> None:
        super().__init__(message)
        self.field, self.status = field, status


PROBLEMS: dict[int | str, dict[str, Any]] = {"4XX": {"model": Problem, "description": "Refused"}}


def problem(
    status: int, detail: str, field: str | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    # Messages quote what was sent, which may hold half of a surrogate pair.
    detail, field = (text.encode(errors="replace").decode() for text in (detail, field or ""))
    body = Problem(detail=detail, field=field or None).model_dump_json()
    return Response(body, status, headers, "application/json")


def invalid(errors: Sequence[Any], outer: int = 0) -> FieldError:
    """The first of pydantic's errors, as ours. The `outer` parts of its place name no field."""
    first = errors[0]
    if first["type"] == "json_invalid":
        return FieldError(None, f"The body is not JSON: {first['ctx']['error']}.")
    place = first["loc"][outer:]
    if not place and first["type"].startswith("union_tag"):
        place = ["job"]
    field = next((part for part in reversed(place) if isinstance(part, str)), None)
    return FieldError(field, f"{field or 'The body'}: {first['msg']}.")


def handle_errors(app: FastAPI) -> None:
    for kind in (MastheadError, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, _refuse)


def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        error = invalid(error.errors(), outer=1)  # `body`, `query` or `path`
    status, detail, field, headers = 404 if isinstance(error, AbsentError) else 422, str(error), None, None
    if isinstance(error, FieldError):
        status, field = error.status, error.field
    elif isinstance(error, HTTPException):
        status, detail, headers = error.status_code, error.detail, error.headers
    if request.headers.get("sec-fetch-dest") in ("document", "iframe") and request.method == "GET":
        return page("problem.html", "", status=status, detail=detail, absent=status == 404)
    return problem(status, detail, field, headers)
