"""What every task and every fitted recipe provides. Training, testing and predicting know only this."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.errors import MastheadError
from masthead.evaluation.result import Scores


class Outputs(NamedTuple):
    """What a fitted recipe says of some stories, before calibration."""

    values: NDArray[np.float32]
    """By story; for labels, a score for each class."""
    recognised: NDArray[np.bool_]
    """False where a story has nothing that the model knows."""

    def take(self, rows: NDArray[Any]) -> "Outputs":
        return Outputs(self.values[rows], self.recognised[rows])

    @classmethod
    def joined(cls, parts: "list[Outputs]") -> "Outputs":
        values, recognised = zip(*parts, strict=True)
        return cls(np.concatenate(values), np.concatenate(recognised))


class Predictor(Protocol):
    """A fitted recipe: a frozen dataclass that the model file can hold.

    Its methods get one chunk of stories, and are called from several threads at once.
    """

    @property
    def width(self) -> int:
        """How many values it gives for a story."""

    def outputs(self, stories: pl.DataFrame) -> Outputs: ...

    def explain(self, stories: pl.DataFrame, outputs: Outputs) -> pl.Series:
        """For each story, a list of the words and facts behind its answer, strongest first."""


@dataclass(frozen=True)
class Asking:
    """What the user wants of a prediction."""

    explain: bool = False
    probabilities: bool = False
    min_confidence: float | None = None

    def __post_init__(self) -> None:
        if self.min_confidence is not None and not 0 <= self.min_confidence <= 1:
            raise MastheadError(
                f"--min-confidence lies between 0 and 1, such as 0.8, not {self.min_confidence:g}."
            )


class Task(Protocol):
    """What a model knows of its target: a frozen dataclass that the model file can hold."""

    name: ClassVar[str]
    feature_roles: ClassVar[tuple[str, ...]]
    unseen: ClassVar[str]
    """The role whose values the future will not share with the archive."""

    @property
    def width(self) -> int:
        """How many values it needs from a predictor for a story."""

    @classmethod
    def read_target(cls, column: pl.Series) -> pl.Series:
        """The target's cells in this task's terms; null where there is none."""

    @classmethod
    def of(cls, target: pl.Series) -> Self:
        """The task for a target that `read_target` gave, without its nulls. Not yet calibrated."""

    def truth(self, target: pl.Series) -> NDArray[Any]:
        """Such a target as an array to fit or to score against."""

    def calibrated(self, outputs: Outputs, truth: NDArray[Any]) -> Self:
        """This task, calibrated on held-out rows."""

    def estimates(self, outputs: Outputs) -> Outputs:
        """Calibrated outputs: for labels, probabilities."""

    def baseline(self, training_truth: NDArray[Any] | None = None) -> NDArray[Any]:
        """The trivial answer of a model fitted on those rows, or on all that this task was made of."""

    def score(
        self, estimates: Outputs, truth: NDArray[Any], baselines: NDArray[Any], groups: NDArray[np.uint64]
    ) -> Scores: ...

    def answers(self, outputs: Outputs, asking: Asking) -> pl.DataFrame:
        """The columns that `predict` adds, ending in `note`: why the task withholds an answer, or null."""
