"""The report of `train` and `evaluate`."""

import os
from typing import Any

from masthead.evaluation.result import Evaluation, metric_meaning, metric_name
from masthead.reports.counts import count_sections
from masthead.reports.labels import label_sections
from masthead.reports.page import write_page
from masthead.tasks.model import Model
from masthead.tasks.training import Trial

_MOST_IMPORTANCES = 15


def write_model_report(path: str | os.PathLike[str], model: Model, trial: Trial | None = None) -> None:
    """The page of the model's `evaluation` and `diagnosis`. With their trial, it also quotes stories."""
    evaluation, diagnosis = model.evaluation, model.diagnosis
    write_page(
        path,
        "model.html",
        kind=f"{model.task.name} model",
        title=f"How well the model predicts “{evaluation.target}”",
        verdict=f"{_in_short(evaluation)} {evaluation.verdict}".strip(),
        doubtful=evaluation.doubtful,
        evaluation=evaluation,
        metrics=[(key, metric_name(key), metric_meaning(key)) for key in evaluation.metrics],
        classes=sorted(evaluation.classes, key=lambda each: -each.rows),
        labels=diagnosis.labels and label_sections(diagnosis.labels, model.task, model.predictor, trial),
        counts=diagnosis.counts and count_sections(diagnosis.counts, model.predictor, trial),
        importances=_shares(diagnosis.importances),
        about=_about(model),
    )


def _in_short(evaluation: Evaluation) -> str:
    """The verdict has its own words for a model that does not beat its baseline."""
    return "" if evaluation.doubtful else "The model beats its baseline on rows that it had not seen."


def _shares(importances: dict[str, float]) -> list[tuple[str, float]]:
    """Largest first."""
    useful = {name: weight for name, weight in importances.items() if weight > 0}
    total = sum(useful.values())
    ranked = sorted(useful, key=lambda name: -useful[name])[:_MOST_IMPORTANCES]
    return [(name, useful[name] / total) for name in ranked]


def _about(model: Model) -> list[tuple[str, Any]]:
    settings = (f"{name}={'auto' if value is None else value}" for name, value in model.settings.items())
    roles = (
        column if role == column else f"{column} ({role})" for role, column in model.reader.roles.items()
    )
    return [
        ("Predicts", model.target),
        ("Reads", ", ".join(roles)),
        ("Recipe", model.recipe),
        ("Settings", ", ".join(settings) or "none"),
        ("Rows trained on", f"{model.evaluation.training_rows:,}"),
        ("Rows tested", f"{model.evaluation.rows:,}"),
    ]
