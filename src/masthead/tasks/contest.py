"""Testing several recipes or settings: one after another here, or every fold at once on a cluster."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from masthead.archive.executor import Work
from masthead.evaluation.splits import Rows
from masthead.tasks.problem import Problem
from masthead.tasks.recipes.recipe import Fit, Recipe
from masthead.tasks.task import Predictor, Task
from masthead.tasks.training import Trial


class Candidate(NamedTuple):
    problem: Problem
    recipe: Recipe
    settings: Any


class Tested(NamedTuple):
    task: Task
    trial: Trial
    seconds: float
    """On a cluster, summed over its workers."""


def tested(candidates: Sequence[Candidate], work: Work, doing: str) -> Iterator[Tested]:
    silent = replace(work, progress=None, cluster=None)
    fitted = None if work.cluster is None else _fitted_elsewhere(candidates, replace(work, progress=None))
    for done, (problem, recipe, settings) in enumerate(candidates):
        work.report(doing, done, len(candidates))
        ready = [] if fitted is None else [next(fitted) for _ in _fitted_rows(problem)]
        started = time.perf_counter() - sum(seconds for _, seconds in ready)
        fit = _in_turn([each for each, _ in ready]) if ready else problem.prepare(recipe, settings, silent)
        task, trial, _ = problem.test(fit, silent)
        yield Tested(task, trial, time.perf_counter() - started)
    for _ in fitted or ():  # its notes come at its end
        pass


def _fitted_rows(problem: Problem) -> list[Rows]:
    """What `Problem.test` fits on, in its order."""
    everything = [] if problem.given_test is None else [np.arange(len(problem.rows))]
    return [*(fold.train for fold in problem.holdout.folds), *everything]


def _in_turn(predictors: list[Predictor]) -> Fit:
    return lambda _: predictors.pop(0)


def _fitted_elsewhere(candidates: Sequence[Candidate], work: Work) -> Iterator[tuple[Predictor, float]]:
    folds = [(place, rows) for place, each in enumerate(candidates) for rows in _fitted_rows(each.problem)]
    return work.spread(_Fitting(candidates), folds)


@dataclass
class _Fitting:
    candidates: Sequence[Candidate]
    prepared: dict[int, Fit] = field(default_factory=dict)
    """A worker's last candidate, whose next fold it is likely to get."""

    def __call__(self, fold: tuple[int, Rows], work: Work) -> tuple[Predictor, float]:
        (place, rows), started = fold, time.perf_counter()
        problem, recipe, settings = self.candidates[place]
        fit = self.prepared.get(place) or problem.prepare(recipe, settings, work)
        self.prepared = {place: fit}
        return fit(rows), time.perf_counter() - started
