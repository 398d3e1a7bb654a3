"""Where a model is right and wrong, and why. It is all sums and top words, so the model file keeps it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, cast

from masthead.archive.executor import Work
from masthead.tasks.diagnosis_counts import CountDiagnosis
from masthead.tasks.diagnosis_labels import LabelDiagnosis, one_label_a_row
from masthead.tasks.task import Predictor, Task
from masthead.tasks.training import Trial

if TYPE_CHECKING:
    from masthead.tasks.count import Count


@dataclass(frozen=True)
class Diagnosis:
    labels: LabelDiagnosis | None = None
    counts: CountDiagnosis | None = None
    importances: dict[str, float] = field(default_factory=dict)
    """How much each input mattered, where the predictor can say."""


def diagnose(task: Task, predictor: Predictor, trial: Trial, work: Work) -> Diagnosis:
    """Of the trial's rows. Every `train` runs this, so whatever reads texts reads a small sample."""
    importances = predictor.importances() if hasattr(predictor, "importances") else {}
    plain = one_label_a_row(task, trial)
    return Diagnosis(
        labels=LabelDiagnosis.of(*plain, predictor, work) if plain else None,
        counts=CountDiagnosis.of(cast("Count", task), trial, predictor, work)
        if task.name == "count"
        else None,
        importances={name: float(weight) for name, weight in importances.items()},
    )
