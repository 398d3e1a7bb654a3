"""The sections of a model's report that are about labels."""

from typing import Any, NamedTuple

import altair as alt
import numpy as np
import polars as pl

from masthead.archive.executor import Work
from masthead.reports.calibration import calibration_chart
from masthead.reports.cases import cases
from masthead.reports.charts import ACCENT, BAD, INK, Spec, spec
from masthead.tasks.diagnosis_labels import (
    NO_ANSWER,
    LabelDiagnosis,
    chosen_labels,
    label_words,
    one_label_a_row,
)
from masthead.tasks.diagnosis_words import STUDY
from masthead.tasks.levels import Levels
from masthead.tasks.tags import Tags
from masthead.tasks.task import Predictor, Task
from masthead.tasks.training import Trial

_MOST_IN_GRID = 20
_MOST_WITH_NUMBERS = 6
_MOST_MIX_UPS = 10
_LABEL_ROOM = alt.ExprRef("containerSize()[0] / 3.5")
_SCOPES: dict[type, str] = {
    Levels: "Labels, confusions, confidence and cases are those of the coarse level.",
    Tags: "Confusions, confidence and cases are of each story's likeliest label: right if the story has it.",
}


class Cut(NamedTuple):
    """What a `--min-confidence` would have done."""

    confidence: float
    answered: float
    right: float


def label_sections(
    diagnosis: LabelDiagnosis, task: Task, predictor: Predictor, trial: Trial | None
) -> dict[str, Any]:
    """The values of `labels.html`."""
    pairs, plain = _pairs(diagnosis), trial and one_label_a_row(task, trial)
    mistakes = pairs.filter(~pl.col("right")).sort("rows", descending=True, maintain_order=True)
    in_grid = _grid_labels(pairs, mistakes)
    return {
        "scope": _SCOPES.get(type(task), ""),
        "words": diagnosis.words,
        "grid": _grid(pairs, in_grid, diagnosis.names),
        "grid_is_whole": len(in_grid) == len(_occurring(pairs)),
        "mix_ups": mistakes.head(_MOST_MIX_UPS).rows(named=True),
        "calibration": calibration_chart(diagnosis.confidence, "Confidence", "Answers that were right"),
        "cuts": _cuts(diagnosis),
        "cases": None,
    } | (_from_texts(diagnosis, predictor, plain[1]) if plain else {})


def _from_texts(diagnosis: LabelDiagnosis, predictor: Predictor, trial: Trial) -> dict[str, Any]:
    answers, confidence = chosen_labels(trial)
    surest = np.argsort(-confidence, kind="stable")
    surest = surest[answers[surest] != NO_ANSWER]
    right, names = (answers == trial.truth)[surest], diagnosis.names
    worst, best = (
        [
            (case, names[answers[case.row]], float(confidence[case.row]), names[trial.truth[case.row]])
            for case in cases(predictor, trial, rows, answers)
        ]
        for rows in (surest[~right], surest[right])
    )
    words = label_words(names, predictor, trial, answers, STUDY, Work())
    return {"words": words, "cases": {"worst": worst, "best": best}}


def _pairs(diagnosis: LabelDiagnosis) -> pl.DataFrame:
    """The confusions by name, each as a share of its true label's rows."""
    truth, answer, rows = diagnosis.confusions.T
    names = pl.Series([*diagnosis.names, None])
    return pl.DataFrame(
        {
            "truth": names.gather(truth),
            "answer": names.gather(answer),
            "rows": rows,
            "share": rows / np.bincount(truth, rows)[truth],
            "right": truth == answer,
        }
    )


def _occurring(pairs: pl.DataFrame) -> list[str]:
    """In the pairs' order."""
    return list(dict.fromkeys(name for pair in pairs["truth", "answer"].rows() for name in pair if name))


def _grid_labels(pairs: pl.DataFrame, mistakes: pl.DataFrame) -> set[str]:
    """All of them if they fit, else those of the commonest mistakes."""
    largest = pairs.sort("rows", descending=True, maintain_order=True)
    return set(_occurring(pl.concat([mistakes, largest]))[:_MOST_IN_GRID])


def _grid(pairs: pl.DataFrame, chosen: set[str], names: tuple[str, ...]) -> Spec:
    labels = [name for name in names if name in chosen]
    few, order = len(labels) <= _MOST_WITH_NUMBERS, alt.Scale(domain=labels, paddingInner=0.08)
    size = 12 if few else 11
    base = alt.Chart().encode(
        x=alt.X("answer:N", title="The model's answer", scale=order).axis(
            orient="top",
            labelAngle=0 if len(labels) <= 3 else -90,
            labelLimit=_LABEL_ROOM,
            labelFontSize=size,
        ),
        y=alt.Y("truth:N", title="True label", scale=order).axis(labelLimit=_LABEL_ROOM, labelFontSize=size),
        tooltip=[
            alt.Tooltip("truth:N", title="True label"),
            alt.Tooltip("answer:N", title="Answer"),
            alt.Tooltip("rows:Q", title="Rows", format=","),
            alt.Tooltip("share:Q", title="Of that label", format=".1%"),
        ],
    )
    shades = alt.Scale(type="sqrt", domain=[0, 1], range=[0, 0.55 if few else 1])
    cells = base.mark_rect(cornerRadius=2).encode(
        color=alt.Color("right:N", legend=None).scale(domain=[True, False], range=[ACCENT, BAD]),
        opacity=alt.Opacity("share:Q", legend=None, scale=shades),
    )
    numbers = base.mark_text(color=INK, fontSize=13).encode(text=alt.Text("rows:Q", format=","))
    shown = pairs.filter(pl.col("truth").is_in(labels), pl.col("answer").is_in(labels))
    return spec(cells + numbers if few else cells, shown, height=max(200, 17 * len(labels)))


def _cuts(diagnosis: LabelDiagnosis) -> list[Cut]:
    steps, total = diagnosis.confidence, int(diagnosis.confusions[:, 2].sum())
    cuts = []
    for at, step in enumerate(steps):
        rows, right = sum(each.rows for each in steps[at:]), sum(each.came_true for each in steps[at:])
        if at == 0 or step.least >= 0.4:
            cuts.append(Cut(step.least if at else 0, rows / total, right / rows))
    return cuts
