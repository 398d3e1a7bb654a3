"""What a model of labels confuses, how sure it is, and which words it goes by."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.tasks.diagnosis_chances import ChanceStep, chance_steps
from masthead.tasks.diagnosis_words import GLANCE, Reading, usual_reasons
from masthead.tasks.levels import Levels
from masthead.tasks.tags import Tags
from masthead.tasks.task import Outputs, Predictor, Task
from masthead.tasks.topic import Topic
from masthead.tasks.training import Trial

NO_ANSWER = -1


@dataclass(frozen=True, eq=False)
class LabelDiagnosis:
    names: tuple[str, ...]
    """The model's labels, then those that only the scored rows have."""
    confusions: NDArray[np.int64]
    """A line for each pair that occurs: the true label, the answer or `NO_ANSWER`, and how many rows."""
    confidence: tuple[ChanceStep, ...]
    words: dict[str, tuple[str, ...]]

    def __post_init__(self) -> None:
        pairs = self.confusions[:, :2]
        if self.confusions.shape[1:] != (3,) or ((pairs < [0, NO_ANSWER]) | (pairs >= len(self.names))).any():
            raise ValueError("the confusions do not fit the labels")

    @classmethod
    def of(cls, task: Topic, trial: Trial, predictor: Predictor, work: Work) -> Self:
        names, (answers, confidence) = _names(task, trial), chosen_labels(trial)
        stride = len(names) + 1
        pairs, rows = np.unique(trial.truth.astype(np.int64) * stride + answers + 1, return_counts=True)
        answered = answers != NO_ANSWER
        return cls(
            names,
            np.column_stack([pairs // stride, pairs % stride - 1, rows]),
            chance_steps(confidence[answered], (answers == trial.truth)[answered]),
            label_words(names, predictor, trial, answers, GLANCE, work),
        )


def chosen_labels(trial: Trial) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """Each row's answer and its confidence."""
    probabilities, answered = trial.estimates
    best = probabilities.argmax(axis=1)
    return np.where(answered, best, NO_ANSWER), probabilities[np.arange(len(best)), best]


def label_words(
    names: tuple[str, ...],
    predictor: Predictor,
    trial: Trial,
    answers: NDArray[np.int64],
    reading: Reading,
    work: Work,
) -> dict[str, tuple[str, ...]]:
    """The reasons for each label's right answers."""
    reasons = usual_reasons(predictor, trial, np.where(answers == trial.truth, answers, -1), reading, work)
    known = set(names)
    return {names[label]: _pulling_toward(names[label], words, known) for label, words in reasons.items()}


def _pulling_toward(name: str, words: tuple[str, ...], names: set[str]) -> tuple[str, ...]:
    """A predictor may also list what pulls toward other labels, as in `death tax (right)`."""
    bare = (word.removesuffix(f" ({name})") for word in words)
    return tuple(word for word in bare if not (word.endswith(")") and word[:-1].rpartition(" (")[2] in names))


def one_label_a_row(task: Task, trial: Trial) -> tuple[Topic, Trial] | None:
    """A trial of labels as one of a plain topic. None for any other task.

    Two levels are judged by the coarse one. Tags are judged by the likeliest, which is right if the story
    has it, and is otherwise set against the first of the story's own.
    """
    if isinstance(task, Levels):
        rows = replace(trial.rows, target=trial.rows.target.struct[0])
        return task.coarse, replace(
            trial, rows=rows, estimates=task.upper(trial.estimates), truth=trial.truth[:, 0]
        )
    if isinstance(task, Tags):
        estimates = Outputs(task.split(trial.estimates, task.width)[0], trial.estimates.recognised)
        likeliest = estimates.values.argmax(axis=1)
        truth = np.where(
            trial.truth[np.arange(len(likeliest)), likeliest], likeliest, trial.truth.argmax(axis=1)
        )
        foreign = truth >= task.width
        truth[foreign] = task.width + np.unique(truth[foreign], return_inverse=True)[1]
        rows = replace(trial.rows, target=trial.rows.target.cast(pl.List(pl.String)).list.sort().list.first())
        return task.single, replace(trial, rows=rows, estimates=estimates, truth=truth)
    return (task, trial) if isinstance(task, Topic) else None


def _names(task: Topic, trial: Trial) -> tuple[str, ...]:
    foreign = np.flatnonzero(trial.truth >= task.width)
    first_of_each = foreign[np.unique(trial.truth[foreign], return_index=True)[1]]
    return (*map(str, task.labels), *trial.rows.target.gather(first_of_each).cast(pl.String))
