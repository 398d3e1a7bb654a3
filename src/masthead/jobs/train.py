"""`train`: fit, test, calibrate, and refit on everything."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Unpack

import numpy as np
import polars as pl

from masthead import notes
from masthead.archive.files import check_output
from masthead.archive.reading import Source
from masthead.errors import MastheadError
from masthead.evaluation.splits import hold_out
from masthead.jobs.reading import story_reader
from masthead.tasks.detection import choose_task
from masthead.tasks.labelled import Labelled, without
from masthead.tasks.model import Model
from masthead.tasks.options import Options, listed, open_archive, work_of
from masthead.tasks.recipes import find_recipe
from masthead.tasks.recipes.recipe import Examples
from masthead.tasks.training import self_test, try_on


def train(
    archive: Source,
    target: str,
    *,
    output: str | os.PathLike[str] | None = None,
    task: str | None = None,
    recipe: str | None = None,
    set: Mapping[str, object] | None = None,
    holdout: str | None = None,
    split: str | None = None,
    missing: str | Iterable[str] | None = None,
    **options: Unpack[Options],
) -> Model:
    """Learn the column `target` from the archive's stories. The model's test is its `evaluation`.

    `set` changes the recipe's settings. `holdout` chooses how rows are held out; `split` instead names a
    column that marks rows `train` and `test`, and then test rows are never fitted. `missing` lists values
    of the target that mean there is none. With `output`, the model is also saved there.
    """
    work, source = work_of(options), open_archive(archive, options)
    if output is not None:
        check_output(Path(output), source.paths)
    target = source.column(target)
    column = without(source.frame[target], listed(missing))
    kind = choose_task(column, task)
    chosen = find_recipe(kind.name, recipe)
    settings = chosen.read_settings(set or {})

    splitting_roles = [holdout] if holdout else [kind.unseen, "time"]
    reserved = [target, *listed(split)]
    reader = story_reader(source, options, [*kind.feature_roles, *splitting_roles], reserved)
    stories = reader.read(source, options.get("date_format"))
    if split is not None:
        stories = stories.with_columns(split=_sides(source.frame[source.column(split)]))
    rows = Labelled.of(stories, kind.read_target(column), work)
    rows, given_test = (rows, None) if split is None else _split(rows, split)

    fitted_task = kind.of(rows.target)
    held = hold_out(rows.stories, rows.hashes, kind=holdout, by=kind.unseen, seed=work.seed)
    examples = Examples(rows.stories, fitted_task.truth(rows.target), fitted_task.width)
    fit = chosen.prepare(examples, settings, work)
    fitted_task, trial = self_test(fitted_task, fit, examples, held, work)
    predictor, seen = fit(np.arange(len(rows))), np.sort(rows.hashes)
    if given_test is not None:
        trial = try_on(fitted_task, predictor, seen, given_test, work)

    model = Model(
        task=fitted_task,
        target=target,
        missing=tuple(listed(missing)),
        recipe=chosen.name,
        settings=asdict(settings),
        reader=reader.only(kind.feature_roles),
        evaluation=trial.evaluation(fitted_task, target, len(rows)),
        predictor=predictor,
        seen=seen,
    )
    if output is not None:
        model.save(output)
    return model


def _sides(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested():
        raise MastheadError(f"--split {column.name!r} must hold the words train and test.")
    return column.cast(pl.String).str.strip_chars().str.to_lowercase().str.strip_suffix("ing").fill_null("")


def _split(rows: Labelled, name: str) -> tuple[Labelled, Labelled]:
    sides = rows.stories["split"]
    training, test = (rows.where((sides == side).to_numpy()) for side in ("train", "test"))
    if not (len(training) and len(test)):
        found = ", ".join(map(repr, sides.unique(maintain_order=True).head(6)))
        raise MastheadError(
            f"--split {name!r} must mark some labelled rows train and some test. It has: {found}."
        )
    if others := len(rows) - len(training) - len(test):
        notes.warn(f"Left out {notes.counted(others, 'row')} that {name!r} marks neither train nor test.")
    return training, test
