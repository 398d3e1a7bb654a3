"""The topic task with several labels a story."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.evaluation.cutoffs import cutoffs
from masthead.evaluation.intervals import ratio_interval, surely_positive
from masthead.evaluation.label_metrics import Tally, mean_auroc
from masthead.evaluation.result import ClassScore, Scores
from masthead.evaluation.tag_calibration import TagCalibration
from masthead.tasks.labelled import Labelled
from masthead.tasks.task import Asking, Choices, Outputs
from masthead.tasks.topic import Topic, probability_columns, shown, withheld


@dataclass(frozen=True)
class Tags:
    name: ClassVar[str] = Topic.name
    feature_roles: ClassVar[tuple[str, ...]] = Topic.feature_roles
    unseen: ClassVar[str] = Topic.unseen
    folds: ClassVar[int] = Topic.folds

    single: Topic
    """The labels, as if each tag of each story were a row."""
    calibration: TagCalibration

    def __post_init__(self) -> None:
        if not len(self.calibration.offsets) == len(self.calibration.thresholds) == self.width:
            raise ValueError("the calibration does not fit the labels")

    @property
    def width(self) -> int:
        return self.single.width

    @classmethod
    def claims(cls, column: pl.Series) -> bool:
        return column.dtype == pl.List and bool((column.list.len() > 1).any())

    @classmethod
    def read_target(cls, column: pl.Series) -> pl.Series:
        """Each row's distinct labels. A row with none counts as untagged."""
        rows, labels = _pairs(column if column.dtype == pl.List else column.reshape((-1, 1)).arr.to_list())
        pairs = (
            pl.DataFrame({"row": rows, "label": Topic.read_target(labels)})
            .drop_nulls()
            .unique(maintain_order=True)
        )
        lists = pairs.group_by("row").agg("label")
        every_row = pl.DataFrame({"row": np.arange(len(column))})
        return every_row.join(lists, on="row", how="left", maintain_order="left")["label"].rename(column.name)

    @classmethod
    def of(cls, rows: Labelled, choices: Choices) -> Self:
        single = Topic.of_labels(_pairs(rows.target)[1])
        return cls(single, TagCalibration.usual(single.width))

    def usable(self, rows: Labelled) -> Labelled:
        return rows

    def truth(self, target: pl.Series) -> NDArray[np.bool_]:
        """By row and label. Labels that the model lacks have columns after its own."""
        rows, labels = _pairs(target)
        numbers = self.single.truth(labels)
        truth = np.zeros((len(target), max(self.width, int(numbers.max(initial=0)) + 1)), np.bool_)
        truth[rows, numbers] = True
        return truth

    def calibrated(self, outputs: Outputs, rows: Labelled) -> Self:
        answered = outputs.recognised
        return replace(
            self, calibration=TagCalibration.fit(outputs.values[answered], self.truth(rows.target)[answered])
        )

    def estimates(self, outputs: Outputs) -> Outputs:
        """Each label's probability, then 1 for each label that is given and 0 for the others."""
        probabilities = self.calibration.probabilities(outputs.values)
        given = self.calibration.chosen(probabilities) & outputs.recognised[:, np.newaxis]
        return Outputs(np.hstack([probabilities, given]), outputs.recognised)

    def split(self, estimates: Outputs, labels: int) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """The probabilities, and which of as many `labels` as the truth has were given."""
        probabilities, given = np.hsplit(estimates.values, 2)
        return probabilities, np.pad(given > 0, [(0, 0), (0, labels - self.width)])

    def baseline(self, training: Labelled | None = None) -> NDArray[Any]:
        sizes = self.single.sizes if training is None else self.truth(training.target).sum(axis=0)
        return np.array(np.argmax(sizes), np.int32)

    def score(
        self, estimates: Outputs, truth: NDArray[Any], baselines: NDArray[Any], groups: NDArray[np.uint64]
    ) -> Scores:
        probabilities, given = self.split(estimates, truth.shape[1])
        commonest = baselines[:, np.newaxis] == np.arange(truth.shape[1])
        model, trivial = Tally.of_sets(truth, given), Tally.of_sets(truth, commonest)
        ranking = mean_auroc(truth[:, : self.width], probabilities)
        stated = probabilities[given[:, : self.width]]

        def figures(tally: Tally, answers: NDArray[np.bool_], auroc: float | None) -> dict[str, float | None]:
            exact = float((answers == truth).all(axis=1).mean())
            precision = float(tally.right.sum() / max(tally.predicted.sum(), 1))
            shares = {"precision": precision, "recall": tally.accuracy, "accuracy": exact}
            return {"micro_f1": tally.micro_f1, "macro_f1": tally.macro_f1, **shares, "auroc": auroc}

        def f1_terms(answers: NDArray[np.bool_]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
            return 2 * (answers & truth).sum(axis=1), answers.sum(axis=1) + truth.sum(axis=1)

        by_class = (each.tolist() for each in (model.actual, model.precision, model.recall, model.f1))
        return Scores(
            metrics=figures(model, given, ranking)
            | {"mean_confidence": float(stated.mean()) if len(stated) else None},
            baseline=figures(trivial, commonest, None if ranking is None else 0.5),
            baseline_name="always giving the commonest label",
            headline="micro_f1",
            interval=ratio_interval(*f1_terms(given), groups),
            beats_baseline=surely_positive(
                np.divide(*f1_terms(given)) - np.divide(*f1_terms(commonest)), groups
            ),
            classes=tuple(map(ClassScore, map(str, self.single.labels), *by_class)),
            cutoffs=cutoffs(
                stated, truth[given], np.where(estimates.recognised, probabilities.max(axis=1), -1)
            ),
        )

    def losses(self, estimates: Outputs, truth: NDArray[Any]) -> NDArray[np.bool_]:
        """Whether any of a row's labels is wrong or missing."""
        return np.asarray((self.split(estimates, truth.shape[1])[1] != truth).any(axis=1))

    def answers(self, outputs: Outputs, asking: Asking) -> pl.DataFrame:
        """`predicted` lists labels, likeliest first. `confidence` is the mean of their probabilities."""
        probabilities = self.calibration.probabilities(outputs.values)
        given = self.calibration.chosen(probabilities) & (
            shown(probabilities) >= (asking.min_confidence or 0)
        )
        # A row with no label sure enough keeps its likeliest, to have a confidence; it is withheld below.
        given[np.arange(len(given)), probabilities.argmax(axis=1)] = True
        rows, labels = np.nonzero(given)
        pairs = pl.DataFrame(
            {
                "row": rows,
                "predicted": pl.Series(self.single.labels).gather(labels),
                "chance": shown(probabilities[given]),
            }
        )
        answers = pairs.group_by("row", maintain_order=True).agg(
            pl.col("predicted").sort_by("chance", descending=True, maintain_order=True),
            confidence=pl.col("chance").mean().round(8),
        )
        return withheld(
            answers.drop("row").hstack(probability_columns(probabilities, self.single.labels, asking)), asking
        )


def _pairs(lists: pl.Series) -> tuple[NDArray[np.int64], pl.Series]:
    """Every item of the lists, and its row."""
    lengths = lists.list.len().fill_null(0).to_numpy()
    return np.repeat(np.arange(len(lists)), lengths), lists.explode(empty_as_null=False, keep_nulls=False)
