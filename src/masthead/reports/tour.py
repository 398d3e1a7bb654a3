"""The demo's steps, and their page."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from masthead.reports.page import write_page

ORIGIN = "The sample's stories, outlets and readers are invented and model-written."


@dataclass(frozen=True)
class Step:
    question: str
    command: str
    """What a user would type to ask it, in the demo's folder."""
    finding: str = ""
    table: pl.DataFrame | None = None


def write_tour(path: str | os.PathLike[str], steps: Sequence[Step]) -> None:
    verdict = f"{ORIGIN} Its scores say nothing of real news; run the same commands on your own archive."
    write_page(path, "tour.html", kind="Demo", title="Every job, on a sample", verdict=verdict, steps=steps)
