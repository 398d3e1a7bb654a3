"""Pages and parts of pages, with the reports' macros and filters, and tables as downloads."""

import re
import shutil
import tempfile
from datetime import date, datetime
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote

import jinja2
import polars as pl
from fastapi import Depends, Request
from fastapi.responses import FileResponse, HTMLResponse
from starlette.background import BackgroundTask

from masthead.archive.writing import write_table
from masthead.jobs.desk.home import Desk
from masthead.reports.page import environment as report_environment

TableFormat = Literal["csv", "xlsx", "tsv", "jsonl", "parquet"]


async def desk_of(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


TheDesk = Annotated[Desk, Depends(desk_of)]


def page(template: str, tab: str = "", *, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(html(template, tab=tab, **values).encode(errors="replace"), status)


def html(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def report_page(path: Path) -> FileResponse:
    """A report has a policy of its own, which allows its very scripts and nothing else."""
    return FileResponse(path, headers={"Content-Security-Policy": "frame-ancestors 'self'"})


def download(table: pl.DataFrame, name: str, format: TableFormat) -> FileResponse:
    folder = Path(tempfile.mkdtemp(prefix="masthead-"))
    try:
        write_table(table, path := folder / f"table.{format}")
    except BaseException:
        shutil.rmtree(folder)
        raise
    filename = "-".join(re.findall(r"\w+", name))[:100] + path.suffix
    return FileResponse(path, filename=filename, background=BackgroundTask(shutil.rmtree, folder))


@cache
def _environment() -> jinja2.Environment:
    reports = report_environment()
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("masthead.web"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(reports.filters, moment=_moment, day=_day, segment=_segment)
    environment.globals["ui"] = reports.globals["ui"]
    return environment


def _moment(seconds: float) -> str:
    moment = datetime.fromtimestamp(seconds)
    return f"{moment.day} {moment:%b %Y, %H:%M}"


def _day(day: date) -> str:
    return f"{day.day} {day:%B} {day.year}"


def _segment(name: str) -> str:
    """A name as one part of a path."""
    return quote(name, safe="")
