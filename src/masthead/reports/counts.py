"""The sections of a model's report that are about counts."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

import altair as alt
import numpy as np
import polars as pl

from masthead.archive.executor import Work
from masthead.reports.calibration import calibration_chart, diagonal
from masthead.reports.cases import cases
from masthead.reports.charts import ACCENT, INK, MUTED, Spec, spec
from masthead.tasks.diagnosis_counts import CountDiagnosis, count_words, forecasts
from masthead.tasks.diagnosis_words import STUDY
from masthead.tasks.task import Predictor
from masthead.tasks.training import Trial

_FEWEST_PERIODS = 3
_MOST_TICKS = 7


def count_sections(diagnosis: CountDiagnosis, predictor: Predictor, trial: Trial | None) -> dict[str, Any]:
    """The values of `counts.html`."""
    return {
        "scatter": _scatter(diagnosis),
        "points": len(diagnosis.points),
        "bands": diagnosis.bands,
        "timeline": _timeline(diagnosis) if len(diagnosis.periods) >= _FEWEST_PERIODS else None,
        "busy": diagnosis.busy,
        "calibration": calibration_chart(diagnosis.busy_chances, "Chance of being busy", "Stories that were"),
        "words": diagnosis.words,
        "cases": None,
    } | ({} if trial is None else _from_texts(predictor, trial))


def _from_texts(predictor: Predictor, trial: Trial) -> dict[str, Any]:
    rows = forecasts(trial)
    expected, low, high, actual = rows["expected", "low", "high", "actual"].to_numpy().T
    misses, in_range = np.abs(actual - expected), (low <= actual) & (actual <= high)
    worst, best = np.argsort(-misses, kind="stable"), np.argsort(2 * misses - expected, kind="stable")
    close = in_range & (2 * misses <= expected)
    ranked = {
        "worst": (worst[~in_range[worst]], actual > expected),
        "best": (best[close[best]], close),
    }
    return {
        "words": count_words(predictor, trial, STUDY, Work()),
        "cases": {
            name: [(case, rows.row(case.row, named=True)) for case in cases(predictor, trial, order, kinds)]
            for name, (order, kinds) in ranked.items()
        },
    }


def _scatter(diagnosis: CountDiagnosis) -> Spec:
    """On a scale that has room for a zero and for a heavy tail."""
    stories = pl.DataFrame(diagnosis.points, schema=["expected", "actual"], orient="row")
    bands = pl.DataFrame([asdict(band) for band in diagnosis.bands]).select("expected", "actual", "rows")
    rows = pl.concat([stories, bands], how="diagonal")
    top = float(rows["expected", "actual"].to_numpy().max()) * 1.1 or 1.0
    unit = 10.0 ** (np.ceil(np.log10(max(np.median(diagnosis.points[:, 0]), top / 1000))) - 1)
    ticks = unit * np.outer(10.0 ** np.arange(6), [1, 3]).ravel()
    ticks = ticks[ticks <= top][:: 1 if (ticks <= top).sum() < _MOST_TICKS else 2]
    scale = alt.Scale(type="symlog", constant=unit, domain=[0, top], nice=False)
    axis = alt.Axis(values=[0, *ticks.tolist()], format=",~r", labelOverlap=True)
    base = alt.Chart().encode(
        x=alt.X("expected:Q", title="Expected count", scale=scale, axis=axis),
        y=alt.Y("actual:Q", title="True count", scale=scale, axis=axis),
        tooltip=_tooltip(),
    )
    chart = alt.layer(
        base.transform_filter("!datum.rows").mark_circle(size=22, opacity=0.35, aria=False),
        diagonal(0, top),
        base.transform_filter("datum.rows").mark_line(color=INK, point={"color": INK, "size": 35}),
    )
    return spec(chart, rows, height=340)


def _timeline(diagnosis: CountDiagnosis) -> Spec:
    rows = pl.DataFrame(
        [{"time": datetime.fromisoformat(time), **asdict(band)} for time, band in diagnosis.periods.items()]
    )
    chart = (
        alt.Chart()
        .transform_calculate(Forecast="datum.expected", Actual="datum.actual")
        .transform_fold(["Forecast", "Actual"])
        .mark_line(point=True)
        .encode(
            x=alt.X("time:T", title="Published (UTC)"),
            y=alt.Y("value:Q", title="Mean count"),
            color=alt.Color("key:N").scale(domain=["Forecast", "Actual"], range=[ACCENT, MUTED]),
            tooltip=[alt.Tooltip("time:T", title="Around"), *_tooltip()],
        )
    )
    return spec(chart, rows, height=236)


def _tooltip() -> list[alt.Tooltip]:
    return [
        alt.Tooltip("expected:Q", title="Expected", format=",.1~f"),
        alt.Tooltip("actual:Q", title="Actual", format=",.1~f"),
    ]
