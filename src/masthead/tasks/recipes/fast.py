"""Recipe `fast`: hashed terms, weighted by how telling they are, into an SVM blended with naive Bayes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.evaluation.splits import Rows
from masthead.features.fact_terms import fact_terms
from masthead.features.stories import ALL_TEXT
from masthead.features.tfidf import Corpus, inverse_frequency
from masthead.learners.bayes import ClassCounts
from masthead.learners.classes import Members, balanced
from masthead.learners.svm import fit_svm
from masthead.tasks.predictors.linear_text import LinearText
from masthead.tasks.recipes.recipe import Examples, Fit, Recipe, setting
from masthead.tasks.task import Predictor
from masthead.text import terms

_KIND_WEIGHTS = np.ones(terms.TERM_KINDS, np.float32)
_KIND_WEIGHTS[[terms.PIECE, terms.PAIR, terms.EDGE, terms.MARK, terms.FACT]] = 0.42, 0.85, 0.8, 1.4, 2
_MOST_BYTES_FOR_PIECES = 20_000_000
"""Pieces stand in for words that were never seen. A larger archive has seen enough of them."""
_MOST_WEIGHTS = 1 << 25
_FEWEST_TERMS = 100_000
"""However many classes there are."""
_BAYES = 0.1
_FIRM = 3.0
"""How many times the usual cost suits labels that the words settle cleanly."""
_TRIAL_ROWS = 6000
_FEWEST_TESTED = 100


@dataclass(frozen=True)
class Settings:
    cost: float | None = setting(
        None, "The SVM's C; by default higher for few rows and long texts", kind=float, within=(1e-6, 1e6)
    )
    bayes: float | None = setting(
        None,
        "Weight of naive Bayes; by default 0.1 for headlines, unless it harms",
        kind=float,
        within=(0, 100),
    )
    passes: int | None = setting(None, "The SVM's passes over the rows", kind=int, within=(1, 1000))
    pieces: bool | None = setting(None, "Learn parts of words; by default under 20 MB of text", kind=bool)
    opening: int = setting(64, "How many of a text's first words give pairs and pieces", within=(0, 1e9))
    balance: int = setting(0, "Resample each label to this many training rows; 0 for none", within=(0, 1e6))


def prepare(examples: Examples, settings: Settings, work: Work) -> Fit:
    if settings.balance:
        return partial(_fit_balanced, examples, settings, work)
    pieces = settings.pieces
    if pieces is None:
        pieces = examples.stories[ALL_TEXT].str.len_bytes().cast(int).sum() <= _MOST_BYTES_FOR_PIECES
    rules = terms.TermRules(settings.opening, settings.opening if pieces else 0)
    return partial(_fit, _corpus(examples, rules, work), examples, settings, work)


def _fit_balanced(examples: Examples, settings: Settings, work: Work, rows: Rows) -> Predictor:
    drawn = balanced(rows, examples.truth, settings.balance, work.seed)
    return prepare(examples.take(drawn), replace(settings, balance=0), work)(np.arange(len(drawn)))


def _corpus(examples: Examples, rules: terms.TermRules, work: Work) -> Corpus:
    return Corpus.of(examples.stories[ALL_TEXT], rules, work, fact_terms(examples.stories))


def _fit(corpus: Corpus, examples: Examples, settings: Settings, work: Work, rows: Rows) -> LinearText:
    counts = _count(corpus, examples, rows, work)
    words_a_text = (
        counts.totals[corpus.kinds == terms.WORD].sum(dtype=np.float64) / counts.rows_of_class.sum()
    )
    # Naive Bayes takes words as independent, which is nearly true of a headline but not of an article.
    # Its evidence ranks a story's labels, and says nothing of how many it has.
    bayes = float(np.interp(words_a_text, [45, 80], [_BAYES, 0])) * (examples.truth.ndim == 1)
    firmness = float(np.interp(words_a_text, [45, 120], [1, _FIRM]))
    if settings.bayes is not None:
        bayes = settings.bayes
    elif bayes and _bayes_harms(examples, corpus.rules, rows, work):
        bayes, firmness = 0, _FIRM

    cost = settings.cost or _usual_cost(rows) * firmness
    passes = settings.passes or (10 if len(rows) < 10_000 else 3 if bayes else 5)
    predictor, add_evidence = _fit_svm(corpus, counts, examples, rows, cost, passes, work)
    if bayes:
        add_evidence(weight=bayes)
    return predictor


def _count(corpus: Corpus, examples: Examples, rows: Rows, work: Work) -> ClassCounts:
    members = Members.of(rows, examples.truth[rows], examples.width)
    return ClassCounts.of(corpus.counts, len(corpus.terms), members, work)


def _usual_cost(rows: Rows) -> float:
    return float(0.35 * (30_000 / len(rows)) ** 0.3)


def _fit_svm(
    corpus: Corpus, counts: ClassCounts, examples: Examples, rows: Rows, cost: float, passes: int, work: Work
) -> tuple[LinearText, Callable[..., None]]:
    """The SVM alone, and the function that blends naive Bayes into it at some `weight`."""
    tellingness = (counts.divergence(smoothing=2) + np.float32(0.05)) ** np.float32(0.35)
    weights = (
        inverse_frequency(counts.totals, len(counts.members.rows)) * tellingness * _KIND_WEIGHTS[corpus.kinds]
    )
    tfidf, matrix, renumbered = corpus.weighted(weights, _commonest(counts.totals, examples.width), work)
    model = fit_svm(
        matrix, len(tfidf.terms), rows, counts.members, work, cost=cost, passes=passes, intercept=0.3
    )
    return LinearText(tfidf, model), partial(counts.add_evidence, model, renumbered, work, smoothing=3)


def _bayes_harms(examples: Examples, rules: terms.TermRules, rows: Rows, work: Work) -> bool:
    """Whether a small trial within these rows is clearly worse with naive Bayes.

    It is where one word settles the label, and naive Bayes lets the many others outvote it.
    """
    drawn = np.random.default_rng(work.seed).choice(rows, min(len(rows), _TRIAL_ROWS), replace=False)
    tested, fitted = np.split(drawn, [len(drawn) // 4])
    if len(tested) < _FEWEST_TESTED:
        return False
    trial, quiet = examples.take(fitted), replace(work, progress=None)
    corpus, all_rows = _corpus(trial, rules, quiet), np.arange(len(fitted))
    counts = _count(corpus, trial, all_rows, quiet)
    predictor, add_evidence = _fit_svm(corpus, counts, trial, all_rows, _usual_cost(fitted), 3, quiet)
    matrix = predictor.rows(examples.stories[tested])
    alone = predictor.linear.scores(matrix).argmax(axis=1) == examples.truth[tested]
    add_evidence(weight=_BAYES)
    blended = predictor.linear.scores(matrix).argmax(axis=1) == examples.truth[tested]
    lost, won = (alone & ~blended).sum(), (blended & ~alone).sum()
    return bool(lost - won > 1.5 * np.sqrt(lost + won))


def _commonest(rows_with_term: NDArray[np.float32], classes: int) -> NDArray[np.bool_]:
    """The terms to keep: all that occur, or as many of the commonest as the weights have room for."""
    room = max(_MOST_WEIGHTS // max(classes, 16), _FEWEST_TERMS)
    too_rare = np.partition(rows_with_term, -room - 1)[-room - 1] if len(rows_with_term) > room else 0
    return rows_with_term > too_rare


RECIPE = Recipe(
    "fast",
    "Words, pairs and pieces into a linear SVM blended with naive Bayes.",
    Settings,
    prepare,
    search={"cost": (0.1, 0.3, 1.0, 3.0), "bayes": (0.0, 0.05, 0.15), "pieces": (True, False)},
    several_labels=True,
    splits_words=False,
)
