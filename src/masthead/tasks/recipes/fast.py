"""Recipe `fast`: hashed terms, weighted by how telling they are, into an SVM blended with naive Bayes."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.evaluation.splits import Rows
from masthead.features.fact_terms import fact_terms
from masthead.features.stories import ALL_TEXT
from masthead.features.tfidf import Corpus, inverse_frequency
from masthead.learners.bayes import ClassCounts
from masthead.learners.classes import Members
from masthead.learners.svm import fit_svm
from masthead.tasks.predictors.linear_text import LinearText
from masthead.tasks.recipes.recipe import Examples, Fit, Recipe, setting
from masthead.text import terms

_KIND_WEIGHTS = np.ones(terms.TERM_KINDS, np.float32)
_KIND_WEIGHTS[[terms.PIECE, terms.PAIR, terms.EDGE, terms.MARK, terms.FACT]] = 0.42, 0.85, 0.8, 1.4, 2
_MOST_BYTES_FOR_PIECES = 20_000_000
"""Pieces stand in for words that were never seen. A larger archive has seen enough of them."""
_MOST_WEIGHTS = 1 << 25
_FEWEST_TERMS = 100_000
"""However many classes there are."""


@dataclass(frozen=True)
class Settings:
    cost: float | None = setting(
        None, "The SVM's C; by default higher for few rows and long texts", kind=float, within=(1e-6, 1e6)
    )
    bayes: float | None = setting(
        None,
        "Weight of naive Bayes; by default 0.1 for headlines, 0 for articles",
        kind=float,
        within=(0, 100),
    )
    passes: int | None = setting(None, "The SVM's passes over the rows", kind=int, within=(1, 1000))
    pieces: bool | None = setting(None, "Learn parts of words; by default under 20 MB of text", kind=bool)
    opening: int = setting(64, "How many of a text's first words give pairs and pieces", within=(0, 1e9))


def prepare(examples: Examples, settings: Settings, work: Work) -> Fit:
    texts = examples.stories[ALL_TEXT]
    pieces = settings.pieces
    if pieces is None:
        pieces = texts.str.len_bytes().cast(int).sum() <= _MOST_BYTES_FOR_PIECES
    corpus = Corpus.of(
        texts,
        terms.TermRules(settings.opening, settings.opening if pieces else 0),
        work,
        fact_terms(examples.stories),
    )
    return partial(_fit, corpus, examples, settings, work)


def _fit(corpus: Corpus, examples: Examples, settings: Settings, work: Work, rows: Rows) -> LinearText:
    members = Members.of(rows, examples.truth[rows], examples.width)
    counts = ClassCounts.of(corpus.counts, len(corpus.terms), members, work)
    tellingness = (counts.divergence(smoothing=2) + np.float32(0.05)) ** np.float32(0.35)
    weights = inverse_frequency(counts.totals, len(members.rows)) * tellingness * _KIND_WEIGHTS[corpus.kinds]
    tfidf, matrix, renumbered = corpus.weighted(weights, _commonest(counts.totals, examples.width), work)

    # Naive Bayes takes words as independent, which is nearly true of a headline but not of an article.
    words_a_text = counts.totals[corpus.kinds == terms.WORD].sum(dtype=np.float64) / len(members.rows)
    bayes = np.interp(words_a_text, [45, 80], [0.1, 0]) if settings.bayes is None else settings.bayes
    if examples.truth.ndim == 2 and settings.bayes is None:
        bayes = 0.0  # Its evidence ranks a story's labels, and says nothing of how many it has.
    cost = settings.cost or 0.35 * (30_000 / len(rows)) ** 0.3 * np.interp(words_a_text, [45, 120], [1, 3])
    passes = settings.passes or (10 if len(rows) < 10_000 else 3 if bayes else 5)
    model = fit_svm(matrix, len(tfidf.terms), rows, members, work, cost=cost, passes=passes, intercept=0.3)
    if bayes:
        counts.add_evidence(model, renumbered, work, weight=bayes, smoothing=3)
    return LinearText(tfidf, model)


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
)
