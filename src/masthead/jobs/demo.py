"""`demo`: every job on the bundled sample, whose stories are invented and model-written."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from masthead.archive.executor import Progress, Work
from masthead.errors import MastheadError
from masthead.jobs.check import check
from masthead.jobs.compare import compare
from masthead.jobs.dedup import dedup
from masthead.jobs.hashtags import hashtags
from masthead.jobs.portraits import portraits
from masthead.jobs.predict import predict
from masthead.jobs.recommend import recommend
from masthead.jobs.train import train
from masthead.jobs.words import words
from masthead.jobs.writing import FilePath, check_outputs
from masthead.reports.tour import Step, write_tour

SAMPLE = Path(__file__).parents[1] / "sample"
_DRAFTS = ["Rovers win the cup final", "Opposition votes down the tax bill"]
_SAID = " ".join(f'--say "{draft}"' for draft in _DRAFTS)


def demo(
    output: FilePath = "masthead-demo", *, report: FilePath | None = None, progress: Progress | None = None
) -> list[Step]:
    """Copy the sample to the folder `output`, run each job there, and return what each found.

    `report` is a page of those findings; by default it is `demo.html` in the folder.
    """
    folder = _with_sample(Path(output))
    report = report or folder / "demo.html"
    check_outputs([report], [folder / file.name for file in SAMPLE.iterdir()])
    jobs = [_audit, _topics, _counts, _lean, _copies, _words, _audience]
    steps: list[Step] = []
    for done, job in enumerate(jobs):
        Work(progress=progress).report("Running every job", done, len(jobs))
        steps += job(folder)
    write_tour(report, steps)
    return steps


def _with_sample(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for file in SAMPLE.iterdir():
            # A file that is already there may have been edited.
            if not (folder / file.name).exists():
                shutil.copyfile(file, folder / file.name)
    except OSError as error:
        raise MastheadError(
            f"Cannot write to {folder}: {error.strerror}. Name another folder with -o."
        ) from error
    return folder


def _trained(folder: Path, question: str, target: str) -> Step:
    model = train(
        folder / "stories.csv", target, output=folder / f"{target}.masthead", report=folder / f"{target}.html"
    )
    command = f"masthead train stories.csv --target {target} -o {target}.masthead --report {target}.html"
    return Step(question, command, model.evaluation.verdict)


def _audit(folder: Path) -> Iterator[Step]:
    audit = check(folder / "stories.csv", "section", report=folder / "check.html")
    command = "masthead check stories.csv --target section --report check.html"
    yield Step("Is the archive fit to learn from?", command, audit.verdict)


def _topics(folder: Path) -> Iterator[Step]:
    yield _trained(folder, "Which section does a story belong in?", "section")
    answers = predict(folder / "section.masthead", say=_DRAFTS, explain=True)
    yield Step("And why?", f"masthead predict section.masthead --explain {_SAID}", table=answers.drop("note"))
    ranked = compare(folder / "stories.csv", "section", sweep={"pieces": ["true", "false"]})
    command = "masthead compare stories.csv --target section --sweep pieces=true,false"
    yield Step("Do parts of words help?", command, ranked.verdict)


def _counts(folder: Path) -> Iterator[Step]:
    yield _trained(folder, "How many comments will it draw?", "comments")
    answers = predict(folder / "comments.masthead", say=_DRAFTS)
    table = answers.select("text", pl.col("low", "median", "high").round().cast(int), "p_busy")
    yield Step("Which draft will be busiest?", f"masthead predict comments.masthead {_SAID}", table=table)


def _lean(folder: Path) -> Iterator[Step]:
    yield _trained(folder, "Which way does it lean?", "lean")
    outlets = predict(folder / "lean.masthead", folder / "stories.csv", by="outlet")
    command = "masthead predict lean.masthead stories.csv --by outlet"
    yield Step("How do the outlets compare?", command, table=outlets[:, :5])


def _copies(folder: Path) -> Iterator[Step]:
    marked = dedup(folder / "stories.csv", output=folder / "copies.csv", report=folder / "copies.html")
    copies = marked.filter(~pl.col("kept"))
    yield Step(
        "What is copied?",
        "masthead dedup stories.csv -o copies.csv --report copies.html",
        f"{len(copies)} of {len(marked)} stories repeat an earlier one.",
    )


def _words(folder: Path) -> Iterator[Step]:
    found = words(folder / "stories.csv", top=3, report=folder / "words.html")
    command = "masthead words stories.csv --top 3 --report words.html"
    yield Step("Which words are new?", command, table=found.select("word", "trend", "count", "first_seen"))


def _audience(folder: Path) -> Iterator[Step]:
    stories, readers = folder / "stories.csv", folder / "readers.csv"
    labelled = hashtags(folder / "posts.csv", map=folder / "hashtags.csv", output=folder / "labelled.csv")
    yield Step(
        "Which posts do their own hashtags label?",
        "masthead hashtags posts.csv --map hashtags.csv -o labelled.csv",
        f"{len(labelled)} posts, ready for train.",
    )
    interests = portraits(
        folder / "section.masthead", stories, history=readers, report=folder / "audience.html"
    )
    yield Step(
        "What does each reader care about?",
        "masthead portraits section.masthead stories.csv --history readers.csv --report audience.html",
        table=interests.select("user", "interest", "share").head(3),
    )
    ranked = recommend(stories, readers, top=1).head(3)
    command = "masthead recommend stories.csv --history readers.csv --top 1"
    yield Step("What should they read next?", command, table=ranked.select("user", "id", "because"))
