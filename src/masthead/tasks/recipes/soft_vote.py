"""Recipe `soft-vote`, after the Affinity project: logistic regression, a linear SVM and naive Bayes."""

from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from masthead.archive.executor import Work
from masthead.errors import MastheadError
from masthead.evaluation.calibration import fit_sharpness
from masthead.evaluation.splits import Rows
from masthead.features.ngrams import NgramCounts, sparse_rows
from masthead.learners.classes import Members
from masthead.learners.svm import fit_svm
from masthead.tasks.lean import Lean
from masthead.tasks.predictors.soft_vote import SoftVote, bodies
from masthead.tasks.recipes.recipe import Examples, Fit, Recipe, setting
from masthead.tasks.topic import USUAL_SHARPNESS
from masthead.text.words import Splitter

Coefficients = tuple[NDArray[np.floating], NDArray[np.floating]]
"""Weights by n-gram and side, and each side's bias."""

_NEVER = -20.0
"""The score of a side that a fold has no row of."""
_SVM_PASSES = 10


@dataclass(frozen=True)
class Settings:
    longest: int = setting(3, "The most words in an n-gram", within=(1, 5))
    terms: int = setting(100_000, "How many of the commonest n-grams to keep", within=(1, 1e8))
    logistic_cost: float = setting(1.0, "Logistic regression's C", within=(1e-6, 1e6))
    svm_cost: float = setting(1.0, "The SVM's C", within=(1e-6, 1e6))
    smoothing: float = setting(1.0, "Naive Bayes's alpha", within=(1e-6, 1e6))


def prepare(examples: Examples, settings: Settings, work: Work) -> Fit:
    texts = bodies(examples.stories)
    splitter = Splitter.of(
        texts, examples.language, examples.dictionary, drop_stop_words=True, lemmas=True, drop_digits=True
    )
    counts = NgramCounts.of(splitter.split(texts, work), 1, settings.longest, work)
    return partial(_fit, splitter, counts, examples, settings, work)


def _fit(
    splitter: Splitter, counts: NgramCounts, examples: Examples, settings: Settings, work: Work, rows: Rows
) -> SoftVote:
    ngrams, matrix = counts.fit(rows, least_texts=2, most=settings.terms)
    if not ngrams.width:
        raise MastheadError("Without stop words and digits, no two texts share a word. Try --recipe fast.")
    truth, sides = examples.truth[rows], tuple(map(str, cast(Lean, examples.task).labels))
    present, labels = np.unique(truth, return_inverse=True)
    learners = (_logistic, _svm, _bayes)
    weights = np.zeros((ngrams.width, len(learners), len(sides)), np.float32)
    bias = np.full(weights.shape[1:], _NEVER, np.float32)
    bias[:, present] = 0
    for place, learner in enumerate(learners if len(present) > 1 else ()):
        work.report("Fitting", place, len(learners))
        weights[:, place, present], bias[place, present] = learner(
            matrix, labels.astype(np.int32), settings, work
        )
    return SoftVote(sides, splitter, ngrams, weights, bias)


def _logistic(matrix: csr_array, labels: NDArray[np.int32], settings: Settings, work: Work) -> Coefficients:
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        model = LogisticRegression(C=settings.logistic_cost, max_iter=1000).fit(matrix, labels)
    # With two classes, scikit-learn keeps only the second one's lead.
    halves = np.array([-0.5, 0.5]) if len(model.coef_) == 1 else 1
    return model.coef_.T * halves, model.intercept_ * halves


def _svm(matrix: csr_array, labels: NDArray[np.int32], settings: Settings, work: Work) -> Coefficients:
    """Margins are no probabilities, so they are scaled by how a first fit does on a fifth left out."""
    rows, classes = sparse_rows(matrix), int(labels.max()) + 1
    order = np.random.default_rng(work.seed).permutation(len(labels))
    held, rest = np.split(order, [len(order) // 5])
    first, model = (
        fit_svm(
            rows,
            matrix.shape[1],
            part,
            Members.of(part, labels[part], classes),
            work,
            cost=settings.svm_cost,
            passes=_SVM_PASSES,
        )
        for part in (rest, order)
    )
    sharpness = fit_sharpness(first.scores(rows)[held], labels[held], USUAL_SHARPNESS)
    return model.weights[0, :, :classes] * sharpness, model.bias[0, :classes] * sharpness


def _bayes(matrix: csr_array, labels: NDArray[np.int32], settings: Settings, work: Work) -> Coefficients:
    from sklearn.naive_bayes import MultinomialNB

    model = MultinomialNB(alpha=settings.smoothing).fit(matrix, labels)
    evidence = model.feature_log_prob_.T
    return evidence - evidence.mean(axis=1, keepdims=True), model.class_log_prior_


RECIPE = Recipe(
    "soft-vote",
    "The mean probability of logistic regression, an SVM and naive Bayes on lemmas (the Affinity project).",
    Settings,
    prepare,
    {"logistic_cost": (1.0, 10.0), "svm_cost": (0.1, 1.0), "smoothing": (0.01, 0.1, 1.0)},
)
