"""Testing a recipe or a finished model on rows that it has not seen: the same steps for every task."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.errors import MastheadError
from masthead.evaluation.result import Evaluation
from masthead.evaluation.splits import Holdout
from masthead.tasks.applying import outputs_of
from masthead.tasks.labelled import Labelled
from masthead.tasks.recipes.recipe import Fit
from masthead.tasks.task import Outputs, Predictor, Task


@dataclass(frozen=True)
class Trial:
    """What a model said of rows that it had not seen, beside the truth."""

    rows: Labelled
    outputs: Outputs
    estimates: Outputs
    """The outputs, calibrated on other rows."""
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

    def losses(self, task: Task) -> NDArray[Any]:
        return task.losses(self.estimates, self.truth)


def self_test(task: Task, fit: Fit, rows: Labelled, holdout: Holdout, work: Work) -> tuple[Task, Trial]:
    """The task calibrated on the held-out rows, and how the recipe did on them."""
    folds, tested, groups = holdout.folds, rows.take(holdout.tested), holdout.groups[holdout.tested]
    # A fit that is light and uses one thread says so, and its folds then run at once.
    run = work.map if getattr(fit, "side_by_side", False) else map
    predictors = list(run(fit, [fold.train for fold in folds]))
    outputs = Outputs.joined(
        [
            outputs_of(each, rows.stories[fold.test], work)
            for each, fold in zip(predictors, folds, strict=True)
        ]
    )
    baselines = np.concatenate(
        [_repeated(task.baseline(rows.take(fold.train)), len(fold.test)) for fold in folds]
    )
    estimates = _cross_calibrated(task, outputs, tested, groups)
    truth = task.truth(tested.target)
    trial = Trial(tested, outputs, estimates, truth, baselines, groups, holdout.kind, holdout.copies_dropped)
    task = task.calibrated(outputs, tested)
    if holdout.kind == task.unseen and hasattr(task, "with_stand_ins"):
        task = task.with_stand_ins(predictors, [rows.take(fold.train) for fold in folds])
    return task, trial


def try_on(task: Task, predictor: Predictor, rows: Labelled, seen: NDArray[np.bool_], work: Work) -> Trial:
    """How a finished model does on the rows, without those that it has `seen`."""
    fresh = rows.take(np.flatnonzero(~seen))
    if not len(fresh):
        raise MastheadError(
            f"The model trained on the text of all {len(rows):,} rows, so they cannot test it. "
            "Give it newer rows, or run evaluate without an archive to see the model's own test."
        )
    outputs = outputs_of(predictor, fresh.stories, work)
    truth, baselines = task.truth(fresh.target), _repeated(task.baseline(), len(fresh))
    return Trial(
        fresh, outputs, task.estimates(outputs), truth, baselines, fresh.copies, "given", int(seen.sum())
    )


def _repeated(answer: NDArray[Any], rows: int) -> NDArray[Any]:
    return np.repeat(answer[np.newaxis], rows, axis=0)


def _cross_calibrated(task: Task, outputs: Outputs, rows: Labelled, groups: NDArray[np.uint64]) -> Outputs:
    """Each half of the groups, calibrated on the other half, so that no row is scored by its own tuning."""
    odd = np.unique(groups, return_inverse=True)[1] % 2 == 1
    halves = np.flatnonzero(odd), np.flatnonzero(~odd)
    if not odd.any():
        return task.estimates(outputs)
    parts = [
        task.calibrated(outputs.take(other), rows.take(other)).estimates(outputs.take(half))
        for half, other in (halves, halves[::-1])
    ]
    return Outputs.joined(parts).take(np.concatenate(halves).argsort())
