"""`evaluate`: a model's scores."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from masthead.archive.reading import Source
from masthead.errors import MastheadError
from masthead.evaluation.paired import paired_test
from masthead.evaluation.result import Evaluation
from masthead.evaluation.splits import among
from masthead.jobs.writing import FilePath, check_outputs
from masthead.tasks.diagnosis import diagnose
from masthead.tasks.model import ModelSource, model_name, open_model
from masthead.tasks.options import Options, listed, open_archive, work_of
from masthead.tasks.training import try_on


def evaluate(
    model: ModelSource,
    archive: Source | None = None,
    *,
    target: str | Iterable[str] | None = None,
    ratings: Source | None = None,
    against: ModelSource | None = None,
    report: FilePath | None = None,
    **options: Unpack[Options],
) -> Evaluation:
    """Scores on the archive's labelled rows, or without an archive the model's own test.

    `target` names the column of right answers, if it is not called as it was in training; `ratings` rates
    outlets instead. `against` adds a paired test with another model. Rows whose text either model trained
    on are left out. With `report`, the scores are also drawn as an HTML page.
    """
    work, opened, trial = work_of(options), open_model(model), None
    source = None if archive is None else open_archive(archive, options)
    check_outputs([report], [*(source.paths if source else ()), model, against, ratings])
    if source is not None:
        other = None if against is None else open_model(against)
        if other is not None and type(other.task) is not type(opened.task):
            raise MastheadError("--against needs a model of the same task, with as many labels a row.")
        targets = listed(target) or (opened.targets if ratings is None else ())
        rows = opened.labelled(source, targets, ratings, options, work)
        seen = among(rows.hashes, opened.seen) | (False if other is None else among(rows.hashes, other.seen))
        trial = try_on(opened.task, opened.predictor, rows, seen, work)
        evaluation = trial.evaluation(opened.task, rows.target.name, opened.evaluation.training_rows)
        if other is not None:
            # The other model may read other columns, but it is asked about the very same rows.
            stories = other.stories(source, options, targets)[rows.places]
            theirs = try_on(other.task, other.predictor, replace(rows, stories=stories), seen, work)
            test = paired_test(
                trial.losses(opened.task), theirs.losses(other.task), model_name(against, "the other")
            )
            evaluation = replace(evaluation, against=test)
        opened = replace(opened, evaluation=evaluation)
    elif against is not None:
        raise MastheadError("--against needs an archive of rows that neither model has seen.")

    if report is not None:
        from masthead.reports.model import write_model_report

        if trial is not None:
            opened = replace(opened, diagnosis=diagnose(opened.task, opened.predictor, trial, work))
        write_model_report(Path(report), opened, trial)
    return opened.evaluation
