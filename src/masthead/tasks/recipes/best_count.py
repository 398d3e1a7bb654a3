"""Recipe `best` for counts."""

from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from masthead.archive.executor import Work
from masthead.evaluation.count_calibration import tamed
from masthead.evaluation.count_heads import Floats, damped
from masthead.evaluation.splits import Fold, Rows
from masthead.features.encoder import Encoder
from masthead.features.history import Timeline
from masthead.features.history_level import Level
from masthead.learners.head import Head
from masthead.learners.head_fitting import fit_linear
from masthead.tasks.applying import outputs_of
from masthead.tasks.count import Count
from masthead.tasks.predictors.blended_count import BlendedCount, levels
from masthead.tasks.predictors.relative_count import RelativeCount
from masthead.tasks.recipes.best import Settings
from masthead.tasks.recipes.best_parts import Parts
from masthead.tasks.recipes.recipe import Examples, Fit
from masthead.tasks.task import Predictor

_DOUBT = 4.0
"""A slope within two standard errors of zero is none."""


def prepare(examples: Examples, encoder: Encoder, settings: Settings, work: Work) -> Fit:
    return partial(_fit, Parts.of(examples, encoder, work), settings)


def _fit(parts: Parts, settings: Settings, rows: Rows) -> Predictor:
    """The head's weight is the slope of held-out counts in that part of its score which `fast` lacks."""
    folds = parts.folds(rows)
    if not folds:
        return parts.fast_alone(rows)
    fit_head = partial(_fit_head, parts, settings)
    head, *heads = parts.work.map(fit_head, [rows, *(fold.train for fold in folds)], "Blending")
    fast, scores, truth = np.hstack([_held_out(parts, *each) for each in zip(folds, heads, strict=True)])

    tilt = _slope(fast, scores)
    news, missed = scores - tilt * fast, truth - _slope(fast, truth) * fast
    weight = _slope(news, missed)
    variance = (np.var(missed) - weight**2 * np.var(news)) / (len(news) * np.var(news) + 1e-12)
    if weight <= 0 or weight**2 <= _DOUBT * variance:
        return parts.fast_alone(rows)
    weight -= variance / weight
    # The offset leaves the sum of held-out forecasts as it was.
    offset = np.log(np.average(np.exp(weight * news), weights=np.exp(fast)))
    model = cast(RelativeCount, parts.fit_fast(rows))
    return BlendedCount(model, parts.encoder, head.times(weight), (float(weight * tilt), float(offset)))


def _fit_head(parts: Parts, settings: Settings, rows: Rows) -> Head:
    examples = parts.examples.take(rows)
    counts = tamed(examples.truth)
    timeline = Timeline.of(examples.stories, cast(Count, examples.task).settle, parts.work.seed)
    target = damped(counts / Level.fit(counts, timeline)[1])
    return fit_linear(parts.vectors, rows, target[:, np.newaxis], np.ones(len(rows)), settings.penalty)


def _held_out(parts: Parts, fold: Fold, head: Head) -> Floats:
    """The forecast of `fast`, the head's and the truth, each a damped ratio to the site's level."""
    fast, tested = cast(RelativeCount, parts.fit_fast(fold.train)), parts.examples.take(fold.test)
    means = outputs_of(fast, tested.stories, replace(parts.work, progress=None)).values[:, 0]
    level = levels(fast, tested.stories)
    scores = head.scores(parts.vectors[fold.test])[:, 0]
    return np.stack([damped(means / level), scores, damped(tamed(tested.truth) / level)])


def _slope(x: Floats, y: Floats) -> float:
    return float(np.mean((x - x.mean()) * y) / (np.var(x) + 1e-12))
