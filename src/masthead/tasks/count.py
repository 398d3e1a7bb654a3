"""The count task: how many comments a story will draw.

A recipe for it needs only a point forecast. Its predictor has `width = Count.width` and returns
`forecast(stories, mean=...)` or `forecast(stories, median=...)`; the other of the two, the range and the
chance of being busy then come from how held-out counts lay around its forecasts. `examples.truth` is the
counts, and `examples.task.settle` the days that one takes to finish.
"""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead import notes
from masthead.archive.numbers import holds_numbers
from masthead.archive.roles import TEXT_ROLES
from masthead.errors import MastheadError
from masthead.evaluation import count_metrics
from masthead.evaluation.count_calibration import Floats, Spread, tamed
from masthead.evaluation.intervals import surely_positive
from masthead.evaluation.result import TRIVIAL_FORECASTS, Scores
from masthead.features.history import Timeline
from masthead.features.stories import ALL_TEXT
from masthead.tasks.count_target import are_finished, is_named_like_comments, read_counts
from masthead.tasks.labelled import Labelled
from masthead.tasks.task import Asking, Choices, Outputs

COLUMNS = "expected", "median", "low", "high", "p_busy"
"""Of `Count.estimates`, and of `predict`."""
_RECENT_SHARE, _FEWEST_RECENT = 0.1, 50
_MOST_DRIFT = 1.5
"""How many times too high or too low a lone forecast may be on held-out rows, before it is pulled in."""


def forecast(
    stories: pl.DataFrame, *, mean: NDArray[Any] | None = None, median: NDArray[Any] | None = None
) -> Outputs:
    """A predictor's outputs, from either forecast or both.

    A predictor that gives both is taken to follow the site's level itself, so how far the level drifted in
    its test is not carried into its ranges.
    """
    heads = [np.full(len(stories), np.nan) if each is None else each for each in (mean, median)]
    values = np.column_stack(heads).clip(min=0).astype(np.float32)
    texts = stories[ALL_TEXT]
    return Outputs(
        values, texts.is_not_null().to_numpy() if texts.has_nulls() else np.ones(len(texts), np.bool_)
    )


@dataclass(frozen=True)
class Count:
    name: ClassVar[str] = "count"
    feature_roles: ClassVar[tuple[str, ...]] = (
        *TEXT_ROLES,
        *("bold", "time", "section", "authors", "outlet", "images", "videos"),
    )
    unseen: ClassVar[str] = "time"
    folds: ClassVar[int] = 5
    width: ClassVar[int] = 2

    usual: tuple[float, float, float, float]
    """The trivial forecasts, as in `TRIVIAL_FORECASTS`."""
    busy: float
    """The count from which a story is busy."""
    whole: bool
    """Whether all counts were whole numbers."""
    settle: float
    spread: Spread = field(default_factory=Spread)
    drift: float = 1.0
    """What a lone forecast is multiplied by, so that it agrees with a range that has followed the level."""

    @classmethod
    def claims(cls, column: pl.Series) -> bool:
        return is_named_like_comments(column.name) and holds_numbers(column)

    @classmethod
    def read_target(cls, column: pl.Series) -> pl.Series:
        return read_counts(column)

    @classmethod
    def of(cls, rows: Labelled, choices: Choices) -> Self:
        settle = float(choices.settle)
        finished = _finished(rows, settle)
        counts, recent = finished.target.to_numpy(), _recent(finished)
        if np.ptp(counts) == 0:
            raise MastheadError(
                f"Every count in {rows.target.name!r} is {counts[0]:g}, so there is nothing to forecast."
            )
        whole = bool((counts % 1 == 0).all())
        top_tenth = max(np.quantile(recent, 0.9, method="higher"), counts[counts > 0].min())
        return cls(
            _usual(finished), float(top_tenth if choices.busy is None else choices.busy), whole, settle
        )

    def usable(self, rows: Labelled) -> Labelled:
        finished = _finished(rows, self.settle)
        if young := len(rows) - len(finished):
            notes.warn(
                f"Left out {notes.counted(young, 'row')} counted less than {self.settle:g} days after "
                "publication, and so not finished. --settle changes that."
            )
        return finished

    def truth(self, target: pl.Series) -> Floats:
        return target.to_numpy()

    def calibrated(self, outputs: Outputs, rows: Labelled) -> Self:
        counts = tamed(self.truth(rows.target))
        if not np.isnan(outputs.values).any() and counts.any() and outputs.values[:, 0].any():
            counts = counts * (outputs.values[:, 0].sum(dtype=np.float64) / counts.sum())
        return replace(self, spread=Spread.of(self._scales(outputs), counts), drift=_drift(outputs, counts))

    def estimates(self, outputs: Outputs) -> Outputs:
        """By story and `COLUMNS`."""
        return Outputs(self._distribution(outputs, self.busy).T.astype(np.float32), outputs.recognised)

    def baseline(self, training: Labelled | None = None) -> Floats:
        return np.array(self.usual if training is None else _usual(training))

    def losses(self, estimates: Outputs, truth: NDArray[Any]) -> Floats:
        """The squared error of each row's `expected`."""
        return np.asarray((estimates.values[:, 0].astype(np.float64) - truth) ** 2)

    def score(
        self, estimates: Outputs, truth: NDArray[Any], baselines: NDArray[Any], groups: NDArray[np.uint64]
    ) -> Scores:
        expected, median, low, high, _ = estimates.values.astype(np.float64).T
        trivial = dict(zip(TRIVIAL_FORECASTS, baselines.T, strict=True))
        baseline: dict[str, float | None] = {}
        for prefix, usual in trivial.items():
            baseline[f"{prefix}rmse"] = count_metrics.rmse(usual, truth)
            baseline[f"{prefix}mae"] = count_metrics.mae(usual, truth)
        strongest = min(trivial, key=lambda prefix: count_metrics.rmse(trivial[prefix], truth))
        return Scores(
            metrics={
                "rmse": count_metrics.rmse(expected, truth),
                "mae": count_metrics.mae(median, truth),
                "spearman": count_metrics.spearman(median, truth),
                "coverage": count_metrics.coverage(low, high, truth),
            },
            baseline=baseline | {"spearman": 0.0, "coverage": None},
            baseline_name=f"always giving {TRIVIAL_FORECASTS[strongest]}",
            baseline_key=f"{strongest}rmse",
            headline="rmse",
            interval=count_metrics.rmse_interval(expected, truth, groups),
            beats_baseline=surely_positive(
                (trivial[strongest] - truth) ** 2 - self.losses(estimates, truth), groups
            ),
        )

    def answers(self, outputs: Outputs, asking: Asking) -> pl.DataFrame:
        if asking.probabilities or asking.min_confidence is not None:
            flag = "--probabilities" if asking.probabilities else "--min-confidence"
            raise MastheadError(
                f"{flag} is for labels. A count's doubt is in its columns low, high and p_busy."
            )
        columns = self._distribution(outputs, self.busy if asking.busy is None else asking.busy)
        answers = [
            pl.Series(name, values.astype(np.int64))
            if self.whole and name in COLUMNS[1:4]
            else pl.Series(name, _to_six_figures(values))
            for name, values in zip(COLUMNS, columns, strict=True)
        ]
        return pl.DataFrame(
            [*answers, pl.Series("note", [None], pl.String).new_from_index(0, columns.shape[1])]
        )

    def _scales(self, outputs: Outputs) -> Floats:
        """A little above the forecasts' mean, so that one of zero still has a spread."""
        mean, median = outputs.values.T.astype(np.float64)
        # Where one of the two is NaN, both of these are the other.
        middle = (np.fmin(mean, median) + np.fmax(mean, median)) / 2
        return np.asarray(middle + max(0.02 * self.usual[0], 1e-9))

    def _distribution(self, outputs: Outputs, busy: float) -> Floats:
        """By `COLUMNS` and story."""
        forecasts = self.drift * outputs.values.astype(np.float64, order="C")
        return self.spread.around(self._scales(outputs), forecasts, busy, self.whole)


def _to_six_figures(values: Floats) -> Floats:
    shift = 10 ** (5 - np.floor(np.log10(np.maximum(values, 1e-300))))
    return np.asarray(np.rint(values * shift) / shift)


def _drift(outputs: Outputs, counts: Floats) -> float:
    """Only the excess is made up: the refit on every row will have followed part of the way by itself."""
    has_mean, has_median = (not np.isnan(head).any() for head in outputs.values.T)
    given = outputs.values[:, 0 if has_mean else 1].astype(np.float64)
    if has_mean == has_median or not given.any():
        return 1.0
    ratio = counts.sum() / given.sum() if has_mean else np.median(counts[given > 0] / given[given > 0])
    return float(ratio / np.clip(ratio, 1 / _MOST_DRIFT, _MOST_DRIFT)) if ratio else 1.0


def _finished(rows: Labelled, settle: float) -> Labelled:
    finished = are_finished(rows.stories, settle)
    if not finished.any():
        raise MastheadError(
            f"No count in {rows.target.name!r} was read {settle:g} days or more after publication, so "
            "none is known to be finished. Name the column of when they were read with --collected, "
            "or lower --settle."
        )
    return rows if finished.all() else rows.take(np.flatnonzero(finished))


def _recent(rows: Labelled) -> Floats:
    """The latest counts; without times, all."""
    timeline, counts = Timeline.of(rows.stories, 0, 0), rows.target.to_numpy()
    latest = max(_FEWEST_RECENT, int(_RECENT_SHARE * timeline.dated))
    return counts[timeline.order[: timeline.dated][-latest:]] if timeline.dated else counts


def _usual(rows: Labelled) -> tuple[float, float, float, float]:
    counts, recent = rows.target.to_numpy(), _recent(rows)
    return float(counts.mean()), float(recent.mean()), float(np.median(counts)), float(np.median(recent))
