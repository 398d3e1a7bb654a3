"""Altair charts as plain specifications, which the browser draws at the page's width and in its own fonts.

    line = alt.Chart().mark_line().encode(x="month:T", y="posts:Q")
    write_page(..., trend=spec(line, frame))        # in the template: {{ ui.chart(trend, "Posts by month") }}

Users' text belongs in the frame's cells, never in a field's name or an expression. Colours are the
stylesheet's, so that they follow dark mode; they cannot be interpolated, so shade with opacity.
"""

import json
from typing import Any

import altair as alt
import polars as pl

Spec = dict[str, Any]

ACCENT, MUTED, BAD = "var(--accent)", "var(--muted)", "var(--bad)"
INK, PAPER, RULE = "var(--ink)", "var(--card)", "var(--rule)"
SERIES = [f"var(--series-{number})" for number in range(1, 11)]

_TEXT = {
    "labelColor": MUTED,
    "labelFontSize": 12,
    "labelLimit": 130,
    "titleColor": MUTED,
    "titleFontSize": 12,
    "titleFontWeight": 500,
}
_THEME = {
    "background": "transparent",
    "font": "system-ui, sans-serif",
    "padding": 4,
    "view": {"stroke": None},
    "mark": {"color": ACCENT},
    "text": {"color": INK},
    "rule": {"color": MUTED},
    "arc": {"stroke": PAPER},
    "range": {"category": SERIES},
    "axis": _TEXT
    | {"gridColor": RULE, "domain": False, "ticks": False, "labelPadding": 6, "titlePadding": 10},
    "axisQuantitative": {"tickCount": 5},
    "axisTemporal": {"tickCount": 5, "grid": False},
    "legend": _TEXT | {"orient": "top", "title": None},
}


def spec(chart: alt.Chart | alt.LayerChart | alt.FacetChart, rows: pl.DataFrame, height: int = 260) -> Spec:
    """A single or layered chart, made without data, with `rows` as the data of all its layers."""
    drawn = chart.to_dict(validate=False, context={"top_level": False})
    for part in (drawn, *drawn.get("layer", ())):
        part.pop("data", None)
    return drawn | {
        "data": {"values": records(rows)},
        "width": "container",
        "height": height,
        "autosize": {"type": "fit-x", "contains": "padding"},
        "config": _THEME,
    }


def records(rows: pl.DataFrame) -> list[dict[str, Any]]:
    """Rows that JSON can hold. Times lose their zone, so that every reader's browser shows the same day."""
    ready = rows.with_columns(
        pl.col(pl.Date).dt.to_string("%Y-%m-%dT00:00:00"),
        pl.col(pl.Datetime, pl.Datetime(time_zone="*")).dt.to_string("%Y-%m-%dT%H:%M:%S"),
        pl.col(pl.Float32, pl.Float64).cast(pl.Float64).round_sig_figs(6),
    )
    values: list[dict[str, Any]] = json.loads(ready.write_json())
    return values
