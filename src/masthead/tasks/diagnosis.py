"""Where a model is right and wrong, and why. It is all sums and top words, so the model file keeps it."""

from dataclasses import dataclass, field

from masthead.archive.executor import Work
from masthead.tasks.diagnosis_labels import LabelDiagnosis
from masthead.tasks.task import Predictor, Task
from masthead.tasks.topic import Topic
from masthead.tasks.training import Trial


@dataclass(frozen=True)
class Diagnosis:
    labels: LabelDiagnosis | None = None
    importances: dict[str, float] = field(default_factory=dict)
    """How much each input mattered, where the predictor can say."""


def diagnose(task: Task, predictor: Predictor, trial: Trial, work: Work) -> Diagnosis:
    """Of the trial's rows. Every `train` runs this, so whatever reads texts reads a small sample."""
    importances = predictor.importances() if hasattr(predictor, "importances") else {}
    return Diagnosis(
        labels=LabelDiagnosis.of(task, predictor, trial, work) if isinstance(task, Topic) else None,
        importances={name: float(weight) for name, weight in importances.items()},
    )
