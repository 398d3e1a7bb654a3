"""The lean task: left, centre or right, tested and calibrated on outlets that the model has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead import notes
from masthead.errors import MastheadError
from masthead.evaluation.calibration import fit_sharpness
from masthead.evaluation.intervals import standard_error, wilson
from masthead.evaluation.result import Scores
from masthead.features.stories import FEATURE
from masthead.tasks.labelled import Labelled
from masthead.tasks.lean_labels import SIDES, holds_lean, read_sides
from masthead.tasks.lean_outlets import outlets_of
from masthead.tasks.lean_weights import balanced_weights, cells_of, drawn_by
from masthead.tasks.task import Asking, Choices, Outputs, Predictor
from masthead.tasks.topic import USUAL_SHARPNESS, Topic

_CALIBRATION_DRAWS = 20_000
_HEADLINE = "balanced_accuracy"


@dataclass(frozen=True)
class StandIn:
    """One fold's model. It speaks of the training outlets that it never saw, whose ratings it cannot echo."""

    outlets: tuple[str, ...]
    predictor: Predictor


@dataclass(frozen=True)
class Lean(Topic):
    name: ClassVar[str] = "lean"
    unseen: ClassVar[str] = "outlet"

    offsets: tuple[float, ...] = ()
    """Added to each side's score, so that stories of unseen outlets favour no side on the whole."""
    outlets: tuple[str, ...] = ()
    """The keys of those it was trained on."""
    stand_ins: tuple[StandIn, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        widths = {len(self.offsets), *(each.predictor.width for each in self.stand_ins)}
        if not set(self.labels) <= set(SIDES) or widths != {self.width}:
            raise ValueError("the sides do not fit their scores")

    @classmethod
    def claims(cls, column: pl.Series) -> bool:
        return holds_lean(column)

    @classmethod
    def read_target(cls, column: pl.Series) -> pl.Series:
        return read_sides(column)

    @classmethod
    def of(cls, rows: Labelled, choices: Choices) -> Self:
        if any(name.startswith(FEATURE) for name in rows.stories.columns):
            raise MastheadError("Lean is read from the text alone, so it takes no --feature.")
        topic = Topic.of(rows, choices)
        sizes = dict(zip(topic.labels, topic.sizes, strict=True))
        sides = tuple(side for side in SIDES if side in sizes)
        outlets = outlets_of(rows.stories)
        _warn_of_few(outlets, rows.target, sides)
        return cls(
            sides,
            tuple(sizes[side] for side in sides),
            offsets=(0.0,) * len(sides),
            outlets=tuple(filter(None, outlets.unique().sort())),
        )

    def calibrated(self, outputs: Outputs, rows: Labelled) -> Self:
        """For a story of a new outlet, which is as likely to be of one side as of another."""
        answered = outputs.recognised
        if not answered.any():
            return self
        scores, truth = outputs.values[answered], self.truth(rows.target)[answered]
        cells, sides = cells_of(outlets_of(rows.stories).filter(answered), truth)
        weights = balanced_weights(cells, sides)
        # With few outlets on a side, their mean says more about them than about the model.
        fewest = np.bincount(sides, minlength=self.width).min()
        offsets = -np.average(scores, axis=0, weights=weights) * max(fewest - 1, 0) / (fewest + 1)
        drawn = drawn_by(weights, min(len(truth), _CALIBRATION_DRAWS))
        shifted = scores[drawn] + offsets.astype(np.float32)
        sharpness = fit_sharpness(shifted, truth[drawn], USUAL_SHARPNESS)
        return replace(self, offsets=tuple(offsets.tolist()), sharpness=sharpness)

    def with_stand_ins(self, predictors: Sequence[Predictor], fitted_on: Sequence[Labelled]) -> Self:
        """This task, keeping the models of the folds that held outlets out."""
        unseen = [
            sorted(set(self.outlets).difference(outlets_of(rows.stories).unique())) for rows in fitted_on
        ]
        return replace(self, stand_ins=tuple(map(StandIn, map(tuple, unseen), predictors)))

    def estimates(self, outputs: Outputs) -> Outputs:
        return super().estimates(self._shifted(outputs))

    def baseline(self, training: Labelled | None = None) -> NDArray[Any]:
        """The whole archive's commonest side. A fold's is the side that its held-out outlets most lack."""
        return super().baseline()

    def score(
        self, estimates: Outputs, truth: NDArray[Any], baselines: NDArray[Any], groups: NDArray[np.uint64]
    ) -> Scores:
        """The verdict weighs sides and outlets as training does, or a few large outlets would decide it."""
        scores, hits = super().score(estimates, truth, baselines, groups), ~self.losses(estimates, truth)
        weights = balanced_weights(*cells_of(pl.Series(groups), truth))
        share, trivial = (float(np.average(each, weights=weights)) for each in (hits, baselines == truth))
        error = standard_error(weights * (hits - share), groups)
        independent_rows = share * (1 - share) / error**2 + 1 if error else len(np.unique(groups))
        low, high = map(float, wilson(np.array(share), np.array(independent_rows)))
        return replace(
            scores,
            metrics={_HEADLINE: share} | scores.metrics,
            baseline={_HEADLINE: trivial} | scores.baseline,
            headline=_HEADLINE,
            interval=(low, high),
            beats_baseline=low > trivial,
        )

    def answers(self, outputs: Outputs, asking: Asking) -> pl.DataFrame:
        plain = Topic(self.labels, self.sizes, self.sharpness)
        answers = plain.answers(self._shifted(outputs), replace(asking, probabilities=True))
        chances = [pl.col(f"p_{side}") if side in self.labels else pl.lit(0.0) for side in SIDES]
        return answers.select(
            "predicted",
            "confidence",
            *(chance.alias(f"p_{side}") for side, chance in zip(SIDES, chances, strict=True)),
            (chances[-1] - chances[0]).round(8).alias("lean_score"),
            "note",
        )

    def _shifted(self, outputs: Outputs) -> Outputs:
        offsets: NDArray[np.float32] = np.array(self.offsets, np.float32)
        return Outputs(outputs.values + offsets, outputs.recognised)


def _warn_of_few(outlets: pl.Series, target: pl.Series, sides: Sequence[str]) -> None:
    if 2 * (outlets == "").sum() > len(outlets):
        notes.warn(
            "The stories' outlets are not known, so the test cannot hold whole outlets out, and its figure "
            "is likely too high: a model can score well by recognising them. Name the column with --outlet."
        )
    elif lone := [side for side in sides if outlets.filter(target == side).n_unique() < 2]:
        notes.warn(
            f"Only one outlet is {' and one '.join(lone)}, so the model cannot tell that side from the "
            "outlet's own habits, and no unseen outlet can test it. Add outlets."
        )
