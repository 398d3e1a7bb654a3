"""`--tune`: a random search over a recipe's settings, on rows that the reported test never uses."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product

import numpy as np

from masthead import notes
from masthead.archive.executor import Work
from masthead.errors import MastheadError
from masthead.tasks.contest import Candidate, tested
from masthead.tasks.problem import Problem
from masthead.tasks.recipes.recipe import Recipe, spelt

TRIES = 12


def for_tuning(problem: Problem) -> Problem:
    """The problem with a single cut: in folds, every row would be both tuned on and tested."""
    holdout = problem.holdout
    if problem.given_test is not None or len(holdout.folds) == 1:
        return problem
    kind = "random" if holdout.kind == "folds" else holdout.kind
    return replace(problem, holdout=replace(holdout, kind=kind, folds=holdout.folds[:1]))


def tuned(problem: Problem, recipe: Recipe, fixed: Mapping[str, object], work: Work) -> dict[str, object]:
    """The `fixed` settings, and the best values found for the others. The defaults compete too."""
    open_settings = {name: values for name, values in recipe.search.items() if name not in fixed}
    if not open_settings:
        raise MastheadError(f"--tune has no setting of recipe {recipe.name} left to choose.")
    grid = list(product(*open_settings.values()))
    drawn = np.random.default_rng(work.seed).permutation(len(grid))[: TRIES - 1]
    candidates = [{}, *(dict(zip(open_settings, grid[place], strict=True)) for place in drawn)]

    if problem.given_test is None:
        inner = problem.within(problem.holdout.folds[0].train, work)
    else:
        inner = replace(problem, given_test=None)
    tries = [Candidate(inner, recipe, recipe.read_settings({**fixed, **each})) for each in candidates]
    losses = [trial.losses(task).mean() for task, trial, _ in tested(tries, work, "Tuning")]
    best = candidates[int(np.argmin(losses))]
    choice = " ".join(f"{name}={spelt(value)}" for name, value in best.items()) or "the defaults"
    notes.tell(f"Of {len(candidates)} settings tried for {recipe.name}, the best: {choice}.")
    return {**fixed, **best}
