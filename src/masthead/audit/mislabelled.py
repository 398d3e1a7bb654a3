"""Rows whose label a model doubts, when it has seen neither them nor their copies."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead import notes
from masthead.archive.executor import Work
from masthead.audit.finding import Finding, level_of, quoted, suspects
from masthead.audit.subject import Subject
from masthead.audit.target import Target, label_pairs, labelled
from masthead.evaluation.splits import Fold, hold_out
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
_WEIGHT_OF_HABIT = 3
_ROWS_AT_ONCE = 4096
_BAYES, _LONGEST_FOR_BAYES = 0.3, 300
"""An SVM scores all unlikely labels alike. In texts of up to so many bytes, naive Bayes tells them apart."""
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
    examples = Examples(rows.stories, task.truth(rows.target), task)
    folds = hold_out(rows.stories, rows.copies, kind="folds", by=task.unseen, seed=subject.work.seed).folds
    order = np.concatenate([fold.test for fold in folds])
    tested, truth = rows.take(order), examples.truth[order]
    outputs = _out_of_fold(examples, folds, fast.Settings(), subject.work)
    if isinstance(task, Tags):
        doubted = _doubted_tags(task, outputs, tested, truth)
    else:
        short = np.median(rows.stories[ALL_TEXT].str.len_bytes().to_numpy()) <= _LONGEST_FOR_BAYES
        ranking = (
            _out_of_fold(examples, folds, fast.Settings(bayes=_BAYES), subject.work) if short else outputs
        )
        doubted = _doubted_labels(task, outputs, ranking, tested, truth)
    doubted = doubted.sort("chance", "row").unique("row", keep="first", maintain_order=True)
    return suspects(doubted["row"], doubted["detail"], doubted["suggested"])


def _out_of_fold(examples: Examples, folds: Sequence[Fold], settings: fast.Settings, work: Work) -> Outputs:
    fit, parts = fast.prepare(examples, settings, work), []
    for done, fold in enumerate(folds):
        work.report("Looking for wrong labels", done, len(folds))
        parts.append(outputs_of(fit(fold.train), examples.stories[fold.test], work, ""))
    return Outputs.joined(parts)


def _without_rare(values: pl.Series) -> pl.Series:
    sizes = label_pairs(values)["label"].value_counts()
    common = sizes.filter(pl.col("count") >= _FEWEST_A_LABEL)["label"].implode()
    if values.dtype != pl.List:
        return values.set(~values.is_in(common).fill_null(False), None)
    tags = values.list.filter(pl.element().is_in(common))
    return pl.select(pl.when(tags.list.len() > 0).then(tags)).to_series()


def _doubted_labels(
    task: Topic, outputs: Outputs, ranking: Outputs, rows: Labelled, truth: NDArray[np.int32]
) -> pl.DataFrame:
    """`ranking` only orders them: where one word settles a label, it would doubt too many."""
    chances = task.calibrated(outputs, rows).estimates(outputs).values
    every, best = np.arange(len(truth)), chances.argmax(axis=1)
    own, highest = chances[every, truth], chances[every, best]
    doubted = outputs.recognised & (highest >= _ODDS * own)
    suggested = pl.Series(task.labels).gather(best[doubted])
    detail = "'" + rows.target.filter(doubted) + "', but reads like '" + suggested + "'"
    chances = task.calibrated(ranking, rows).estimates(ranking).values
    chance = chances[every, truth] * _usual_share(chances, truth) ** _WEIGHT_OF_HABIT
    return pl.DataFrame(
        {"row": rows.places[doubted], "chance": chance[doubted], "detail": detail, "suggested": suggested}
    )


def _usual_share(chances: NDArray[np.float32], truth: NDArray[np.int32]) -> NDArray[np.float64]:
    """How often other rows that read as each row does have its label.

    Many `tech` stories read like `finance`, so such a one is less surely wrong than one like `food`.
    """
    by_label = np.zeros((chances.shape[1],) * 2)
    np.add.at(by_label, truth, chances)
    labels, totals, shares = len(by_label), by_label.sum(axis=0), np.empty(len(truth))
    for first in range(0, len(truth), _ROWS_AT_ONCE):
        run = slice(first, first + _ROWS_AT_ONCE)
        own = chances[run]
        shares[run] = (own * (by_label[truth[run]] - own + 1) / (totals - own + labels)).sum(axis=1)
    return shares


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
