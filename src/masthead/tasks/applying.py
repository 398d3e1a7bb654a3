"""Running a predictor over any number of stories, a chunk at a time."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from masthead.archive.chunks import chunk_rows
from masthead.archive.executor import Result, Work
from masthead.features.stories import ALL_TEXT
from masthead.tasks.task import Asking, Outputs, Predictor, Task
from masthead.text.utf8 import text_chunks

_NO_TEXT = "no text"
_NOTHING_KNOWN = "nothing in the text that the model knows"


def story_chunks(texts: pl.Series, predictor: Predictor | None) -> list[slice]:
    """A slow predictor caps them with `chunk_rows`, so that threads share its work and progress shows."""
    chunks, most = text_chunks(texts), getattr(predictor, "chunk_rows", None)
    if not most:
        return chunks
    return [
        slice(chunk.start + part.start, chunk.start + part.stop)
        for chunk in chunks
        for part in chunk_rows(np.arange(chunk.stop - chunk.start + 1), most)
    ]


def map_stories(
    task: Callable[[pl.DataFrame], Result],
    stories: pl.DataFrame,
    work: Work,
    doing: str,
    predictor: Predictor | None = None,
) -> list[Result]:
    """The task's result for each chunk, of a size that suits the predictor which it runs."""
    return list(work.map(task, [stories[rows] for rows in story_chunks(stories[ALL_TEXT], predictor)], doing))


def outputs_of(predictor: Predictor, stories: pl.DataFrame, work: Work, doing: str = "Testing") -> Outputs:
    return Outputs.joined(map_stories(predictor.outputs, stories, work, doing, predictor))


def answers_of(
    predictor: Predictor, task: Task, stories: pl.DataFrame, asking: Asking, work: Work
) -> pl.DataFrame:
    """The columns that `predict` adds, a row for each story."""
    return pl.concat(
        map_stories(partial(_answer, predictor, task, asking), stories, work, "Predicting", predictor)
    )


def _answer(predictor: Predictor, task: Task, asking: Asking, stories: pl.DataFrame) -> pl.DataFrame:
    outputs = predictor.outputs(stories)
    answers = task.answers(outputs, asking)
    if asking.explain:
        answers = answers.with_columns(because=predictor.explain(stories, outputs).list.join(", "))
    if outputs.recognised.all():
        return answers
    recognised = pl.lit(pl.Series(outputs.recognised))
    why_not = pl.when(stories[ALL_TEXT].is_null()).then(pl.lit(_NO_TEXT)).otherwise(pl.lit(_NOTHING_KNOWN))
    return answers.with_columns(
        pl.when(recognised).then(pl.exclude("note")), note=pl.when(recognised).then("note").otherwise(why_not)
    )
