"""A story's facts as a dense matrix with readable names. No fact sees the future.

    timeline = Timeline.of(training, settle=3, seed=work.seed)
    facts, matrix = Facts.fit(training, counts, timeline, work)
    facts.transform(new_stories)

Train on the matrix that `fit` returns: each of its rows saw only stories that were finished before its own.
`facts.names` names the columns, `facts.groups` says which fact each belongs to, and `facts.phrases` puts
each fact of each story in words. A missing value is NaN.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.features.facts_names import Names
from masthead.features.facts_plain import Plain, name_columns, number_facts, readable
from masthead.features.history import Clock, PastTotals, Places, Timeline
from masthead.features.similar import Similar
from masthead.features.stories import ALL_TEXT
from masthead.text.terms import TermCounts

SIMILAR = "similar earlier stories"
_LARGEST = float(np.finfo(np.float32).max)
_MOST_KINDS = 30
_FEWEST_OF_A_KIND = 5


@dataclass(frozen=True)
class Past:
    """The past of one value, for the names in one column."""

    column: str
    value: str
    totals: PastTotals


@dataclass(frozen=True)
class Facts:
    numbers: dict[str, float | None]
    """Each plain number with what stands in for it, where training had no gaps to learn from."""
    kinds: dict[str, tuple[str, ...]]
    """For each one-hot column, its common names. The others share one more column."""
    pasts: tuple[Past, ...]
    similar: Similar | None
    clock: Clock
    prior: float = 0.0

    @classmethod
    def fit(
        cls,
        stories: pl.DataFrame,
        target: NDArray[np.float64],
        timeline: Timeline,
        work: Work,
        *,
        history: Sequence[str] = (),
        one_hot: bool = True,
        past_of: Collection[str] = ("authors",),
        prior: float = 0.0,
        similar: bool = True,
    ) -> tuple[Self, NDArray[np.float32]]:
        """The fitted facts, and their matrix for these stories.

        The names in each column of `past_of` get the mean and the number of their past targets. `history`
        lists numeric columns of the stories, such as `feature:rating`, to average in the target's place;
        they are known only after publication, so they are no facts themselves. With a `prior`, for a centred
        target, each mean also counts that many zeros and stands without its number.
        """
        plain, named = Plain(stories), name_columns(stories)
        numbers = {fact: _usual(plain.numbers(fact)) for fact in number_facts(stories) if fact not in history}
        kinds = {
            column: _commonest(plain.names(column)) for column in named if one_hot and column != "authors"
        }
        averaged = {readable(column): plain.numbers(column) for column in history} or {"count": target}
        pasts = tuple(
            Past(column, name, PastTotals.of(plain.names(column), values, timeline))
            for column in named
            if column in past_of
            for name, values in averaged.items()
        )
        index, found = Similar.fit(stories[ALL_TEXT], target, timeline, work) if similar else (None, None)
        facts = cls(numbers, kinds, pasts, index, timeline.clock, prior)
        matrix = facts._matrix(plain, timeline.visible, found)
        kept = tuple(replace(past, totals=past.totals.bounded(timeline.clock)) for past in pasts)
        return replace(facts, pasts=kept), matrix

    def transform(self, stories: pl.DataFrame) -> NDArray[np.float32]:
        """Any column but the text may be absent."""
        return self.of_plain(Plain(stories), self.clock.visible(stories))

    def of_plain(
        self, plain: Plain, visible: Places, counted: TermCounts | None = None
    ) -> NDArray[np.float32]:
        """`transform`, for a caller that has begun to read the stories."""
        found = self.similar.find(counted or plain.stories[ALL_TEXT], visible) if self.similar else None
        return self._matrix(plain, visible, found)

    @property
    def names(self) -> list[str]:
        """Of the matrix's columns."""
        return [name for _, name in self._columns()]

    @property
    def groups(self) -> list[str]:
        """For each column, the fact that it is a part of, such as `section`."""
        return [group for group, _ in self._columns()]

    def phrases(self, stories: pl.DataFrame) -> dict[str, pl.Series]:
        """For each group, what it says of each story, such as `section Sport`; null if the story lacks it."""
        phrases = Plain(stories).phrases([*self.kinds, *(past.column for past in self.pasts)], self.numbers)
        if self.similar:
            phrases[SIMILAR] = pl.repeat(SIMILAR, len(stories), eager=True)
        return phrases

    def _columns(self) -> list[tuple[str, str]]:
        columns = [(readable(fact),) * 2 for fact in self.numbers]
        for column, kinds in self.kinds.items():
            group = readable(column)
            columns += [(group, f"{group} {kind}") for kind in (*kinds, "(other)")]
        for past in self.pasts:
            group = readable(past.column)
            columns.append((group, f"{group}: past mean {past.value}"))
            if not self.prior:
                columns.append((group, f"{group}: past stories with a {past.value}"))
        if self.similar:
            columns += [(SIMILAR, f"{SIMILAR}: {what}") for what in ("mean count", "likeness")]
        return columns

    def _matrix(
        self, plain: Plain, visible: Places, similar: NDArray[np.float32] | None
    ) -> NDArray[np.float32]:
        columns: list[NDArray[Any]] = [
            _filled(plain.numbers(fact), usual) for fact, usual in self.numbers.items()
        ]
        columns += [_one_hot(plain.names(column), kinds).T for column, kinds in self.kinds.items()]
        for past in self.pasts:
            sums, sizes = past.totals.before(plain.names(past.column), visible)
            if self.prior:
                columns.append(sums / (sizes + self.prior))
            else:
                columns += [np.where(sizes > 0, sums, np.nan) / sizes.clip(min=1), sizes]
        if similar is not None:
            columns.append(similar.T)
        return np.vstack(columns).clip(-_LARGEST, _LARGEST).astype(np.float32).T


def _filled(values: NDArray[np.float64], usual: float | None) -> NDArray[np.float64]:
    return values if usual is None else np.where(np.isnan(values), usual, values)


def _usual(values: NDArray[np.float64]) -> float | None:
    return None if np.isnan(values).any() else float(np.median(values))


def _commonest(names: Names) -> tuple[str, ...]:
    sizes = names.lowered.rename("name").value_counts()
    common = sizes.filter(pl.col("count") >= _FEWEST_OF_A_KIND).sort(
        "count", "name", descending=[True, False]
    )
    return tuple(common["name"].head(_MOST_KINDS))


def _one_hot(names: Names, kinds: tuple[str, ...]) -> NDArray[np.float32]:
    """A story with no common name is an other."""
    numbers = (
        names.lowered.cast(pl.Enum(kinds), strict=False).to_physical().cast(pl.Int64).fill_null(len(kinds))
    )
    matrix = np.zeros((names.stories, len(kinds) + 1), np.float32)
    matrix[names.rows, numbers.to_numpy()] = 1
    matrix[:, -1] = ~matrix[:, :-1].any(axis=1)
    return matrix
