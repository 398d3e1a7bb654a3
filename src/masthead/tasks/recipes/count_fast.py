"""Recipe `fast` for counts: divide by the site's level; ridge on words and facts; a few trees on top."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.evaluation.count_calibration import tamed
from masthead.evaluation.count_heads import Floats, Heads, damped
from masthead.evaluation.splits import Rows
from masthead.features.facts import Facts
from masthead.features.facts_plain import Plain, name_columns
from masthead.features.facts_tags import Tagged, Tags
from masthead.features.history import Timeline
from masthead.features.history_folds import Folds
from masthead.features.history_level import Level
from masthead.features.stories import ALL_TEXT
from masthead.features.tfidf import Corpus, Tfidf, inverse_frequency
from masthead.learners.ridge import fit_stacked, products, rows_with_column
from masthead.learners.trees import Trees
from masthead.learners.trees_flat import FlatTrees
from masthead.tasks.count import Count
from masthead.tasks.predictors.relative_count import Correction, RelativeCount, Scored
from masthead.tasks.recipes.recipe import Examples, Fit, Recipe, setting
from masthead.text import terms

_KIND_WEIGHTS = np.ones(terms.TERM_KINDS, np.float32)
_KIND_WEIGHTS[[terms.PIECE, terms.PAIR, terms.EDGE, terms.MARK, terms.FACT]] = 0.42, 0.85, 0.8, 1.4, 0
_PAIRED_WORDS, _PIECED_WORDS = 64, 1000
_MOST_BYTES_FOR_PIECES = 20_000_000
_MOST_TERMS = 500_000
_MOST_RATIO = 4
"""Ridge also fits the plain ratio, cut off here: it tells busy stories apart better than the damped one."""
_PRIOR_STORIES = 5.0
_FEWEST_FOR_TREES = 100
_LEAST_GAIN = 9
"""In variances of the error, so a split must stand three standard errors clear of chance."""
_TREES = {"eta": 0.2, "min_child_weight": 20, "reg_lambda": 20, "colsample_bynode": 0.7, "max_bin": 64}
_ROWS_FOR_SHARES = 2000


@dataclass(frozen=True)
class Settings:
    cost: float = setting(1.2, "How closely ridge follows the counts: 1 / alpha", within=(1e-6, 1e3))
    half_life: float = setting(
        0.3, "The share of a dated archive over which a story's weight halves", within=(0.02, 1e6)
    )
    trees: int = setting(30, "Rounds of boosting on the facts", within=(0, 10_000))
    depth: int = setting(5, "Of each tree", within=(1, 20))
    similar: bool = setting(True, "Use the counts of similar earlier stories")
    pieces: bool | None = setting(None, "Learn parts of words; by default under 20 MB of text", kind=bool)


class _Shared(NamedTuple):
    examples: Examples
    corpus: Corpus
    tags: Tags
    tagged: Tagged
    settings: Settings


class _Ridge(NamedTuple):
    tfidf: Tfidf
    weights: NDArray[np.float32]
    bias: float
    scores: NDArray[np.float32]
    """Out of fold."""
    fitted: NDArray[np.float32]
    by_tag: NDArray[np.float32]


def prepare(examples: Examples, settings: Settings, work: Work) -> Fit:
    texts, pieces = examples.stories[ALL_TEXT], settings.pieces
    if pieces is None:
        pieces = texts.str.len_bytes().cast(int).sum() <= _MOST_BYTES_FOR_PIECES
    plain = Plain(examples.stories)
    tags = Tags.of(plain)
    tagged = tags.tag(plain)
    corpus = Corpus.of(texts, terms.TermRules(_PAIRED_WORDS, _PIECED_WORDS * pieces), work, tagged.terms)
    return partial(_fit, _Shared(examples, corpus, tags, tagged, settings), work)


def _fit(shared: _Shared, work: Work, rows: Rows) -> RelativeCount:
    settings, stories = shared.settings, shared.examples.stories[rows]
    counts = tamed(shared.examples.truth[rows])
    timeline = Timeline.of(stories, cast(Count, shared.examples.task).settle, work.seed)
    level, levels = Level.fit(counts, timeline)
    ratios, folds = counts / levels, Folds.of(timeline, stories[ALL_TEXT], settings.half_life, work)
    target, tested, weights = damped(ratios), folds.tested, folds.tested_weights

    alone = replace(work, threads=1, progress=None)
    steps: list[Callable[[], Any]] = [partial(_fit_ridge, shared, rows, ratios, folds, alone)]
    if settings.trees and len(tested) >= _FEWEST_FOR_TREES:
        centred = target - np.average(target[tested], weights=weights)
        steps.append(partial(_fit_facts, stories, centred, timeline, settings, alone))
    ridge, *fitted_facts = work.map(lambda step: step(), steps, "Fitting")

    recent = timeline.order[timeline.dated - level.recent : timeline.dated]
    scores, fitted, correction, matrix = ridge.scores, ridge.fitted, None, None
    if fitted_facts:
        facts, values = fitted_facts[0]
        matrix = np.column_stack([scores, values])[tested]
        if trees := _fit_trees(matrix, target[tested], weights, settings, work):
            correction = Correction(facts, trees)
            scores, fitted = (
                trees.predict(np.column_stack([each, values]), each) for each in (scores, fitted)
            )
    heads = Heads.fit(scores[tested], ratios[tested], weights)

    usual_by_tag = np.average(ridge.by_tag[tested], axis=0, weights=weights).astype(np.float32)
    model = RelativeCount(
        tfidf=ridge.tfidf,
        tags=shared.tags,
        weights=ridge.weights,
        bias=ridge.bias,
        usual_by_tag=usual_by_tag,
        usual_score=float(np.average(ridge.scores[tested], weights=weights)),
        correction=correction,
        heads=heads,
        level=level.checked(counts[recent], heads.mean_and_median(fitted[recent])[0]),
        clock=timeline.clock,
        shares={},
    )
    latest = slice(-_ROWS_FOR_SHARES, None)
    scored = Scored(ridge.scores[tested[latest]], ridge.by_tag[tested[latest]] - usual_by_tag)
    return replace(model, shares=_shares(model.moves(scored, None if matrix is None else matrix[latest])))


def _fit_ridge(shared: _Shared, rows: Rows, ratios: Floats, folds: Folds, work: Work) -> _Ridge:
    corpus = shared.corpus
    holders = rows_with_column(corpus.counts, len(corpus.terms), rows)
    # A term of one story teaches nothing about another.
    too_rare = np.partition(holders, -_MOST_TERMS)[-_MOST_TERMS] if len(holders) > _MOST_TERMS else 1
    rarity = inverse_frequency(holders, len(rows)) ** np.float32(0.85)
    tfidf, matrix, _ = corpus.weighted(rarity * _KIND_WEIGHTS[corpus.kinds], holders > max(too_rare, 1), work)
    tag_columns = shared.tagged.write_into(matrix)[rows]
    targets, cost = (damped(ratios), ratios.clip(max=_MOST_RATIO)), shared.settings.cost
    weights, bias, scores = fit_stacked(
        matrix, len(tfidf.terms), rows, targets, (cost, cost * 2 / 3), folds, work
    )
    fitted = products(matrix, weights)[rows] + np.float32(bias)
    return _Ridge(tfidf, weights, bias, scores, fitted, weights[tag_columns] * shared.tagged.values[rows])


def _fit_facts(
    stories: pl.DataFrame, target: Floats, timeline: Timeline, settings: Settings, work: Work
) -> tuple[Facts, NDArray[np.float32]]:
    return Facts.fit(
        stories,
        target,
        timeline,
        work,
        one_hot=False,
        past_of=name_columns(stories),
        prior=_PRIOR_STORIES,
        similar=settings.similar,
    )


def _fit_trees(
    matrix: NDArray[np.float32], target: Floats, weights: Floats, settings: Settings, work: Work
) -> FlatTrees | None:
    """Trees that start from the matrix's first column. None if no split is worth making."""
    start = matrix[:, 0].copy()
    gain = _LEAST_GAIN * np.average((target - start) ** 2, weights=weights)
    parameters = _TREES | {"max_depth": settings.depth, "gamma": gain}
    trees = Trees.fit(
        matrix, target, rounds=settings.trees, parameters=parameters, work=work, weights=weights, start=start
    )
    return FlatTrees.of(trees) if trees.gains().any() else None


def _shares(moves: dict[str, NDArray[np.float32]]) -> dict[str, float]:
    spreads = {name: round(float(move.std(dtype=np.float64)), 5) for name, move in moves.items()}
    ranked = sorted(spreads, key=lambda name: -spreads[name])
    return {name: spreads[name] / sum(spreads.values()) for name in ranked if spreads[name]}


RECIPE = Recipe(
    "fast",
    "The site's recent level, times ridge on words and facts, corrected by a few trees.",
    Settings,
    prepare,
    search={"cost": (0.3, 0.6, 1.2, 2.5, 5.0), "half_life": (0.1, 0.3, 1.0), "depth": (3, 5, 8)},
    splits_words=False,
)
