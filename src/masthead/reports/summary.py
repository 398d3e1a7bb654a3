"""The report of `predict --by`."""

import os

import altair as alt
import polars as pl

from masthead.notes import counted
from masthead.reports.charts import ACCENT, Spec, spec
from masthead.reports.page import write_page
from masthead.tasks.summary import EXPECTED, LEAN_SCORE, SHARE, Summary
from masthead.tasks.summary_groups import MONTH

_MOST_GROUPS = 60
_MOST_MONTHS = 600
_MOST_LABELS = 6
_LINE_HEIGHT = 22
_SLIGHT = 0.05
"""A lean nearer to zero than this is not worth a verdict, however sure."""
_SUBJECTS = {LEAN_SCORE: "Lean", EXPECTED: "Forecast", SHARE: "Topics"}
_AXES = {
    LEAN_SCORE: "← left  ·  lean score  ·  right →",
    EXPECTED: "Mean forecast",
    SHARE: "Share of stories",
}


def write_summary_report(path: str | os.PathLike[str], summary: Summary) -> None:
    table = summary.table.rename({summary.by: "group"}).rename({summary.measure: "value"}).drop_nulls("value")
    over_time = summary.by == MONTH and bool(
        table["group"].cast(pl.String).str.contains(r"^\d{4}-\d\d$").all()
    )
    table = table.with_columns(pl.col("group").cast(pl.String).fill_null("(none)"))
    groups = table.unique("group", maintain_order=True).sort("stories", descending=True, maintain_order=True)
    largest = groups["group"].head(_MOST_MONTHS if over_time else _MOST_GROUPS)
    shown = table.filter(pl.col("group").is_in(largest.implode()))
    if summary.measure == SHARE:
        labels = table.group_by("predicted", maintain_order=True).agg(
            size=(pl.col("value") * pl.col("stories")).sum()
        )
        commonest = labels.sort("size", descending=True, maintain_order=True)["predicted"].head(_MOST_LABELS)
        parts = {str(label): shown.filter(pl.col("predicted") == label) for label in commonest}
        shown = shown.filter(pl.int_range(pl.len()).over("group") < _MOST_LABELS)
    else:
        shown = shown if over_time else shown.sort("value", maintain_order=True)
        parts = {_SUBJECTS[summary.measure]: shown}
    draw = _by_month if over_time else _on_an_axis
    write_page(
        path,
        "summary.html",
        kind="summary",
        title=f"{_SUBJECTS[summary.measure]} by {summary.by}",
        verdict=_verdict(summary, table, len(groups)),
        summary=summary,
        charts=[(name, draw(rows, summary.measure)) for name, rows in parts.items()],
        rows=shown.to_dicts(),
        left_off=len(groups) - len(largest),
    )


def _verdict(summary: Summary, table: pl.DataFrame, groups: int) -> str:
    within = f", compared on the same values of “{summary.within}”" if summary.within else ""
    counts = f"{counted(summary.stories, 'story', 'stories')} in {counted(groups, 'group')}{within}."
    if summary.measure != LEAN_SCORE:
        return counts
    left, right = int((table["high"] < -_SLIGHT).sum()), int((table["low"] > _SLIGHT).sum())
    neither = groups - left - right
    sides = f"Clearly left of −{_SLIGHT}: {left:,}. Clearly right of {_SLIGHT}: {right:,}."
    return f"{counts} {sides} Neither: {neither:,}."


def _on_an_axis(rows: pl.DataFrame, measure: str) -> Spec:
    rows = rows.sort("value", descending=measure != LEAN_SCORE, maintain_order=True)
    order = alt.EncodingSortField("place", op="min")
    base = alt.Chart().encode(
        y=alt.Y("group:N", sort=order, title=None, axis=alt.Axis(grid=True, labelLimit=200)),
        tooltip=_tooltip(),
    )
    axis = alt.Axis(orient="top", format="%" if measure == SHARE else "~r")
    along = alt.X("value:Q", title=_AXES[measure], scale=_scale(rows, measure), axis=axis)
    layers = [
        base.mark_point(filled=True, size=70, opacity=1).encode(x=along),
        base.mark_rule(color=ACCENT, strokeWidth=2, opacity=0.5, clip=True).encode(x="low:Q", x2="high:Q"),
    ]
    if measure == LEAN_SCORE:
        layers.append(alt.Chart().mark_rule().encode(x=alt.datum(0)))
    return spec(alt.LayerChart(layer=layers), rows.with_row_index("place"), _LINE_HEIGHT * max(len(rows), 2))


def _by_month(rows: pl.DataFrame, measure: str) -> Spec:
    rows = rows.with_columns(month=pl.col("group").str.to_date("%Y-%m", strict=False)).drop_nulls("month")
    base = alt.Chart().encode(x=alt.X("month:T", title=None), tooltip=_tooltip())
    axis = alt.Axis(format="%" if measure == SHARE else "~r")
    along = alt.Y("value:Q", title=_AXES[measure], scale=_scale(rows, measure), axis=axis)
    layers = [
        base.mark_point(filled=True, opacity=1).encode(y=along),
        base.mark_rule(color=ACCENT, opacity=0.5, clip=True).encode(y="low:Q", y2="high:Q"),
    ]
    return spec(alt.LayerChart(layer=layers), rows)


def _scale(rows: pl.DataFrame, measure: str) -> alt.Scale:
    """Set by the means, since a tiny group's interval can be as wide as all that is possible."""
    reach = 1.3 * float(rows.select(pl.col("value").abs().max().fill_null(0)).item())
    if measure == LEAN_SCORE:
        reach = min(max(reach, 0.25), 1)
        return alt.Scale(domain=[-reach, reach])
    return alt.Scale(domain=[0, min(reach, 1) if measure == SHARE else reach or 1])


def _tooltip() -> list[alt.Tooltip]:
    figures = [alt.Tooltip(f"{name}:Q", format=".3~r") for name in ("value", "low", "high")]
    return [alt.Tooltip("group:N"), alt.Tooltip("stories:Q"), *figures]
