"""`train`: fit, test, calibrate, and refit on everything."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Unpack, cast

import numpy as np

from masthead import notes
from masthead.archive.executor import Work
from masthead.archive.formats.file import EXTENSIONS, extension
from masthead.archive.reading import Source
from masthead.archive.table import Archive
from masthead.errors import MastheadError
from masthead.evaluation.paired import Paired, paired_test
from masthead.evaluation.splits import among
from masthead.jobs.posing import LearningOptions, files_read, learning_from, pose
from masthead.jobs.writing import FilePath, check_outputs
from masthead.tasks.diagnosis import diagnose
from masthead.tasks.model import Model, ModelSource, model_name, open_model
from masthead.tasks.options import given_roles, listed
from masthead.tasks.recipes import find_recipe
from masthead.tasks.task import Task
from masthead.tasks.training import Trial, try_on
from masthead.tasks.tuning import for_tuning, tuned


def train(
    archive: Source,
    target: str | Iterable[str] | None = None,
    *,
    output: FilePath | None = None,
    report: FilePath | None = None,
    recipe: str | None = None,
    set: Mapping[str, object] | None = None,
    tune: bool = False,
    like: ModelSource | None = None,
    **options: Unpack[LearningOptions],
) -> Model:
    """Learn the column `target` from the archive's stories. The model's test is its `evaluation`.

    A second target is a finer level under the first. `set` changes the recipe's settings, and `tune` searches
    for the others. `like` is an earlier model whose target, columns and settings are the defaults; the test
    then also says how that model did. With `output` the model is saved, and with `report` its test is drawn
    as an HTML page.
    """
    with learning_from(archive, options) as (source, work):
        check_outputs([output, report], [like, *files_read(source, options, (set or {}).values())])
        if output is not None and extension(Path(output).name) in EXTENSIONS:
            raise MastheadError(
                f"train writes a model, not a table such as {output}. Name it {Path(output).stem}.masthead, "
                "and make the table with predict."
            )
        old, changes = None if like is None else open_model(like), dict(set or {})
        if old is not None:
            options = _inherited(old, source, options)
            target = target or (old.targets if options.get("ratings") is None else None)
            if (recipe := recipe or old.recipe) == old.recipe and not tune:
                changes = {**old.settings, **changes}

        posed = pose(source, listed(target), options, work)
        problem, chosen = posed.problem, find_recipe(posed.problem.task.name, recipe)
        if tune:
            problem = for_tuning(problem)
            changes = tuned(problem, chosen, changes, work)
        elif work.cluster is not None:
            notes.tell("Only --tune uses the cluster, so this model is trained here.")
    work = replace(work, cluster=None)
    settings = chosen.read_settings(changes)
    fit = problem.prepare(chosen, settings, work)
    task, trial, predictor = problem.test(fit, work)
    predictor = predictor or problem.finish(fit)

    evaluation = trial.evaluation(task, posed.target, len(problem.rows))
    if old is not None:
        evaluation = replace(
            evaluation, against=_against(old, model_name(like, "the old model"), task, trial, work)
        )
    model = Model(
        task=task,
        targets=tuple(map(source.column, listed(target))),
        choices=problem.choices,
        recipe=chosen.name,
        settings=asdict(settings),
        reader=posed.reader,
        evaluation=evaluation,
        diagnosis=diagnose(task, predictor, trial, work),
        predictor=predictor,
        seen=np.sort(problem.rows.hashes),
    )
    if output is not None:
        model.save(output)
    if report is not None:
        from masthead.reports.model import write_model_report

        write_model_report(Path(report), model, trial)
    return model


def _inherited(old: Model, archive: Archive, options: LearningOptions) -> LearningOptions:
    """The options that trained the old model, under those given now."""
    reader = old.reader.for_archive(archive, given_roles(options))
    earlier: dict[str, Any] = {
        **reader.roles,
        **vars(old.choices),
        "dictionary": list(old.choices.dictionary) or None,
        "task": old.task.name,
        "feature": list(reader.features),
        "date_format": reader.date_format,
    }
    return cast(
        LearningOptions, earlier | {name: value for name, value in options.items() if value is not None}
    )


def _against(old: Model, name: str, task: Task, trial: Trial, work: Work) -> Paired | None:
    """Both models on those of the new one's test rows that the old one had not seen either."""
    rows = trial.rows
    seen = among(rows.hashes, old.seen)
    if type(old.task) is not type(task):
        notes.warn(f"No comparison with {name}: it answers another kind of question.")
        return None
    if seen.all():
        notes.warn(f"No comparison with {name}: it trained on every row of this test.")
        return None
    theirs = try_on(old.task, old.predictor, rows, seen, work)
    return paired_test(trial.losses(task)[~seen], theirs.losses(old.task), name)
