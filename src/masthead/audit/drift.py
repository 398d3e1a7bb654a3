"""How the latest stories differ from the earlier ones that a model mostly learns from."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from masthead.audit.finding import Finding, quoted, some_of
from masthead.audit.subject import Subject
from masthead.audit.target import Target, label_pairs
from masthead.audit.times import credible_days
from masthead.evaluation.splits import TEST_SHARE

_FEWEST_A_SIDE = 20
_STANDARD_ERRORS = 4
_TIMES = 2
_LEAST_SHIFT = 0.05
_LEAST_NEW_SHARE = 0.01
_REMEDY = "Keep the default test, on the latest rows, and retrain often."


def find(subject: Subject, targets: list[Target]) -> Iterator[Finding]:
    days = credible_days(subject).set(pl.Series(~subject.copies.kept & ~subject.in_series), None)
    if days.count() < 2 * _FEWEST_A_SIDE:
        return
    since = days.drop_nulls().sort()[int(days.count() * (1 - TEST_SHARE))]
    late = days >= since
    if change := _change_in_size(subject.texts.str.len_chars(), late):
        before, now = change
        yield Finding(
            "drift",
            "warning" if now < before else "note",
            f"Since {since} the median text has {now:,.0f} characters, against {before:,.0f} before.",
            "See whether the export changed then. If the stories did, train on those like today's.",
            subject.roles[subject.text_roles[-1]],
        )
    for target in [target for target in targets if target.learnable]:
        if target.shape != "count":
            if shifts := _shifts(target.values, late):
                summary = f"The mix of {quoted(target.name)} has changed since {since}: {some_of(shifts)}."
                remedy = f"If a label was renamed, give its old rows the new name. {_REMEDY}"
                yield Finding("drift", "warning", summary, remedy, target.name)
        elif change := _change_in_size(target.values, late):
            summary = (
                f"Since {since} the median of {quoted(target.name)} is {change[1]:,g}, "
                f"against {change[0]:,g} before."
            )
            remedy = f"The default recipe allows for this. {_REMEDY}"
            yield Finding("drift", "note", summary, remedy, target.name)


def _change_in_size(sizes: pl.Series, late: pl.Series) -> tuple[float, float] | None:
    """The median before and since, if the one is surely a multiple of the other."""
    before, since = (sizes.filter(side).drop_nulls().to_numpy() for side in (~late, late))
    if min(len(before), len(since)) < _FEWEST_A_SIDE:
        return None
    old, new = np.log1p(before), np.log1p(since)
    sure = abs(new.mean() - old.mean()) > _STANDARD_ERRORS * np.sqrt(
        old.var() / len(old) + new.var() / len(new)
    )
    medians = float(np.median(before)), float(np.median(since))
    return medians if sure and max(medians) + 1 >= _TIMES * (min(medians) + 1) else None


def _shifts(labels: pl.Series, late: pl.Series) -> list[str]:
    """The labels that came, went, doubled or halved, the largest move first."""
    old_rows, new_rows = (labels.filter(side).count() for side in (~late, late))
    if min(old_rows, new_rows) < _FEWEST_A_SIDE:
        return []
    pairs = label_pairs(labels)
    old, new = pl.col("old"), pl.col("new")
    pooled = (old * old_rows + new * new_rows) / (old_rows + new_rows)
    error = (pooled * (1 - pooled) * (1 / old_rows + 1 / new_rows)).sqrt()
    moved, low, high = (new - old).abs(), pl.min_horizontal(old, new), pl.max_horizontal(old, new)
    large = (high >= _TIMES * low) & (moved >= _LEAST_SHIFT) | (low == 0) & (high >= _LEAST_NEW_SHARE)
    shifted = (
        pairs.with_columns(late=late.gather(pairs["row"]))
        .group_by("label")
        .agg(old=(~pl.col("late")).sum() / old_rows, new=pl.col("late").sum() / new_rows)
        .filter(large, moved > _STANDARD_ERRORS * error, high * new_rows >= _FEWEST_A_SIDE / 4)
        .sort(-moved, "label")
    )
    return [f"{quoted(label)} from {was:.0%} to {now:.0%}" for label, was, now in shifted.iter_rows()]
