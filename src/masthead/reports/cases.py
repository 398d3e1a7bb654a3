"""Single stories, quoted from the archive at hand to show a model at its best and its worst."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.features.stories import ALL_TEXT
from masthead.tasks.diagnosis_words import reasons_of
from masthead.tasks.task import Predictor
from masthead.tasks.training import Trial

_MOST_CASES = 6


@dataclass(frozen=True)
class Case:
    row: int
    """Among the trial's."""
    text: str
    """The title, if it has one."""
    reasons: list[str]


def cases(predictor: Predictor, trial: Trial, ranked: NDArray[np.int64], kinds: NDArray[Any]) -> list[Case]:
    """The first of the `ranked` rows, without copies. No kind comes twice unless each has come once."""
    ranked = ranked[_firsts(trial.rows.hashes[ranked])]
    rows = ranked[np.sort(np.argsort(~_firsts(kinds[ranked]), kind="stable")[:_MOST_CASES])]
    if not len(rows):
        return []
    stories = trial.rows.stories[rows]
    titles = stories.get_column("title", default=stories[ALL_TEXT]).str.strip_chars().replace("", None)
    texts = titles.fill_null(stories[ALL_TEXT])
    reasons = reasons_of(predictor, stories, trial.outputs.take(rows), Work())
    return [
        Case(row, text, words or [])
        for row, text, words in zip(rows.tolist(), texts, reasons.to_list(), strict=True)
    ]


def _firsts(values: NDArray[Any]) -> NDArray[np.bool_]:
    first = np.zeros(len(values), np.bool_)
    first[np.unique(values, return_index=True)[1]] = True
    return first
