"""The words that a model gives most often as its reasons, for groups of stories."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.archive.roles import TEXT_ROLES
from masthead.features.stories import ALL_TEXT
from masthead.tasks.applying import map_stories
from masthead.tasks.task import Predictor
from masthead.tasks.training import Trial

_MOST_WORDS = 8
_OPENING = 400
"""Characters of a text. Many openings show a group's words better than a few whole texts."""
_FEWEST_A_GROUP = 8


class Reading(NamedTuple):
    """How much is read, and how many stories must share a word."""

    stories: int
    text_bytes: int
    shared_by: int


GLANCE = Reading(1000, 50_000, 2)
"""For the model file: quick, and with nothing that only one story says."""
STUDY = Reading(20_000, 1_500_000, 1)


def usual_reasons(
    predictor: Predictor, trial: Trial, groups: NDArray[Any], reading: Reading, work: Work
) -> dict[int, tuple[str, ...]]:
    """For each group's number, its commonest reasons first. Rows of group -1 are not read."""
    rows = _sample(trial, groups, reading)
    if not len(rows):
        return {}
    openings = trial.rows.stories[rows].with_columns(
        pl.col(name).str.head(_OPENING) for name in (*TEXT_ROLES, ALL_TEXT) if name in trial.rows.stories
    )

    def explain(stories: pl.DataFrame) -> pl.Series:
        return predictor.explain(stories.drop("_row"), trial.outputs.take(stories["_row"].to_numpy()))

    reasons = pl.concat(map_stories(explain, openings.with_columns(_row=rows), work, ""))
    tallies: dict[int, dict[str, list[tuple[str, int]]]] = {}
    for group, words in zip(groups[rows].tolist(), reasons.to_list(), strict=True):
        for place, word in enumerate(words or (), start=1):
            tallies.setdefault(group, {}).setdefault(word.casefold(), []).append((word, place))
    return {group: _commonest(list(tally.values()), reading.shared_by) for group, tally in tallies.items()}


def _commonest(mentions: list[list[tuple[str, int]]], shared_by: int) -> tuple[str, ...]:
    """A story's first reason counts for one, its second for a half, and so on."""
    shared = [each for each in mentions if len(each) >= shared_by]
    shared.sort(key=lambda each: (len(each) == 1, -sum(1 / place for _, place in each)))
    # Of a word's spellings, the greatest is the one in lower case.
    return tuple(max(each)[0] for each in shared[:_MOST_WORDS])


def _sample(trial: Trial, groups: NDArray[Any], reading: Reading) -> NDArray[np.int64]:
    """Rows from each group in turn, without copies. With too many groups, from the largest."""
    rows = np.flatnonzero(groups >= 0)
    # The order of hashes is as good as chance, and the same every time.
    rows = rows[np.unique(trial.rows.hashes[rows], return_index=True)[1]]
    rows = rows[groups[rows].astype(np.int16).argsort(kind="stable")]
    sizes = np.bincount(groups[rows])
    turn = np.arange(len(rows)) - (np.cumsum(sizes) - sizes)[groups[rows]]
    rows = rows[np.lexsort((groups[rows], -sizes[groups[rows]], turn // _FEWEST_A_GROUP))][: reading.stories]
    lengths = trial.rows.stories[ALL_TEXT].gather(rows).str.head(_OPENING).str.len_bytes()
    return rows[lengths.cum_sum().to_numpy() <= reading.text_bytes]
