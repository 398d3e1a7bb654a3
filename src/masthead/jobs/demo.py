"""`demo`: every job on the bundled sample, whose stories are invented and model-written."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from masthead.archive.executor import Progress
from masthead.errors import MastheadError
from masthead.jobs.train import train

SAMPLE = Path(__file__).parents[1] / "sample"
_DRAFTS = [
    "Rovers win the cup final with a late goal",
    "Nurses warn that hospital waiting lists will grow",
    "Opposition parties vote down the minister's tax bill",
]


@dataclass(frozen=True)
class Step:
    """One job of the demo."""

    question: str
    command: str
    """What a user would type to do the same, in the demo's folder."""
    finding: str = ""
    table: pl.DataFrame | None = None


def demo(output: str | os.PathLike[str] = "masthead-demo", *, progress: Progress | None = None) -> list[Step]:
    """Copy the sample to the folder `output`, run each job there, and return what each found."""
    folder = _with_sample(Path(output))
    return [step for job in (_topics,) for step in job(folder, progress)]


def _with_sample(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for file in SAMPLE.glob("*.*"):
            # A file that is already there may have been edited.
            if not (folder / file.name).exists():
                shutil.copyfile(file, folder / file.name)
    except OSError as error:
        raise MastheadError(
            f"Cannot write to {folder}: {error.strerror}. Name another folder with -o."
        ) from error
    return folder


def _topics(folder: Path, progress: Progress | None) -> list[Step]:
    model = train(folder / "stories.csv", "section", output=folder / "section.masthead", progress=progress)
    return [
        Step(
            "Which section does a story belong in?",
            "masthead train stories.csv --target section -o section.masthead",
            model.evaluation.verdict,
        ),
        Step(
            "And why?",
            f'masthead predict section.masthead --explain --say "{_DRAFTS[0]}"',
            table=model.predict(_DRAFTS, explain=True).drop("note"),
        ),
    ]
