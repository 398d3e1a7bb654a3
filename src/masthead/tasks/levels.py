"""The topic task on two levels: a coarse label, and a fine one under it."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead import notes
from masthead.errors import MastheadError
from masthead.evaluation.calibration import fit_sharpness, softmax
from masthead.evaluation.label_metrics import Tally, auroc
from masthead.evaluation.result import Scores
from masthead.tasks.labelled import Labelled
from masthead.tasks.task import Asking, Choices, Outputs
from masthead.tasks.topic import MOST_LABELS, USUAL_SHARPNESS, Label, Topic, probability_columns, shown

NO_LABEL = -1
_OUT_OF_REACH = np.float32(-1e4)


@dataclass(frozen=True)
class Levels:
    """Predictors give the coarse labels' scores, then the fine ones'. A fine label is known by its parent
    too, so `Other` under two sections is two labels."""

    name: ClassVar[str] = Topic.name
    feature_roles: ClassVar[tuple[str, ...]] = Topic.feature_roles
    unseen: ClassVar[str] = Topic.unseen
    folds: ClassVar[int] = Topic.folds

    coarse: Topic
    fine_labels: tuple[Label, ...]
    parents: tuple[int, ...]
    """Each fine label's coarse one, in rising order."""
    fine_sizes: tuple[int, ...]
    fine_sharpness: float = USUAL_SHARPNESS

    def __post_init__(self) -> None:
        under_coarse = all(0 <= parent < self.coarse.width for parent in self.parents)
        if not (under_coarse and len(self.fine_labels) == len(self.parents) == len(self.fine_sizes)):
            raise ValueError("the fine labels do not fit the coarse ones")

    @property
    def width(self) -> int:
        return self.coarse.width + len(self.fine_labels)

    @classmethod
    def claims(cls, column: pl.Series) -> bool:
        return column.dtype == pl.Struct

    @classmethod
    def read_target(cls, column: pl.Series) -> pl.Series:
        """From a struct of the two columns. A row needs only its coarse label."""
        coarse, fine = map(Topic.read_target, column.struct.unnest())
        both = pl.DataFrame([coarse, fine]).to_struct(column.name)
        return pl.select(pl.when(coarse.is_not_null()).then(both)).to_series().rename(column.name)

    @classmethod
    def of(cls, rows: Labelled, choices: Choices) -> Self:
        upper, lower = rows.target.struct.unnest()
        coarse = Topic.of_labels(upper)
        pairs = pl.DataFrame({"parent": coarse.truth(upper), "label": lower}).drop_nulls()
        parents, labels, sizes = pairs.group_by("parent", "label").len().sort("parent", "label")
        if not 2 <= len(labels) <= MOST_LABELS:
            raise MastheadError(
                f"The finer level {lower.name!r} needs 2 to {MOST_LABELS:,} labels, and has {len(labels):,}."
            )
        if labels.n_unique() < coarse.width and 2 * labels.n_unique() < len(labels):
            notes.warn(
                f"{lower.name!r} has fewer labels than {upper.name!r}. The coarse --target comes first."
            )
        return cls(coarse, tuple(labels), tuple(parents), tuple(sizes))

    def usable(self, rows: Labelled) -> Labelled:
        return rows

    def truth(self, target: pl.Series) -> NDArray[np.int32]:
        """By row: the coarse label's number, and the fine one's or `NO_LABEL`. One number past the model's
        own stands for every fine label that it lacks."""
        upper, lower = target.struct.unnest()
        coarse = self.coarse.truth(upper)
        labels = pl.Series(self.fine_labels).cast(pl.String)
        own = pl.DataFrame({"parent": np.array(self.parents, np.int32), "label": labels}).with_row_index(
            "fine"
        )
        found = pl.DataFrame({"parent": coarse, "label": lower.cast(pl.String)}).join(
            own, on=["parent", "label"], how="left", maintain_order="left"
        )
        fine = np.where(lower.is_null(), NO_LABEL, found["fine"].cast(pl.Int32).fill_null(len(labels)))
        return np.column_stack([coarse, fine]).astype(np.int32)

    def upper(self, outputs: Outputs) -> Outputs:
        """The coarse level's part of outputs or estimates."""
        return Outputs(outputs.values[:, : self.coarse.width], outputs.recognised)

    def calibrated(self, outputs: Outputs, rows: Labelled) -> Self:
        parent, fine = self.truth(rows.target).T
        coarse = self.coarse.calibrated(self.upper(outputs), replace(rows, target=rows.target.struct[0]))
        with_choice = np.bincount(self.parents, minlength=self.coarse.width)[parent] > 1
        known = outputs.recognised & (fine != NO_LABEL) & with_choice
        scores = self._among_children(outputs.values[known], parent[known])
        return replace(
            self, coarse=coarse, fine_sharpness=fit_sharpness(scores, fine[known], USUAL_SHARPNESS)
        )

    def estimates(self, outputs: Outputs) -> Outputs:
        """The coarse probabilities, then each shared out among its fine labels."""
        coarse, parents = self.coarse.estimates(self.upper(outputs)).values, np.array(self.parents)
        fine = outputs.values[:, self.coarse.width :].copy()
        for parent in set(self.parents):
            own = slice(*parents.searchsorted([parent, parent + 1]))
            fine[:, own] = softmax(fine[:, own], self.fine_sharpness) * coarse[:, [parent]]
        return Outputs(np.hstack([coarse, fine]), outputs.recognised)

    def baseline(self, training: Labelled | None = None) -> NDArray[Any]:
        if training is None:
            return np.array([self.coarse.baseline(), np.argmax(self.fine_sizes)], np.int32)
        by_level = self.truth(training.target).T
        return np.array(
            [np.bincount(level[level != NO_LABEL], minlength=1).argmax() for level in by_level], np.int32
        )

    def score(
        self, estimates: Outputs, truth: NDArray[Any], baselines: NDArray[Any], groups: NDArray[np.uint64]
    ) -> Scores:
        """The coarse level's scores, with `_fine` figures for the rows that have a fine label."""
        scores = self.coarse.score(self.upper(estimates), truth[:, 0], baselines[:, 0], groups)
        if not (rows := truth[:, 1] != NO_LABEL).any():
            return scores
        fine, classes = truth[rows, 1], len(self.fine_labels) + 1
        ranking = auroc(fine, estimates.values[rows, self.coarse.width :])

        def figures(answers: NDArray[Any], ranking: float | None) -> dict[str, float | None]:
            tally = Tally.of(fine, answers[rows], classes)
            return {"accuracy_fine": tally.accuracy, "macro_f1_fine": tally.macro_f1, "auroc_fine": ranking}

        return replace(
            scores,
            metrics=scores.metrics | figures(self._fine_answers(estimates), ranking),
            baseline=scores.baseline | figures(baselines[:, 1], None if ranking is None else 0.5),
        )

    def losses(self, estimates: Outputs, truth: NDArray[Any]) -> NDArray[np.bool_]:
        """Whether the finest label that the row has is wrong."""
        wrong_coarse = self.coarse.losses(self.upper(estimates), truth[:, 0])
        return np.where(truth[:, 1] == NO_LABEL, wrong_coarse, self._fine_answers(estimates) != truth[:, 1])

    def answers(self, outputs: Outputs, asking: Asking) -> pl.DataFrame:
        """`confidence_fine` is the chance that both levels are right."""
        coarse, estimates = self.coarse.answers(self.upper(outputs), asking), self.estimates(outputs)
        probabilities, best = estimates.values[:, self.coarse.width :], self._fine_answers(estimates)
        confidence = pl.when(pl.Series(best != NO_LABEL)).then(
            pl.Series(shown(probabilities[np.arange(len(best)), best]))
        )
        sure = confidence >= (asking.min_confidence or 0)
        names = [
            f"{self.coarse.labels[up]}/{own}" for up, own in zip(self.parents, self.fine_labels, strict=True)
        ]
        return coarse.select(
            "predicted",
            "confidence",
            pl.when(sure).then(pl.Series(self.fine_labels).gather(best)).alias("predicted_fine"),
            confidence.alias("confidence_fine"),
            *coarse[:, 2:-1],
            *probability_columns(probabilities, names, asking),
            "note",
        )

    def _among_children(self, values: NDArray[np.float32], parent: NDArray[Any]) -> NDArray[np.float32]:
        """The fine values, with those under another coarse label than each row's put out of reach."""
        return np.where(
            np.array(self.parents) == parent[:, np.newaxis], values[:, self.coarse.width :], _OUT_OF_REACH
        )

    def _fine_answers(self, estimates: Outputs) -> NDArray[np.int64]:
        """The likeliest child of the likeliest coarse label, if it has any."""
        parent = self.upper(estimates).values.argmax(axis=1)
        best = self._among_children(estimates.values, parent).argmax(axis=1)
        return np.where(np.isin(parent, self.parents) & estimates.recognised, best, NO_LABEL)
