"""The desk as an ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.staticfiles import StaticFiles
from starlette.concurrency import run_in_threadpool

import masthead
from masthead.jobs.desk.home import Desk
from masthead.reports.page import static
from masthead.web import api, draft_page, pages, predicting
from masthead.web.guard import Guard
from masthead.web.problems import PROBLEMS, handle_errors


def create_app(desk: Desk, token: str | None = None) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await run_in_threadpool(desk.runs.close)

    app = FastAPI(
        title="Masthead",
        version=masthead.__version__,
        lifespan=lifespan,
        responses=PROBLEMS,
        generate_unique_id_function=lambda route: route.name,
        # FastAPI's own pages load their scripts from the network, and its telemetry could send there.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.desk = desk

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/static/page.css", include_in_schema=False)
    def reports_style() -> Response:
        return Response(static("page.css"), media_type="text/css")

    app.include_router(predicting.router)
    app.include_router(api.router)
    app.include_router(draft_page.router, include_in_schema=False)
    app.include_router(pages.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    handle_errors(app)
    app.add_middleware(Guard, token=token)
    return app
