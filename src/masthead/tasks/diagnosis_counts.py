"""How a count model's forecasts lay against the true counts."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.tasks.diagnosis_chances import ChanceStep, chance_steps
from masthead.tasks.diagnosis_words import GLANCE, Reading, usual_reasons
from masthead.tasks.task import Predictor
from masthead.tasks.training import Trial

if TYPE_CHECKING:
    from masthead.tasks.count import Count

_MOST_POINTS = 600
_MOST_BANDS, _MOST_PERIODS, _FEWEST_ROWS = 10, 30, 20
_END_SHARE = 0.2


@dataclass(frozen=True)
class Band:
    """Means of some rows: those with like forecasts, or those of one period."""

    rows: int
    expected: float
    actual: float
    low: float
    high: float
    covered: float
    """The share whose count lay within its range."""


@dataclass(frozen=True, eq=False)
class CountDiagnosis:
    points: NDArray[np.float64]
    """A sample of rows, each as its expected and its true count."""
    bands: tuple[Band, ...]
    """From the lowest forecasts to the highest."""
    periods: dict[str, Band]
    """By their middle time, in UTC. None without times."""
    busy: float
    busy_chances: tuple[ChanceStep, ...]
    words: dict[str, tuple[str, ...]]

    def __post_init__(self) -> None:
        if self.points.shape[1:] != (2,):
            raise ValueError("the points are not pairs")

    @classmethod
    def of(cls, task: "Count", trial: Trial, predictor: Predictor, work: Work) -> Self:
        rows = forecasts(trial)
        sample = trial.rows.hashes.argsort(kind="stable")[:_MOST_POINTS]
        bands = _means(rows, "expected", _MOST_BANDS).drop("middle")
        periods = {}
        if "time" in trial.rows.stories:
            dated = rows.with_columns(time=trial.rows.stories["time"]).drop_nulls("time")
            means = _means(dated, "time", _MOST_PERIODS).rows()
            periods = {f"{middle:%Y-%m-%dT%H:%M:%S}": Band(*figures) for middle, *figures in means}
        return cls(
            rows[sample].select("expected", "actual").to_numpy(order="c"),
            tuple(Band(*figures) for figures in bands.rows()),
            periods,
            task.busy,
            chance_steps(rows["p_busy"].to_numpy(), trial.truth >= task.busy),
            count_words(predictor, trial, GLANCE, work),
        )


def forecasts(trial: Trial) -> pl.DataFrame:
    """`predict`'s columns as they were scored, and `actual`."""
    from masthead.tasks.count import COLUMNS

    columns = dict(zip(COLUMNS, trial.estimates.values.astype(np.float64).T, strict=True))
    return pl.DataFrame(columns | {"actual": trial.truth.astype(np.float64)})


def count_words(
    predictor: Predictor, trial: Trial, reading: Reading, work: Work
) -> dict[str, tuple[str, ...]]:
    """The reasons for the `highest` forecasts and for the `lowest`."""
    expected = forecasts(trial)["expected"].to_numpy()
    low, high = np.quantile(expected, [_END_SHARE, 1 - _END_SHARE])
    ends = np.select([low == high, expected >= high, expected <= low], [-1, 0, 1], -1)
    # A text's length is among the facts, so it is read whole; and trees take long to explain.
    reading = reading._replace(opening=2**31, stories=reading.stories // 10)
    reasons = usual_reasons(predictor, trial, ends, reading, work)
    return {("highest", "lowest")[end]: words for end, words in reasons.items()}


def _means(rows: pl.DataFrame, order: str, most: int) -> pl.DataFrame:
    """Of groups of about one size. Ties stay together, or the archive's order would set groups apart."""
    groups = min(most, max(1, len(rows) // _FEWEST_ROWS))
    return (
        rows.group_by(group=(pl.col(order).rank("min").cast(pl.Int64) - 1) * groups // pl.len())
        .agg(
            pl.col(order).median().alias("middle"),
            pl.len(),
            # Rounded, since the order of a sum may vary.
            pl.col("expected", "actual", "low", "high").mean().round_sig_figs(6),
            covered=pl.col("actual").is_between("low", "high").mean(),
        )
        .sort("group")
        .drop("group")
    )
