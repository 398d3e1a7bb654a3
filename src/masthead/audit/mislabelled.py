"""Rows whose label a model doubts, when it has seen neither them nor their copies."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead import notes
from masthead.audit.finding import Finding, level_of, quoted, suspects
from masthead.audit.subject import Subject
from masthead.audit.target import Target, label_pairs, labelled
from masthead.evaluation.splits import hold_out
from masthead.features.stories import ALL_TEXT
from masthead.tasks.applying import outputs_of
from masthead.tasks.labelled import Labelled
from masthead.tasks.recipes import fast
from masthead.tasks.recipes.recipe import Examples
from masthead.tasks.tags import Tags
from masthead.tasks.task import Choices, Outputs
from masthead.tasks.topic import Topic

_FEWEST_A_LABEL = 10
"""A model doubts a rarer label wherever it stands."""
_FEWEST_ROWS = 30
_ODDS = 50
_DOUBTED_ANYWAY = 0.02
"""The share of rows that a model may doubt even where every label is right."""
_SURE_OF_A_TAG = 0.99
_USUAL_FOR_AN_OUTLET = 0.9


def find(subject: Subject, target: Target) -> Iterator[Finding]:
    if target.shape == "count" or not target.learnable:
        return
    doubted, name = _against_outlet(subject, target), quoted(target.name)
    if doubted is not None:
        summary = f"Found {notes.counted(len(doubted), 'row')} whose {name} is unusual for the outlet."
        remedy = "If you rate outlets, correct them. If you rate authors or single stories, all is well."
    else:
        doubted = _against_text(subject, target)
        summary = f"Found {notes.counted(len(doubted), 'row')} whose {name} may be wrong, going by the text."
        remedy = "Write them out with -o FILE, read from the top, and stop when most labels turn out right."
    if len(doubted):
        level = level_of(len(doubted), target.values.count(), _DOUBTED_ANYWAY)
        yield Finding("label", level, summary, remedy, target.name, doubted)


def _against_outlet(subject: Subject, target: Target) -> pl.DataFrame | None:
    """Where a lean is the outlet's rating, a story's own wording is no ground to doubt it."""
    if (
        target.task != "lean"
        or "outlet" not in subject.stories
        or subject.stories["outlet"].dtype.is_nested()
    ):
        return None
    rows = (
        pl.DataFrame({"outlet": subject.stories["outlet"].cast(pl.String), "label": target.values})
        .with_row_index("row")
        .drop_nulls()
        .with_columns(share=pl.len().over("outlet", "label") / pl.len().over("outlet"))
        .with_columns(usual=pl.col("label").sort_by("share", "label").last().over("outlet"))
    )
    odd = rows.filter(pl.col("share") < 0.5, pl.col("label") != pl.col("usual")).sort("share", "row")
    if 2 * len(rows) < target.values.count() or len(odd) > (1 - _USUAL_FOR_AN_OUTLET) * len(rows):
        return None
    detail = "'" + odd["label"] + "', but " + odd["outlet"] + " is usually '" + odd["usual"] + "'"
    return suspects(odd["row"], detail, odd["usual"])


def _against_text(subject: Subject, target: Target) -> pl.DataFrame:
    rows = labelled(subject, _without_rare(target.values))
    rows = replace(rows, stories=rows.stories.select(ALL_TEXT))
    if len(np.unique(rows.copies)) < _FEWEST_ROWS or label_pairs(rows.target)["label"].n_unique() < 2:
        return suspects(rows.places[:0], "")
    with notes.held_warnings():
        task = (Tags if target.shape == "tags" else Topic).of(rows, Choices())
    truth, work = task.truth(rows.target), subject.work
    fit = fast.prepare(Examples(rows.stories, truth, task), fast.Settings(), work)
    holdout = hold_out(rows.stories, rows.copies, kind="folds", by=task.unseen, seed=work.seed)
    parts = []
    for done, fold in enumerate(holdout.folds):
        work.report("Looking for wrong labels", done, len(holdout.folds))
        parts.append(outputs_of(fit(fold.train), rows.stories[fold.test], work, ""))
    order = np.concatenate([fold.test for fold in holdout.folds])
    outputs, tested = Outputs.joined(parts), rows.take(order)
    if isinstance(task, Tags):
        doubted = _doubted_tags(task, outputs, tested, truth[order])
    else:
        doubted = _doubted_labels(task, outputs, tested, truth[order])
    doubted = doubted.sort("chance", "row").unique("row", keep="first", maintain_order=True)
    return suspects(doubted["row"], doubted["detail"], doubted["suggested"])


def _without_rare(values: pl.Series) -> pl.Series:
    sizes = label_pairs(values)["label"].value_counts()
    common = sizes.filter(pl.col("count") >= _FEWEST_A_LABEL)["label"].implode()
    if values.dtype != pl.List:
        return values.set(~values.is_in(common).fill_null(False), None)
    tags = values.list.filter(pl.element().is_in(common))
    return pl.select(pl.when(tags.list.len() > 0).then(tags)).to_series()


def _doubted_labels(task: Topic, outputs: Outputs, rows: Labelled, truth: NDArray[np.int32]) -> pl.DataFrame:
    chances = task.calibrated(outputs, rows).estimates(outputs).values
    every, best = np.arange(len(truth)), chances.argmax(axis=1)
    own, highest = chances[every, truth], chances[every, best]
    doubted = outputs.recognised & (highest >= _ODDS * own)
    suggested = pl.Series(task.labels).gather(best[doubted])
    detail = "'" + rows.target.filter(doubted) + "', but reads like '" + suggested + "'"
    return pl.DataFrame(
        {"row": rows.places[doubted], "chance": own[doubted], "detail": detail, "suggested": suggested}
    )


def _doubted_tags(task: Tags, outputs: Outputs, rows: Labelled, truth: NDArray[np.bool_]) -> pl.DataFrame:
    present = task.calibrated(outputs, rows).calibration.probabilities(outputs.values)
    chances = np.where(truth, present, 1 - present)
    # Most tags are unlikely on most stories, so one is doubted only if the model finds it where it stands.
    findable = (truth & (present > 0.5)).sum(axis=0) >= np.maximum(truth.sum(axis=0) / 2, _FEWEST_A_LABEL / 2)
    places, tags = np.nonzero((chances < 1 - _SURE_OF_A_TAG) & findable & outputs.recognised[:, np.newaxis])
    table = pl.DataFrame({"tag": pl.Series(task.single.labels).gather(tags), "has": truth[places, tags]})
    wording = (
        pl.when("has")
        .then(pl.format("has '{}', but reads unlike the stories that do", "tag"))
        .otherwise(pl.format("lacks '{}', but reads like the stories that have it", "tag"))
    )
    return table.select(
        row=rows.places[places],
        chance=chances[places, tags],
        detail=wording,
        suggested=pl.when(~pl.col("has")).then("tag"),
    )
