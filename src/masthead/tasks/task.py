"""What every task and every fitted recipe provides. Training, testing and predicting know only this."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.errors import MastheadError
from masthead.evaluation.result import Scores
from masthead.tasks.labelled import Labelled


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

    Its methods get one chunk of stories, and are called from several threads at once. A slow one may
    also have `chunk_rows`: the most stories that it wants in a chunk.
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
    busy: float | None = None

    def __post_init__(self) -> None:
        _check_amount("--busy", self.busy)
        if self.min_confidence is not None and not 0 <= self.min_confidence <= 1:
            raise MastheadError(
                f"--min-confidence lies between 0 and 1, such as 0.8, not {self.min_confidence:g}."
            )


@dataclass(frozen=True)
class Choices:
    """What the user chose when training, beyond the recipe."""

    settle: float = 3.0
    """Days after which a count is finished."""
    busy: float | None = None
    """The count that makes a story busy."""
    language: str | None = None
    dictionary: tuple[str, ...] = ()
    """Words that a segmenter must keep whole."""
    missing: tuple[str, ...] = ()
    """Values of the target that mean there is none."""
    separator: str | None = None
    """What parts the labels of one cell."""

    def __post_init__(self) -> None:
        if self.separator == "":
            raise MastheadError("--separator cannot be empty.")
        _check_amount("--settle", self.settle)
        _check_amount("--busy", self.busy)


def _check_amount(flag: str, value: float | None) -> None:
    if value is not None and not 0 <= value < math.inf:
        raise MastheadError(f"{flag} must be a number from 0 up, not {value:g}.")


class Task(Protocol):
    """What a model knows of its target: a frozen dataclass that the model file can hold."""

    name: ClassVar[str]
    feature_roles: ClassVar[tuple[str, ...]]
    """The roles that its models read."""
    unseen: ClassVar[str]
    """The role whose values the future will not share with the archive."""
    folds: ClassVar[int]
    """How many, where one cut would test too few rows or groups."""

    @property
    def width(self) -> int:
        """How many values it needs from a predictor for a story."""

    @classmethod
    def claims(cls, column: pl.Series) -> bool:
        """Whether a target's name and cells imply this task."""

    @classmethod
    def read_target(cls, column: pl.Series) -> pl.Series:
        """The target's cells in this task's terms; null where there is none."""

    @classmethod
    def of(cls, rows: Labelled, choices: Choices) -> Self:
        """The task for these training rows, some of which may not be `usable`. Not yet calibrated."""

    def usable(self, rows: Labelled) -> Labelled:
        """Those of an archive's rows that may be fitted or scored. The others are counted aloud."""

    def truth(self, target: pl.Series) -> NDArray[Any]:
        """A target that `read_target` gave, without nulls, as an array to fit or to score against."""

    def calibrated(self, outputs: Outputs, rows: Labelled) -> Self:
        """This task, calibrated on held-out rows."""

    def estimates(self, outputs: Outputs) -> Outputs:
        """Calibrated outputs: for labels, probabilities."""

    def baseline(self, training: Labelled | None = None) -> NDArray[Any]:
        """The trivial answer of a model fitted on those rows, or on all that this task was made of."""

    def score(
        self, estimates: Outputs, truth: NDArray[Any], baselines: NDArray[Any], groups: NDArray[np.uint64]
    ) -> Scores: ...

    def losses(self, estimates: Outputs, truth: NDArray[Any]) -> NDArray[Any]:
        """For paired tests and tuning: whether each label is wrong, or each count's squared error."""

    def answers(self, outputs: Outputs, asking: Asking) -> pl.DataFrame:
        """The columns that `predict` adds, ending in `note`: why the task withholds an answer, or null."""
