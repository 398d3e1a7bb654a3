"""The report of `compare`."""

import os
from typing import Any

import altair as alt
import polars as pl

from masthead.evaluation.comparison import Comparison, Contender
from masthead.evaluation.result import metric_meaning, metric_name
from masthead.reports.charts import ACCENT, MUTED, RULE, Spec, spec
from masthead.reports.page import write_page

_MOST_LABELS = 40


def write_comparison_report(path: str | os.PathLike[str], comparison: Comparison) -> None:
    best = comparison.best.evaluation
    ranked = _best_first(comparison)
    write_page(
        path,
        "comparison.html",
        kind="comparison",
        title=f"Which recipe best predicts “{best.target}”",
        verdict=comparison.verdict,
        doubtful=best.doubtful,
        best=best,
        contenders=ranked,
        headline=metric_name(best.headline),
        meaning=metric_meaning(best.headline),
        metrics={key: metric_name(key) for key in best.metrics},
        scores=_scores(ranked),
        slowest=max(each.seconds for each in ranked),
        **_by_label(ranked),
    )


def _best_first(comparison: Comparison) -> list[Contender]:
    def distance(contender: Contender) -> tuple[bool, float]:
        return contender.against_best is not None, abs(_score(contender) - _score(comparison.best))

    return sorted(comparison.contenders, key=distance)


def _score(contender: Contender) -> float:
    return contender.evaluation.metrics[contender.evaluation.headline] or 0.0


def _scores(ranked: list[Contender]) -> Spec:
    """Each name stands above its own interval, where a phone has room for it too."""
    best = ranked[0].evaluation
    rows = pl.DataFrame(
        [
            *((each.name, _score(each), *each.evaluation.interval, True) for each in ranked),
            ("baseline", best.baseline_of(best.headline), None, None, False),
        ],
        schema={"name": pl.String}
        | dict.fromkeys(["score", "low", "high"], pl.Float64)
        | {"model": pl.Boolean},
        orient="row",
    ).with_row_index("place")
    title = metric_name(best.headline)
    base = alt.Chart().encode(y=alt.Y("place:O", axis=None))
    tooltip = [
        alt.Tooltip("name:N", title="Recipe"),
        alt.Tooltip("score:Q", title=title, format=",.3f"),
    ]
    chart = alt.layer(
        base.mark_rule(color=RULE, yOffset=8, aria=False),
        base.mark_circle(size=90, opacity=1, yOffset=8).encode(
            x=alt.X("score:Q", title=title[0].upper() + title[1:])
            .scale(zero=False, padding=12)
            .axis(grid=False),
            color=alt.Color("model:N", legend=None).scale(domain=[True, False], range=[ACCENT, MUTED]),
            tooltip=tooltip,
        ),
        base.mark_rule(color=ACCENT, strokeWidth=2, yOffset=8).encode(x="low:Q", x2="high:Q"),
        base.mark_text(align="left", dy=-9, fontSize=13, limit={"expr": "width"}).encode(
            x=alt.value(0), text="name:N"
        ),
    )
    return spec(chart, rows, height=44 * len(rows))


def _by_label(ranked: list[Contender]) -> dict[str, Any]:
    """Each contender's F1 for the labels with most rows."""
    classes = zip(*(each.evaluation.classes for each in ranked), strict=True)
    tested = sorted((scores for scores in classes if scores[0].rows), key=lambda scores: -scores[0].rows)
    return {"labels": tested[:_MOST_LABELS], "tested_labels": len(tested)}
