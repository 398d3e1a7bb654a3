"""The words that a model gives most often as its reasons, for groups of stories."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.archive.roles import TEXT_ROLES
from masthead.features.stories import ALL_TEXT
from masthead.tasks.applying import story_chunks
from masthead.tasks.task import Outputs, Predictor
from masthead.tasks.training import Trial

_MOST_WORDS = 8
_FEWEST_A_GROUP = 8


class Reading(NamedTuple):
    """How much is read, and how many stories must share a word."""

    stories: int
    text_bytes: int
    shared_by: int
    opening: int = 400
    """Characters of a text. Many openings show a group's words better than a few whole texts."""


GLANCE = Reading(600, 30_000, 2)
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
        pl.col(name).str.head(reading.opening)
        for name in (*TEXT_ROLES, ALL_TEXT)
        if name in trial.rows.stories
    )
    reasons = reasons_of(predictor, openings, trial.outputs.take(rows), work)
    place = pl.int_range(1, pl.len() + 1).over("row")
    commonest = (
        pl.DataFrame({"row": rows, "group": groups[rows], "word": reasons})
        .lazy()
        .explode("word", empty_as_null=False, keep_nulls=False)
        # A story's first reason counts for one, its second for a half, and so on.
        .with_columns(weight=1 / place, folded=pl.col("word").str.to_lowercase())
        .group_by("group", "folded", maintain_order=True)
        # Its commonest spelling, and on a tie the one in lower case.
        .agg(pl.col("word").mode().max(), pl.col("weight").sum(), stories=pl.len())
        # A word that is a reason for several groups tells them apart less.
        .with_columns(pl.col("weight") * (pl.col("stories") / pl.col("stories").sum().over("folded")) ** 2)
        .filter(pl.col("stories") >= reading.shared_by)
        .sort(pl.col("stories") > 1, pl.col("weight").round(6), descending=True, maintain_order=True)
        .group_by("group")
        .agg(pl.col("word").head(_MOST_WORDS))
        .sort("group")
        .collect()
    )
    return {group: tuple(words) for group, words in commonest.iter_rows()}


def reasons_of(predictor: Predictor, stories: pl.DataFrame, outputs: Outputs, work: Work) -> pl.Series:
    """A list for each story, strongest first."""

    def explain(rows: slice) -> pl.Series:
        return predictor.explain(stories[rows], Outputs(outputs.values[rows], outputs.recognised[rows]))

    return pl.concat(work.map(explain, story_chunks(stories[ALL_TEXT], predictor)))


def _sample(trial: Trial, groups: NDArray[Any], reading: Reading) -> NDArray[np.int64]:
    """Rows from each group in turn, without copies. With too many groups, from the largest."""
    rows = np.flatnonzero(groups >= 0)
    # The order of hashes is as good as chance, and the same every time.
    rows = rows[np.unique(trial.rows.hashes[rows], return_index=True)[1]]
    rows = rows[groups[rows].astype(np.int16).argsort(kind="stable")]
    sizes = np.bincount(groups[rows])
    turn = np.arange(len(rows)) - (np.cumsum(sizes) - sizes)[groups[rows]]
    rows = rows[np.lexsort((groups[rows], -sizes[groups[rows]], turn // _FEWEST_A_GROUP))][: reading.stories]
    lengths = trial.rows.stories[ALL_TEXT].gather(rows).str.head(reading.opening).str.len_bytes()
    return rows[lengths.cum_sum().to_numpy() <= reading.text_bytes]
