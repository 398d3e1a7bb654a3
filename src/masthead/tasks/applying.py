"""Running a predictor over any number of stories, a chunk at a time."""

from collections.abc import Callable
from functools import partial

import polars as pl

from masthead.archive.executor import Result, Work
from masthead.features.stories import ALL_TEXT
from masthead.tasks.task import Asking, Outputs, Predictor, Task
from masthead.text.utf8 import text_chunks

_NO_TEXT = "no text"
_NOTHING_KNOWN = "nothing in the text that the model knows"


def map_stories(
    task: Callable[[pl.DataFrame], Result], stories: pl.DataFrame, work: Work, doing: str
) -> list[Result]:
    return list(work.map(task, [stories[rows] for rows in text_chunks(stories[ALL_TEXT])], doing))


def outputs_of(predictor: Predictor, stories: pl.DataFrame, work: Work, doing: str = "Testing") -> Outputs:
    return Outputs.joined(map_stories(predictor.outputs, stories, work, doing))


def answers_of(
    predictor: Predictor, task: Task, stories: pl.DataFrame, asking: Asking, work: Work
) -> pl.DataFrame:
    """The columns that `predict` adds, a row for each story."""
    return pl.concat(map_stories(partial(_answer, predictor, task, asking), stories, work, "Predicting"))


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
