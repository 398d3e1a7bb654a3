"""The chart of stated chances against what happened."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import polars as pl

from masthead.evaluation.intervals import share_interval
from masthead.reports.charts import ACCENT, Spec, spec
from masthead.tasks.diagnosis_chances import ChanceStep


def calibration_chart(steps: Sequence[ChanceStep], stated: str, happened: str) -> Spec | None:
    """Each step with its 95% interval, beside the diagonal. `stated` and `happened` name the axes."""
    if not steps:
        return None
    rows = pl.DataFrame(
        [(step.stated, step.came_true / step.rows, *_interval(step), step.rows) for step in steps],
        schema=["stated", "happened", "low", "high", "rows"],
        orient="row",
    )
    shares = alt.Scale(domain=[0, 1])
    base = alt.Chart().encode(x=alt.X("stated:Q", title=stated, scale=shares).axis(format="%"))
    y = alt.Y("happened:Q", title=happened, scale=shares).axis(format="%")
    tooltip = [
        alt.Tooltip("stated:Q", title=stated, format=".1%"),
        alt.Tooltip("happened:Q", title=happened, format=".1%"),
        alt.Tooltip("rows:Q", title="Rows", format=","),
    ]
    chart = alt.layer(
        base.mark_rule(color=ACCENT, opacity=0.5).encode(y="low:Q", y2="high:Q"),
        base.mark_circle(size=70, opacity=1).encode(y=y, tooltip=tooltip),
        diagonal(0, 1),
    )
    return spec(chart, rows)


def diagonal(low: float, high: float) -> alt.Chart:
    """Where a perfect model's points would lie."""
    line: alt.Chart = alt.Chart().transform_sample(1).mark_rule(strokeDash=[4, 4], aria=False)
    return line.encode(x=alt.datum(low), y=alt.datum(low), x2=alt.datum(high), y2=alt.datum(high))


def _interval(step: ChanceStep) -> tuple[float, float]:
    rows = np.arange(step.rows, dtype=np.uint64)
    return share_interval(rows < step.came_true, rows)
