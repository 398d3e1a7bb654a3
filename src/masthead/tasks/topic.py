"""The topic task: one label a story."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead import notes
from masthead.archive.cells import is_missing, spread_sample
from masthead.archive.numbers import holds_numbers
from masthead.archive.roles import TEXT_ROLES
from masthead.errors import MastheadError
from masthead.evaluation.calibration import fit_sharpness, softmax
from masthead.evaluation.cutoffs import cutoffs
from masthead.evaluation.intervals import share_interval, surely_positive
from masthead.evaluation.label_metrics import Tally, auroc
from masthead.evaluation.result import ClassScore, Scores
from masthead.tasks.labelled import Labelled
from masthead.tasks.task import Asking, Choices, Outputs

Label = str | int | float | bool

MOST_LABELS = 5000
USUAL_SHARPNESS = 3.5
"""About what calibration finds for margins, on archives of many kinds."""
_FEW_ROWS_A_LABEL = 5
_UNSORTED = r"(?i)\A(?:un(?:categori[sz]ed|classified|sorted|assigned|labell?ed)|no category|未分[类類])\z"


@dataclass(frozen=True)
class Topic:
    name: ClassVar[str] = "topic"
    feature_roles: ClassVar[tuple[str, ...]] = TEXT_ROLES
    unseen: ClassVar[str] = "user"
    folds: ClassVar[int] = 5

    labels: tuple[Label, ...]
    """Sorted, and of the type that the archive had."""
    sizes: tuple[int, ...]
    """Training rows of each label."""
    sharpness: float = USUAL_SHARPNESS

    def __post_init__(self) -> None:
        if len(self.labels) != len(self.sizes) or len(set(map(type, self.labels))) != 1:
            raise ValueError("the labels do not fit their sizes")

    @property
    def width(self) -> int:
        return len(self.labels)

    @classmethod
    def claims(cls, column: pl.Series) -> bool:
        """Words, and numbers with a leading zero, which are codes."""
        sample = spread_sample(column, 2000)
        return not holds_numbers(sample) or sample.cast(pl.String).str.contains(r"^\s*0\d").any()

    @classmethod
    def read_target(cls, column: pl.Series) -> pl.Series:
        if column.dtype.is_float():
            # pandas turns whole numbers into floats as soon as one is missing.
            column = column.fill_nan(None)
            return column.cast(pl.Int64) if ((column % 1 == 0) & (column.abs() < 2**53)).all() else column
        if column.dtype.is_integer() or column.dtype == pl.Boolean:
            return column
        if column.dtype == pl.List and (column.list.len() <= 1).all():
            return cls.read_target(column.list.first())
        if column.dtype.is_nested():
            raise MastheadError(
                f"Column {column.name!r} has several values in a row, where one label is needed."
            )
        return column.cast(pl.String).str.strip_chars().str.normalize("NFC").replace("", None)

    @classmethod
    def of(cls, rows: Labelled, choices: Choices) -> Self:
        return cls.of_labels(rows.target)

    @classmethod
    def of_labels(cls, target: pl.Series) -> Self:
        labels, sizes = target.rename("label").value_counts().sort("label")
        if len(labels) < 2:
            raise MastheadError(
                f"Column {target.name!r} has only one class, {labels[0]!r}. A model needs at least two."
            )
        if len(labels) > MOST_LABELS:
            raise MastheadError(
                f"Column {target.name!r} has {len(labels):,} labels, and the limit is {MOST_LABELS:,}. "
                "Is it the right --target?"
            )
        _warn_of_doubtful(labels, sizes)
        return cls(tuple(labels), tuple(sizes))

    def usable(self, rows: Labelled) -> Labelled:
        return rows

    def truth(self, target: pl.Series) -> NDArray[np.int32]:
        """Each label's number. Labels that the model lacks are numbered after its own."""
        own, names = pl.Series(self.labels).cast(pl.String), target.cast(pl.String)
        if isinstance(self.labels[0], bool):
            names = names.str.to_lowercase()
        others = names.filter(~names.is_in(own.implode())).unique().sort()
        if len(others):
            notes.warn(
                f"The model lacks {notes.counted(len(others), 'label')} of these rows, such as {others[0]!r}."
            )
        return names.cast(pl.Enum(pl.concat([own, others]))).to_physical().cast(pl.Int32).to_numpy()

    def calibrated(self, outputs: Outputs, rows: Labelled) -> Self:
        answered, truth = outputs.recognised, self.truth(rows.target)
        return replace(
            self, sharpness=fit_sharpness(outputs.values[answered], truth[answered], USUAL_SHARPNESS)
        )

    def estimates(self, outputs: Outputs) -> Outputs:
        return Outputs(softmax(outputs.values, self.sharpness), outputs.recognised)

    def baseline(self, training: Labelled | None = None) -> NDArray[Any]:
        sizes = self.sizes if training is None else np.bincount(self.truth(training.target))
        return np.array(np.argmax(sizes), np.int32)

    def score(
        self, estimates: Outputs, truth: NDArray[Any], baselines: NDArray[Any], groups: NDArray[np.uint64]
    ) -> Scores:
        probabilities, answered = estimates
        predicted = _predicted(estimates)
        classes = max(self.width, int(truth.max()) + 1)
        model, baseline = Tally.of(truth, predicted, classes), Tally.of(truth, baselines, classes)
        ranking = auroc(truth, probabilities)
        highest = np.where(answered, probabilities.max(axis=1), -1)
        confidence = float(highest[answered].mean(dtype=np.float64)) if answered.any() else None
        by_class = (each.tolist() for each in (model.actual, model.precision, model.recall, model.f1))
        return Scores(
            metrics={
                "accuracy": model.accuracy,
                "macro_f1": model.macro_f1,
                "auroc": ranking,
                "mean_confidence": confidence,
            },
            baseline={
                "accuracy": baseline.accuracy,
                "macro_f1": baseline.macro_f1,
                "auroc": None if ranking is None else 0.5,
            },
            baseline_name="always giving the commonest label",
            headline="accuracy",
            interval=share_interval(predicted == truth, groups),
            beats_baseline=surely_positive((predicted == truth) - (baselines == truth).astype(float), groups),
            classes=tuple(map(ClassScore, map(str, self.labels), *by_class)),
            cutoffs=cutoffs(highest[answered], (predicted == truth)[answered], highest),
        )

    def losses(self, estimates: Outputs, truth: NDArray[Any]) -> NDArray[np.bool_]:
        return np.asarray(np.not_equal(_predicted(estimates), truth))

    def answers(self, outputs: Outputs, asking: Asking) -> pl.DataFrame:
        probabilities = self.estimates(outputs).values
        best = outputs.values.argmax(axis=1)
        answers = pl.DataFrame(
            {
                "predicted": pl.Series(self.labels)[best],
                "confidence": shown(probabilities[np.arange(len(best)), best]),
            }
        )
        return withheld(answers.hstack(probability_columns(probabilities, self.labels, asking)), asking)


def probability_columns(
    probabilities: NDArray[np.float32], labels: Iterable[Label], asking: Asking
) -> list[pl.Series]:
    """A column for each label, if they were asked for."""
    if not asking.probabilities:
        return []
    return [
        pl.Series(f"p_{label}", column) for label, column in zip(labels, shown(probabilities).T, strict=True)
    ]


def withheld(answers: pl.DataFrame, asking: Asking) -> pl.DataFrame:
    """The answers with their `note`, and no `predicted` where the `confidence` is too low."""
    if asking.min_confidence is None:
        return answers.with_columns(note=pl.lit(None, pl.String))
    unsure = pl.col("confidence") < asking.min_confidence
    return answers.with_columns(
        predicted=pl.when(~unsure).then("predicted"),
        note=pl.when(unsure).then(pl.lit(f"confidence under --min-confidence {asking.min_confidence:g}")),
    )


def _predicted(estimates: Outputs) -> NDArray[np.int32]:
    return np.where(estimates.recognised, estimates.values.argmax(axis=1), -1).astype(np.int32)


def shown(probabilities: NDArray[np.float32]) -> NDArray[np.float64]:
    """To the digits that single precision has, so that tables are not filled with noise."""
    return probabilities.astype(np.float64).round(8)


def placeholders(labels: pl.Series) -> pl.Series:
    """Those labels that probably mean that a row has none."""
    names = labels.cast(pl.String)
    return names.filter(is_missing(names) | names.str.contains(_UNSORTED))


def _warn_of_doubtful(labels: pl.Series, sizes: pl.Series) -> None:
    for label in placeholders(labels):
        notes.warn(f"Learning {label!r} as a label. If it means that there is none, add --missing={label!r}.")
    if len(rare := labels.filter(sizes < _FEW_ROWS_A_LABEL)):
        notes.warn(
            f"Fewer than {_FEW_ROWS_A_LABEL} rows for {notes.counted(len(rare), 'label')}, "
            f"such as {rare[0]!r}: too few to learn or to test, so figures for them mean little."
        )
    spellings = Counter(str(label).casefold() for label in labels)
    if alike := [label for label in labels if spellings[str(label).casefold()] > 1]:
        notes.warn(f"Labels that differ only in case are kept apart: {', '.join(map(repr, alike[:6]))}.")
