"""Fit, test, calibrate and refit: the same steps for every task and recipe."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.errors import MastheadError
from masthead.evaluation.result import Evaluation
from masthead.evaluation.splits import Holdout, among
from masthead.tasks.applying import outputs_of
from masthead.tasks.labelled import Labelled
from masthead.tasks.recipes.recipe import Examples, Fit
from masthead.tasks.task import Outputs, Predictor, Task


@dataclass(frozen=True)
class Trial:
    """What a model said of rows that it had not seen, beside the truth."""

    estimates: Outputs
    truth: NDArray[Any]
    baselines: NDArray[Any]
    groups: NDArray[np.uint64]
    holdout: str
    seen_rows: int

    def evaluation(self, task: Task, target: str, training_rows: int) -> Evaluation:
        return Evaluation(
            **vars(task.score(self.estimates, self.truth, self.baselines, self.groups)),
            task=task.name,
            target=target,
            holdout=self.holdout,
            rows=len(self.truth),
            training_rows=training_rows,
            seen_rows=self.seen_rows,
            unanswered_rows=int((~self.estimates.recognised).sum()),
        )


def self_test(task: Task, fit: Fit, examples: Examples, holdout: Holdout, work: Work) -> tuple[Task, Trial]:
    """The task calibrated on the held-out rows, and how the recipe did on them."""
    outputs = Outputs.joined(
        [outputs_of(fit(fold.train), examples.stories[fold.test], work) for fold in holdout.folds]
    )
    baselines = [
        _repeated(task.baseline(examples.truth[fold.train]), len(fold.test)) for fold in holdout.folds
    ]
    truth, groups = examples.truth[holdout.tested], holdout.groups[holdout.tested]
    estimates = _cross_calibrated(task, outputs, truth, groups)
    trial = Trial(estimates, truth, np.concatenate(baselines), groups, holdout.kind, holdout.copies_dropped)
    return task.calibrated(outputs, truth), trial


def try_on(task: Task, predictor: Predictor, seen: NDArray[np.uint64], rows: Labelled, work: Work) -> Trial:
    """How a finished model does on those of the rows whose hashes are not among the `seen`."""
    fresh = rows.where(~among(rows.hashes, seen))
    if not len(fresh):
        raise MastheadError(
            f"The model trained on the text of all {len(rows):,} rows, so they cannot test it. "
            "Give it newer rows, or run evaluate without an archive to see the model's own test."
        )
    estimates = task.estimates(outputs_of(predictor, fresh.stories, work))
    baselines = _repeated(task.baseline(), len(fresh))
    return Trial(
        estimates, task.truth(fresh.target), baselines, fresh.hashes, "given", len(rows) - len(fresh)
    )


def _repeated(answer: NDArray[Any], rows: int) -> NDArray[Any]:
    return np.repeat(answer[np.newaxis], rows, axis=0)


def _cross_calibrated(
    task: Task, outputs: Outputs, truth: NDArray[Any], groups: NDArray[np.uint64]
) -> Outputs:
    """Each half of the groups, calibrated on the other half, so that no row is scored by its own tuning."""
    odd = np.unique(groups, return_inverse=True)[1] % 2 == 1
    halves = np.flatnonzero(odd), np.flatnonzero(~odd)
    parts = [
        task.calibrated(outputs.take(other), truth[other]).estimates(outputs.take(half))
        for half, other in (halves, halves[::-1])
    ]
    return Outputs.joined(parts).take(np.concatenate(halves).argsort())
