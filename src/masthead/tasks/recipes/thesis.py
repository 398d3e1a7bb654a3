"""What recipes `forest` and `boosted` share: the views, the sections and the fit (Vidoni 2016)."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from masthead.archive.executor import Work
from masthead.errors import MastheadError, unknown_name
from masthead.evaluation.splits import Rows
from masthead.features.facts import Facts
from masthead.features.history import Timeline
from masthead.features.ngrams import PLAIN, NgramCounts
from masthead.features.stories import ALL_TEXT, FEATURE
from masthead.features.views import BOLD, FACTS, TEXT_VIEWS, VIEWS, Views, side_by_side, split_views
from masthead.learners.trees import Trees
from masthead.tasks.count import Count
from masthead.tasks.predictors.section_trees import SectionTrees, model_numbers, sections_of
from masthead.tasks.recipes.recipe import Examples, Fit, setting
from masthead.text.words import Splitter

_FEWEST_TEXTS_A_TERM = 2
_DOUBT = 5
"""In texts. It keeps a rare term from looking useful by chance."""
_FACT_ODDS = 20
"""How much likelier a fact is to be sampled than a word. A few facts would be lost among the words."""
_FEWEST_WORDS_A_TREE = 50
_BINS = 64
_MOST_LEAVES = 250
_MOST_SECTIONS = 30
_TOP_WORDS = 15


@dataclass(frozen=True)
class ThesisSettings:
    views: str | None = setting(
        None,
        "Some of words, trigrams, bold and facts, joined by +. By default, all that there are.",
        kind=str,
    )
    per_section: bool = setting(False, "Whether each section gets a model of its own.")
    thin_section: int = setting(50, "Sections with fewer stories than this share one model.", within=(2, 1e9))
    history: str | None = setting(
        None,
        "--feature columns, joined by +, whose past mean for the authors replaces their counts'.",
        kind=str,
    )
    vocabulary: int = setting(2000, "How many terms are kept of each text view.", within=(1, 50_000))
    word_share: float = setting(0.1, "The share of the terms that a tree may use.", within=(0.001, 1))
    leaf: int | None = setting(
        None, "The fewest stories in a leaf. By default it grows with the archive.", kind=int, within=(1, 1e9)
    )

    def __post_init__(self) -> None:
        for view in _listed(self.views):
            if view.lower() not in VIEWS:
                raise unknown_name("view", view, VIEWS, where="--set views")


class Growth(NamedTuple):
    """How a recipe grows the trees of one model."""

    groves: Sequence[Mapping[str, Any]]
    """XGBoost's parameters for each of the independent fits that are averaged."""
    rounds: int
    smallest_leaf: int
    median: bool = False


def prepare_trees(examples: Examples, settings: ThesisSettings, growth: Growth, work: Work) -> Fit:
    stories, settle = examples.stories, cast(Count, examples.task).settle
    chosen, history = _chosen_views(settings, stories), _history(settings, stories)
    if settings.per_section and sections_of(stories).is_null().all():
        raise MastheadError("--set per_section=true needs sections. Name their column with --section.")
    texts, splitter = [view for view in chosen if view != FACTS], Splitter()
    if texts:
        splitter = Splitter.of(
            stories[ALL_TEXT],
            examples.language,
            examples.dictionary,
            drop_stop_words=True,
            lemmas=True,
            marks=True,
        )
    words = split_views(splitter, stories, texts, work)
    counted = {
        view: NgramCounts.of(words[view], TEXT_VIEWS[view][1], TEXT_VIEWS[view][1], work) for view in texts
    }

    def fit(rows: Rows) -> SectionTrees:
        training, counts = stories[rows], examples.truth[rows]
        facts, dense = None, np.zeros((len(rows), 0), np.float32)
        if FACTS in chosen:
            timeline = Timeline.of(training, settle, work.seed)
            facts, dense = Facts.fit(training, counts, timeline, work, history=history)
        fitted = {
            view: each.fit(
                rows,
                weighting=PLAIN,
                unit_length=False,
                least_texts=_FEWEST_TEXTS_A_TERM,
                most=settings.vocabulary,
                usefulness=_usefulness(each, rows, counts),
            )
            for view, each in counted.items()
        }
        views = Views(splitter, facts, {view: ngrams for view, (ngrams, _) in fitted.items()})
        matrix = side_by_side(dense, [part for _, part in fitted.values()])
        sections, shares = _sections(training, settings)
        models = _grow(matrix, counts, dense.shape[1], shares, settings, growth, work)
        gains = np.sum([grove.gains() for groves in models for grove in groves], axis=0)
        named = _named_gains(
            gains, views, matrix, {view: lists.gather(rows) for view, lists in words.items()}
        )
        return SectionTrees(views, sections, models, growth.median, named)

    return fit


def _listed(typed: str | None) -> list[str]:
    return [] if typed is None else [name.strip() for name in re.split("[+,]", typed)]


def _chosen_views(settings: ThesisSettings, stories: pl.DataFrame) -> list[str]:
    has_bold = BOLD in stories and stories[BOLD].str.contains(r"\w").any()
    asked = [view.lower() for view in _listed(settings.views)]
    if BOLD in asked and not has_bold:
        raise MastheadError(
            "--set views names bold, and no story has bold text. It comes from a text in HTML or Markdown, "
            "or from the column that --bold names."
        )
    return [view for view in VIEWS if (view in asked if asked else view != BOLD or has_bold)]


def _history(settings: ThesisSettings, stories: pl.DataFrame) -> list[str]:
    numeric = {name.casefold(): name for name, kind in stories.schema.items() if kind.is_float()}
    for name in _listed(settings.history):
        if (FEATURE + name).casefold() not in numeric:
            raise MastheadError(
                f"--set history needs a column of numbers that is also given as --feature {name}."
            )
    return [numeric[(FEATURE + name).casefold()] for name in _listed(settings.history)]


def _usefulness(counted: NgramCounts, rows: Rows, counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """How much of the variance of the counts' logarithms each term explains, by being there or not."""
    logs, texts = np.log1p(counts), counted.texts_with(rows)
    lift: NDArray[np.float64] = (logs - logs.mean()) @ counted.counts[rows].sign()
    return lift**2 / (texts * (1 - texts / len(rows)) + _DOUBT)


def _sections(stories: pl.DataFrame, settings: ThesisSettings) -> tuple[tuple[str, ...], list[Rows]]:
    """The sections that get a model, and each model's rows. Too few thin rows are joined by all."""
    sizes = (
        sections_of(stories).drop_nulls().value_counts().sort("count", "section", descending=[True, False])
    )
    thick = sizes.filter(pl.col("count") >= settings.thin_section)["section"]
    sections = tuple(thick.head(_MOST_SECTIONS if settings.per_section else 0))
    numbers = model_numbers(stories, sections)
    shares = [np.flatnonzero(numbers == number) for number in range(len(sections) + 1)]
    if len(shares[-1]) < settings.thin_section:
        shares[-1] = np.arange(len(stories))
    return sections, shares


def _grow(
    matrix: csr_matrix,
    counts: NDArray[np.float64],
    facts: int,
    shares: list[Rows],
    settings: ThesisSettings,
    growth: Growth,
    work: Work,
) -> tuple[tuple[Trees, ...], ...]:
    columns = matrix.shape[1]
    sampled = min(1, (facts + max(settings.word_share * (columns - facts), _FEWEST_WORDS_A_TREE)) / columns)
    odds = np.where(np.arange(columns) < facts, _FACT_ODDS, 1).astype(np.float32)
    groves = len(growth.groves)

    def grow(job: int) -> Trees:
        rows, grove = shares[job // groves], job % groves
        # Time and the model's size go by the number of leaves, which the depth alone hardly bounds.
        leaf = settings.leaf or max(growth.smallest_leaf, len(rows) // _MOST_LEAVES)
        parameters = {"max_bin": _BINS, "min_child_weight": leaf, "colsample_bytree": sampled}
        return Trees.fit(
            matrix[rows],
            counts[rows],
            rounds=growth.rounds,
            parameters={**parameters, **growth.groves[grove]},
            work=replace(work, seed=(work.seed * groves + grove) % 2**32),
            column_weights=odds if facts else None,
        )

    grown = list(work.map(grow, range(len(shares) * groves), "Growing trees"))
    return tuple(tuple(grown[first : first + groves]) for first in range(0, len(grown), groves))


def _named_gains(
    gains: NDArray[np.float64], views: Views, matrix: csr_matrix, words: dict[str, pl.Series]
) -> dict[str, float]:
    """The columns are hashes, so each top term is spelt from a story that has it."""
    facts = len(views.groups)
    top = facts + np.argsort(-gains[facts:], kind="stable")[:_TOP_WORDS]
    holders = np.asarray(matrix[:, top].argmax(axis=0)).ravel()
    terms = views.spelt({view: lists.gather(holders) for view, lists in words.items()})
    names = dict(enumerate(views.groups))
    for view, columns in views.columns.items():
        names |= dict.fromkeys(
            range(columns.start, columns.stop), f"other {'bold words' if view == BOLD else view}"
        )
    for column, phrase in (
        terms.filter(pl.col("column").is_in(top.tolist())).select("column", "phrase").rows()
    ):
        names[column] = f"“{phrase}”"
    shares: Counter[str] = Counter()
    for column in np.flatnonzero(gains > 0).tolist():
        shares[names[column]] += gains[column]
    return {name: float(gain / shares.total()) for name, gain in shares.most_common()}
