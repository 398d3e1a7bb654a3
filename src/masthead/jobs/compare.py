"""`compare`: recipes and settings on one hold-out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from itertools import chain, product
from pathlib import Path
from typing import Unpack, cast

import numpy as np

from masthead.archive.reading import Source
from masthead.errors import MastheadError, unknown_name
from masthead.evaluation.comparison import Comparison, Contender
from masthead.evaluation.paired import paired_test
from masthead.jobs.posing import LearningOptions, files_read, learning_from, pose
from masthead.jobs.writing import FilePath, TableOutput
from masthead.tasks.contest import Candidate, tested
from masthead.tasks.options import listed
from masthead.tasks.recipes import find_recipe
from masthead.tasks.recipes.recipe import Recipe, spelt
from masthead.tasks.tuning import for_tuning, tuned

_SWEPT_OPTIONS = ("dictionary", "feature")


@dataclass(frozen=True)
class _Entry:
    recipe: Recipe
    swept: dict[str, str]
    changes: dict[str, object]
    options: LearningOptions

    @property
    def name(self) -> str:
        return " ".join([self.recipe.name, *(f"{key}={value}" for key, value in self.swept.items())])


def compare(
    archive: Source,
    target: str | Iterable[str] | None = None,
    *,
    recipe: str | Iterable[str] | None = None,
    sweep: Mapping[str, Iterable[object]] | None = None,
    set: Mapping[str, object] | None = None,
    tune: bool = False,
    by_class: bool = False,
    output: FilePath | None = None,
    report: FilePath | None = None,
    **options: Unpack[LearningOptions],
) -> Comparison:
    """Test each `recipe`, with every combination of the values in `sweep`, on the same held-out rows.

    A key of `sweep` or `set` applies to the recipes that have it. `sweep` also takes `dictionary` and
    `feature`, with `none` for none and `+` between columns. `output` gets the result's `table`, or
    with `by_class` its figures for each class.
    """
    with learning_from(archive, options) as (source, work):
        values = _values(sweep or {})
        named = [*(set or {}).values(), *chain(*values.values())]
        destination = TableOutput(output, files_read(source, options, named), report)
        posed, silent = pose(source, listed(target), options, work), replace(work, progress=None)
        names: list[str | None] = [*dict.fromkeys(listed(recipe))] or [None]
        entries = _entries([find_recipe(posed.problem.task.name, name) for name in names], values, set or {})

        candidates = []
        for entry in entries:
            # The rows and their hold-out do not depend on the options that can be swept.
            own = pose(source, listed(target), options | entry.options, silent) if entry.options else posed
            problem = for_tuning(own.problem) if tune else own.problem
            changes = tuned(problem, entry.recipe, entry.changes, work) if tune else entry.changes
            candidates.append(Candidate(problem, entry.recipe, entry.recipe.read_settings(changes)))
        contenders, losses = [], []
        for entry, (task, trial, seconds) in zip(entries, tested(candidates, work, "Testing"), strict=True):
            evaluation = trial.evaluation(task, posed.target, len(posed.problem.rows))
            contenders.append(
                Contender(entry.name, entry.recipe.name, entry.swept, evaluation, seconds, None)
            )
            losses.append(trial.losses(task))

    best = int(np.argmin([each.mean() for each in losses]))
    comparison = Comparison(
        tuple(
            each
            if place == best
            else replace(each, against_best=paired_test(own, losses[best], entries[best].name))
            for place, (each, own) in enumerate(zip(contenders, losses, strict=True))
        )
    )
    destination.write(comparison.by_class if by_class else comparison.table)
    if report is not None:
        from masthead.reports.comparison import write_comparison_report

        write_comparison_report(Path(report), comparison)
    return comparison


def _values(sweep: Mapping[str, Iterable[object]]) -> dict[str, list[str]]:
    """As they would be typed, each once."""
    given = {
        key: each if isinstance(each, Iterable) and not isinstance(each, str) else [each]
        for key, each in sweep.items()
    }
    values = {key: [*dict.fromkeys(spelt(value).strip() for value in each)] for key, each in given.items()}
    if not all(each and all(each) for each in values.values()):
        raise MastheadError("--sweep takes KEY=V1,V2, with no value empty.")
    return values


def _entries(
    recipes: list[Recipe], values: dict[str, list[str]], fixed: Mapping[str, object]
) -> list[_Entry]:
    """Each recipe with each combination of its swept settings, all checked before any is fitted."""
    keys = {recipe.name: [each.name for each in fields(recipe.settings)] for recipe in recipes}
    known = [key for own in keys.values() for key in own]
    for key in [*(key for key in values if key not in _SWEPT_OPTIONS), *fixed]:
        if key not in known:
            raise unknown_name("setting", key, known, where=f"recipe {' or '.join(keys)}")
    entries = []
    for recipe in recipes:
        settings = keys[recipe.name]
        own = {key: each for key, each in values.items() if key in (*settings, *_SWEPT_OPTIONS)}
        for combination in product(*own.values()):
            swept = dict(zip(own, combination, strict=True))
            changes = {key: value for key, value in {**fixed, **swept}.items() if key in settings}
            options = {key: _option(key, value) for key, value in swept.items() if key not in settings}
            recipe.read_settings(changes)
            entries.append(_Entry(recipe, swept, changes, cast(LearningOptions, options)))
    return entries


def _option(key: str, value: str) -> str | list[str] | None:
    return None if value.lower() in ("none", "auto") else value.split("+") if key == "feature" else value
