"""An archive made ready for learning: its task, its usable rows, and how they are held out."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from masthead import notes
from masthead.archive.executor import Work
from masthead.errors import MastheadError
from masthead.evaluation.splits import STRATUM, Holdout, Rows, among, hold_out
from masthead.tasks.labelled import Labelled
from masthead.tasks.lean import Lean
from masthead.tasks.lean_outlets import outlet_keys
from masthead.tasks.levels import Levels
from masthead.tasks.predictors.two_levels import level_by_level
from masthead.tasks.recipes.recipe import Examples, Fit, Recipe
from masthead.tasks.tags import Tags
from masthead.tasks.task import Choices, Predictor, Task
from masthead.tasks.training import Trial, self_test, try_on

_MOST_TESTED_AN_OUTLET = 500
"""Lean's test is as sure as its outlets are many. More stories of each only take time."""


@dataclass(frozen=True)
class Problem:
    task: Task
    choices: Choices
    rows: Labelled
    """Those that may be fitted."""
    holdout: Holdout
    given_test: Labelled | None = None
    """The user's own test rows, which are neither fitted nor calibrated on."""

    def prepare(self, recipe: Recipe, settings: Any, work: Work) -> Fit:
        truth = self.task.truth(self.rows.target)
        examples = Examples(
            self.rows.stories, truth, self.task, self.choices.language, self.choices.dictionary
        )
        if self.choices.dictionary and not recipe.splits_words:
            notes.tell(f"Recipe {recipe.name} needs no segmenter, so --dictionary does not change it.")
        if isinstance(self.task, Tags) and not recipe.several_labels:
            raise MastheadError(f"Recipe {recipe.name} learns one label a row, and these rows have several.")
        if isinstance(self.task, Levels) and not recipe.both_levels:
            return level_by_level(lambda level: recipe.prepare(level, settings, work), examples, self.task)
        return recipe.prepare(examples, settings, work)

    def test(self, fit: Fit, work: Work) -> tuple[Task, Trial, Predictor | None]:
        """The calibrated task, the trial to report, and the finished predictor if the trial needed it."""
        task, trial = self_test(self.task, fit, self.rows, self.holdout, work)
        if self.given_test is None:
            return task, trial, None
        predictor = self.finish(fit)
        seen = among(self.given_test.copies, np.sort(self.rows.copies))
        return task, try_on(task, predictor, self.given_test, seen, work), predictor

    def finish(self, fit: Fit) -> Predictor:
        return fit(np.arange(len(self.rows)))

    def within(self, rows: Rows, work: Work) -> "Problem":
        """The same problem on some of its rows alone, with a hold-out of their own."""
        part = self.rows.take(rows)
        return replace(self, rows=part, holdout=holdout_for(self.task, part, None, work), given_test=None)


def holdout_for(task: Task, rows: Labelled, kind: str | None, work: Work) -> Holdout:
    stories = rows.stories
    if "outlet" in stories:
        stories = stories.with_columns(outlet=outlet_keys(stories["outlet"]))
    if isinstance(task, Lean):
        # A fold that took most outlets of a side would test a model that hardly knows that side.
        stories = stories.with_columns(rows.target.alias(STRATUM))
    holdout = hold_out(stories, rows.copies, kind=kind, by=task.unseen, folds=task.folds, seed=work.seed)
    by_outlet = isinstance(task, Lean) and holdout.kind == task.unseen
    return holdout.thinned(_MOST_TESTED_AN_OUTLET, work.seed) if by_outlet else holdout
