"""The page of `check`: each finding with its remedy and its rows, then the archive at a glance."""

import os
from collections.abc import Sequence
from pathlib import Path

import altair as alt
import polars as pl

from masthead.audit.result import Audit
from masthead.audit.subject import Subject
from masthead.audit.target import Target, label_pairs
from masthead.audit.times import credible_days
from masthead.reports.charts import Spec, spec
from masthead.reports.page import write_page

_ROWS, _OPENING = 50, 130
_LABELS = 40
_PERIODS = (("day", "1d", 120), ("week", "1w", 800), ("month", "1mo", 4000), ("quarter", "1q", 11_000))
"""Each with the longest span, in days, that it serves."""


def write_report(
    path: str | os.PathLike[str], audit: Audit, subject: Subject, targets: Sequence[Target]
) -> None:
    write_page(
        path,
        "audit.html",
        kind="Audit",
        title=f"Audit of {Path(audit.archive).name}",
        verdict=audit.verdict,
        doubtful=not audit.clean,
        audit=audit,
        findings=[(finding, audit.examples(finding, _ROWS, _OPENING)) for finding in audit.findings],
        timeline=_timeline(credible_days(subject).drop_nulls()),
        labels=[_labels(target) for target in targets if target.shape != "count"],
    )


def _timeline(days: pl.Series) -> tuple[str, Spec] | None:
    """The period of a bar, and the chart of rows in each."""
    if days.n_unique() < 2:
        return None
    span = (days.sort()[-1] - days.sort()[0]).days
    period, every = next(((name, every) for name, every, most in _PERIODS if span <= most), ("year", "1y"))
    bars = days.dt.truncate(every).rename("from").value_counts(name="rows").sort("from")
    chart = (
        alt.Chart()
        .mark_rect(x2Offset=-0.5)
        .encode(
            x=alt.X("from:T", title=None),
            x2="to:T",
            y=alt.Y("rows:Q", title=f"Rows a {period}"),
            y2=alt.datum(0),
            tooltip=["from:T", alt.Tooltip("rows:Q", format=",")],
        )
    )
    return period, spec(chart, bars.with_columns(to=pl.col("from").dt.offset_by(every)), height=200)


def _labels(target: Target) -> tuple[str, int, list[tuple[str, int]]]:
    """The column, how many labels it has, and the commonest with their rows."""
    sizes = (
        label_pairs(target.values)["label"].value_counts().sort("count", "label", descending=[True, False])
    )
    return target.name, len(sizes), sizes.head(_LABELS).rows()
