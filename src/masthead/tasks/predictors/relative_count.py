"""The default count recipe's predictor: a site's level, times what a story's words and facts make of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.evaluation.count_heads import Heads
from masthead.features.facts import Facts
from masthead.features.facts_plain import Plain
from masthead.features.facts_tags import Tags
from masthead.features.function_words import function_words
from masthead.features.history import Clock, Places
from masthead.features.history_level import Level
from masthead.features.phrases import telling_phrases
from masthead.features.stories import ALL_TEXT
from masthead.features.tfidf import Tfidf
from masthead.features.vocabulary import FIRST_KNOWN
from masthead.learners.ridge import products
from masthead.learners.trees_flat import FlatTrees
from masthead.tasks.count import Count, forecast
from masthead.tasks.task import Outputs
from masthead.text.terms import TermCounts, count_terms
from masthead.text.utf8 import Utf8

WORDS = "words"
_MOST_WORDS, _MOST_FACTS, _MOST_CANDIDATES = 4, 3, 20
_LEAST_SHARE = 0.15
"""Of the strongest reason. A weaker fact explains nothing."""


class Scored(NamedTuple):
    """A linear score, and by slot how much of it each tag adds to what is usual there."""

    scores: NDArray[np.float32]
    by_tag: NDArray[np.float32]


@dataclass(frozen=True)
class Correction:
    """Trees that add to the linear score. They read it, then the facts."""

    facts: Facts
    trees: FlatTrees

    def __post_init__(self) -> None:
        if self.trees.columns != 1 + len(self.facts.groups):
            raise ValueError("the trees do not fit the facts")


@dataclass(frozen=True)
class RelativeCount:
    chunk_rows: ClassVar[int] = 4096

    tfidf: Tfidf
    tags: Tags
    weights: NDArray[np.float32]
    bias: float
    usual_by_tag: NDArray[np.float32]
    usual_score: float
    correction: Correction | None
    """None where the facts added nothing."""
    heads: Heads
    level: Level
    clock: Clock
    shares: dict[str, float]

    def __post_init__(self) -> None:
        if self.weights.shape != self.tfidf.terms.shape or self.usual_by_tag.shape != (
            len(self.tags.groups),
        ):
            raise ValueError("the weights do not fit the terms")

    @property
    def width(self) -> int:
        return Count.width

    def outputs(self, stories: pl.DataFrame) -> Outputs:
        plain, visible = Plain(stories), self.clock.visible(stories)
        (scores, _), matrix = self._read(plain, visible)
        if self.correction and matrix is not None:
            scores = self.correction.trees.predict(matrix, scores)
        level = self.level.at(visible)
        mean, median = self.heads.mean_and_median(scores)
        return forecast(stories, mean=level * mean, median=level * median)

    def explain(self, stories: pl.DataFrame, outputs: Outputs) -> pl.Series:
        """What moves a story the way it goes: up if it is busier than the usual one, else down."""
        plain = Plain(stories)
        scored, matrix = self._read(plain, self.clock.visible(stories))
        phrases = plain.phrases(self.tags.names, self.tags.numbers)
        if self.correction:
            phrases |= self.correction.facts.phrases(stories)
        moves = self.moves(scored, matrix)
        direction = np.where(sum(moves.values()) >= 0, np.float32(1), np.float32(-1))

        def pull(rows: NDArray[np.int64], terms: NDArray[np.uint64]) -> NDArray[np.float32]:
            columns = self.tfidf.vocabulary.find(terms)
            return direction[rows] * self.weights[columns] * self.tfidf.weights[columns]

        words = telling_phrases(Utf8.of(stories[ALL_TEXT]), self.tfidf.rules, pull, _MOST_CANDIDATES)
        word = pl.element()
        acronym = word.str.contains(r"\A\p{Lu}{2,}\z")
        words = words.list.filter(acronym | ~word.str.to_lowercase().is_in(self._function_words))
        words = words.list.head(_MOST_WORDS)
        return _strongest({name: move * direction for name, move in moves.items()}, words, phrases)

    def importances(self) -> dict[str, float]:
        """Each fact's share, and the words', in how far forecasts of the latest training stories varied."""
        return self.shares

    def moves(self, scored: Scored, matrix: NDArray[np.float32] | None) -> dict[str, NDArray[np.float32]]:
        """How far the words, and each fact, move each story's score from the usual one."""
        parts = [(WORDS, scored.scores - np.float32(self.usual_score) - scored.by_tag.sum(axis=1))]
        parts += zip(self.tags.groups, scored.by_tag.T, strict=True)
        if self.correction and matrix is not None:
            by_column = self.correction.trees.contributions(matrix).T
            parts += zip([WORDS, *self.correction.facts.groups], by_column, strict=True)
        moves: dict[str, NDArray[np.float32]] = {}
        for name, move in parts:
            moves[name] = moves[name] + move if name in moves else move
        return moves

    @cached_property
    def _function_words(self) -> list[str]:
        return function_words(self.tfidf)

    def _read(self, plain: Plain, visible: Places) -> tuple[Scored, NDArray[np.float32] | None]:
        """The linear score, and what the trees read if there are any."""
        counted = count_terms(Utf8.of(plain.stories[ALL_TEXT]), self.tfidf.rules)
        # The facts come first, since weighing the terms overwrites their counts.
        facts = self.correction.facts.of_plain(plain, visible, counted) if self.correction else None
        scored = self._linear(plain, counted)
        return scored, None if facts is None else np.vstack([scored.scores, facts.T]).T

    def _linear(self, plain: Plain, counted: TermCounts) -> Scored:
        tagged = self.tags.tag(plain)
        columns = self.tfidf.vocabulary.find(tagged.terms.T.ravel()).reshape(tagged.terms.T.shape).T
        # A fact that training never lacked counts as the usual one.
        stand_ins = self.usual_by_tag * tagged.missing
        by_tag = np.where(columns >= FIRST_KNOWN, self.weights[columns] * tagged.values, stand_ins)
        scores = products(self.tfidf.rows(counted), self.weights) + by_tag.sum(axis=1) + np.float32(self.bias)
        return Scored(scores, by_tag - self.usual_by_tag)


def _strongest(
    moves: dict[str, NDArray[np.float32]], words: pl.Series, phrases: dict[str, pl.Series]
) -> pl.Series:
    """For each story its telling words, together, among its strongest facts."""
    least = _LEAST_SHARE * np.max(list(moves.values()), axis=0).clip(min=1e-6)
    rows = pl.int_range(len(words), eager=True)
    facts = pl.concat(
        pl.DataFrame({"row": rows, "move": moves[name], "reason": phrase}).filter(moves[name] > least)
        for name, phrase in phrases.items()
    ).drop_nulls()
    reasons = (
        pl.concat(
            [
                facts.filter(pl.col("move").rank("ordinal", descending=True).over("row") <= _MOST_FACTS),
                pl.DataFrame({"row": rows, "move": moves[WORDS], "reason": words})
                .explode("reason")
                .drop_nulls(),
            ]
        )
        .sort("move", descending=True, maintain_order=True)
        .group_by("row")
        .agg("reason")
    )
    return rows.to_frame("row").join(reasons, on="row", how="left", maintain_order="left")["reason"]
