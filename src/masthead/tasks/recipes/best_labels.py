"""Recipe `best` for topics, tags and lean."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.evaluation.calibration import fit_sharpness, softmax
from masthead.evaluation.splits import Fold, Rows
from masthead.evaluation.tag_calibration import TagCalibration
from masthead.features.encoder import Encoder
from masthead.learners.head import Affine, Head
from masthead.learners.head_fitting import fit_hidden, fit_linear
from masthead.tasks.applying import outputs_of
from masthead.tasks.lean import Lean
from masthead.tasks.lean_outlets import outlets_of
from masthead.tasks.lean_weights import balanced_weights, cells_of, drawn_by
from masthead.tasks.predictors.blended_labels import BlendedLabels, Shortcut, leads
from masthead.tasks.recipes.best import Settings
from masthead.tasks.recipes.best_parts import MANY_ROWS, Parts
from masthead.tasks.recipes.recipe import Examples, Fit
from masthead.tasks.task import Predictor
from masthead.tasks.topic import USUAL_SHARPNESS

_SHARES = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
"""Never all, since `fast` also reads --feature columns and the rest of a long text."""
_USUAL_SHARE = 0.5
_DECISIVENESS = 4
"""Times the calibrated sharpness, at which only close calls count as partly right."""
_MOST_CELLS, _FEWEST_JUDGED = 1 << 18, 1000


class _Held(NamedTuple):
    """What each half of the blend said of rows that it had not seen."""

    fast: NDArray[np.float32]
    encoder: NDArray[np.float32]
    truth: NDArray[Any]

    def blended(self, share: float) -> NDArray[np.float32]:
        return np.float32(1 - share) * self.fast + np.float32(share) * self.encoder


def prepare(examples: Examples, encoder: Encoder, settings: Settings, work: Work) -> Fit:
    return partial(_fit, Parts.of(examples, encoder, work), settings)


def _fit(parts: Parts, settings: Settings, rows: Rows) -> Predictor:
    task, folds, share = parts.examples.task, parts.folds(rows), settings.share
    if share == 0:
        return parts.fit_fast(rows)
    sides = tuple(map(str, task.labels)) if isinstance(task, Lean) else ()
    # A hidden layer would learn outlets, and few rows by heart.
    fit_head = partial(_fit_head, parts, settings, not sides and len(rows) >= MANY_ROWS)
    head, *heads = parts.work.map(fit_head, [rows, *(fold.train for fold in folds)], "Blending")
    held = _held_out(parts, folds, heads) if folds else None
    if share is None:
        share = _best_share(held) if held else _USUAL_SHARE
    if not share:
        return parts.fast_alone(rows)
    # Every score of lean and of tags is an answer, and not only the highest.
    one_answer = not sides and parts.examples.truth.ndim == 1
    shortcut = _shortcut(held, share, settings.shortcut) if held and one_answer else None
    return BlendedLabels(parts.fit_fast(rows), 1 - share, parts.encoder, head.times(share), shortcut, sides)


def _fit_head(parts: Parts, settings: Settings, hidden: bool, rows: Rows) -> Head:
    """Its scores are on the scale of an SVM's margins, as those of `fast` are."""
    truth, classes = parts.examples.truth[rows], parts.examples.width
    if hidden:
        return fit_hidden(parts.vectors, rows, truth, classes, parts.work).times(1 / USUAL_SHARPNESS)
    has_label = truth if truth.ndim == 2 else truth[:, np.newaxis] == np.arange(classes)
    margins = np.where(has_label, np.int8(1), np.int8(-1))
    weights = _weights(parts.examples, rows)
    head = fit_linear(parts.vectors, rows, margins, weights, settings.penalty)
    if isinstance(parts.examples.task, Lean):
        # Around zero, so that a side which these rows lack is not certain to lose.
        usual = np.average(margins, axis=0, weights=weights).astype(np.float32)
        return Head(Affine(head.last.weights, head.last.bias - usual))
    return head


def _weights(examples: Examples, rows: Rows) -> NDArray[np.float64]:
    if not isinstance(examples.task, Lean):
        return np.ones(len(rows))
    return balanced_weights(*cells_of(outlets_of(examples.stories[rows]), examples.truth[rows]))


def _held_out(parts: Parts, folds: list[Fold], heads: list[Head]) -> _Held:
    examples, quiet = parts.examples, replace(parts.work, progress=None)
    rows = np.concatenate([fold.test for fold in folds])
    fast = [
        outputs_of(parts.fit_fast(fold.train), examples.stories[fold.test], quiet).values for fold in folds
    ]
    encoder = [head.scores(parts.vectors[fold.test]) for fold, head in zip(folds, heads, strict=True)]
    # A sample in which rows count as they do in training.
    draws = min(len(rows), max(_FEWEST_JUDGED, _MOST_CELLS // examples.width))
    drawn = drawn_by(_weights(examples, rows), draws)
    return _Held(np.concatenate(fast)[drawn], np.concatenate(encoder)[drawn], examples.truth[rows[drawn]])


def _best_share(held: _Held) -> float:
    """For one label, by a smoothed accuracy; for tags, by the squared error of their probabilities.

    Plain accuracy is too coarse on few rows, and log loss heeds unlikely labels, whose margins mean little.
    """

    def loss(share: float) -> float:
        scores, truth = held.blended(share), held.truth
        if truth.ndim == 2:
            errors = TagCalibration.fit(scores, truth).probabilities(scores) - truth
            return float(np.square(errors).sum(dtype=np.float64))
        chances = softmax(scores, _DECISIVENESS * fit_sharpness(scores, truth, USUAL_SHARPNESS))
        return -float(chances[np.arange(len(truth)), truth].sum(dtype=np.float64))

    return min(_SHARES, key=loss)


def _shortcut(held: _Held, share: float, tolerance: float) -> Shortcut | None:
    """The least lead above which the encoder changed no more than that share of all answers."""
    blended, lead = held.blended(share), leads(held.fast)
    order = (-lead).argsort(kind="stable")
    # One change is imagined, so that few rows prove nothing.
    changes = 1 + (blended.argmax(axis=1) != held.fast.argmax(axis=1))[order].cumsum()
    sure = order[(changes <= tolerance * len(lead)) & (lead[order] > 0)]
    if not len(sure):
        return None
    return Shortcut(float(lead[sure[-1]]), float(leads(blended[sure]).sum() / lead[sure].sum()))
