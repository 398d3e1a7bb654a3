"""The ways of telling a word from a mere string, and a trend from chance. Each class is its own settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar, NamedTuple, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.errors import unknown_name
from masthead.mining.words.units import WORD_WIDTH
from masthead.settings import read_settings, setting

Counts = NDArray[np.float64]

_UNSEEN = 0.5
"""Added to a count that may be zero."""
_MOST_EARLIER_PERIODS = 4
_LEAST_PMI = 2
_FUNCTION_WORD = 0.005
"""The share of all words past which one is taken for an article or the like."""
_LONGEST = (2, 40)
_LEAST = (1, 1e9)


class Sizes(NamedTuple):
    """Of each period. The last is the recent one."""

    texts: Counts
    units: Counts


class Method(Protocol):
    segmented: ClassVar[bool]
    """Whether a segmenter's pieces are the units."""
    needs_cohesion: ClassVar[bool]
    """Whether `score` reads what `with_cohesion` adds."""
    allows_overlaps: ClassVar[bool]
    """Whether a string is listed that mostly overlaps better ones."""

    @property
    def longest(self) -> int: ...

    @property
    def least(self) -> int: ...

    def cut_past(self, times: pl.Series, start: datetime, since: datetime) -> list[datetime]:
        """Where the texts before `since` are cut into periods."""

    def is_whole(self) -> pl.Expr:
        """Which of the counted strings may be words."""

    def change(self, texts: Counts, sizes: Sizes) -> Counts:
        """From each string's texts in each period: the log of its rise, or 0 for a common word."""

    def score(self) -> pl.Expr:
        """Higher is better, and null is no word."""


@dataclass(frozen=True)
class Burst:
    """A word has changed sharply, its parts keep together, and its neighbours vary."""

    longest: int = setting(16, "The most characters, or words, in a string.", within=_LONGEST)
    least: int = setting(4, "The fewest texts that make a word.", within=_LEAST)
    ratio: float = setting(3.0, "How many times as common, or as rare, it must have become.", within=(1, 1e6))
    evidence: float = setting(4.0, "The least log-likelihood ratio of that change.", within=(0, 1e6))
    share: float = setting(0.75, "A string with one neighbour this often is a fragment.", within=(0, 1))

    segmented: ClassVar[bool] = False
    needs_cohesion: ClassVar[bool] = True
    allows_overlaps: ClassVar[bool] = False

    def cut_past(self, times: pl.Series, start: datetime, since: datetime) -> list[datetime]:
        """Earlier periods have about as many texts as the recent one."""
        before = int((times < since).sum())
        periods = min(round(before / (len(times) - before)), _MOST_EARLIER_PERIODS)
        return [times[before * period // periods] for period in range(1, periods)]

    def is_whole(self) -> pl.Expr:
        return (_top_share() < self.share) | (pl.col("length") == 1)

    def change(self, texts: Counts, sizes: Sizes) -> Counts:
        """A rise is over the whole past, and a fall is from the busiest period.

        It must show both for each text and for each unit, or longer texts would make every word rise.
        """
        recent, earlier = texts[:, -1], texts[:, :-1]
        rise = self._lead(recent, earlier.sum(axis=1), max(size[-1] / size[:-1].sum() for size in sizes))
        falls = [
            self._lead(counts, recent, max(size[period] / size[-1] for size in sizes))
            for period, counts in enumerate(earlier.T)
        ]
        return np.where(rise > 0, rise, -np.max(falls, axis=0))

    def _lead(self, ahead: Counts, behind: Counts, odds: float) -> Counts:
        """The log of the ratio of two rates, or 0 where in doubt. By chance `ahead` is `odds * behind`."""
        ratio = ahead / odds / (behind + _UNSEEN)
        leads = np.flatnonzero((ratio >= self.ratio) & (ahead >= self.least))
        ahead, behind = ahead[leads], behind[leads]
        expected = (ahead + behind) / (1 + odds)
        evidence = ahead * np.log(ahead / expected / odds) + behind * np.log(np.maximum(behind, 1) / expected)
        lead = np.zeros(len(ratio))
        lead[leads] = np.log(ratio[leads]) * (evidence >= self.evidence)
        return lead

    def score(self) -> pl.Expr:
        pmi, loyalty, length = pl.col("pmi"), pl.col("loyalty"), pl.col("length")
        holds = (pmi >= _LEAST_PMI) | (pmi > 0) & (loyalty >= 0.5)
        # `the eurozone` must give way to `eurozone`, even if that never stands without its article.
        spaced_pair = (length == 2) & (pl.col("width") > WORD_WIDTH)
        padded = spaced_pair & (pl.col("commonness") > _FUNCTION_WORD) & (pl.col("grip") < 0.2)
        # A lone word has no cut that could be weak, which would put it ahead of every phrase.
        firmness = pmi.sqrt() * pl.when(length == 1).then(0.7).otherwise(loyalty**0.3)
        # Spaces or punctuation vouch for a string even where its neighbours never vary.
        freedom = _entropy().clip(0.5)
        burst = pl.col("change") ** 2 * pl.col("uses") ** 0.2
        return pl.when(holds & ~padded).then(burst * firmness * freedom)


@dataclass(frozen=True)
class _Banded:
    """What the published methods share: a word whose ratio of rates stays within a band is common."""

    lower: float = setting(0.65, "A ratio under this is fading.", within=(0.001, 1))
    upper: float = setting(1.55, "A ratio over this is rising.", within=(1, 1e6))

    segmented: ClassVar[bool] = False
    needs_cohesion: ClassVar[bool] = True
    allows_overlaps: ClassVar[bool] = True

    def cut_past(self, times: pl.Series, start: datetime, since: datetime) -> list[datetime]:
        return []

    def change(self, texts: Counts, sizes: Sizes) -> Counts:
        """The ratio is the mean, over earlier periods, of the recent rate to theirs."""
        rates = texts / sizes.texts + _UNSEEN / sizes.texts.mean()
        ratio = (rates[:, -1:] / rates[:, :-1]).mean(axis=1)
        return np.where((ratio < self.lower) | (ratio > self.upper), np.log(ratio), 0)


@dataclass(frozen=True)
class Support(_Banded):
    """Zhang and others (2020): every string that does not mostly lie in a longer one, by its change."""

    longest: int = setting(7, "Strings this long are counted only to judge shorter ones.", within=_LONGEST)
    least: int = setting(1, "The fewest uses that make a word.", within=_LEAST)
    share: float = setting(0.65, "A string with one neighbour this often is a fragment.", within=(0, 1))
    periods: int = setting(5, "How many periods time is cut into.", within=(2, 24))

    needs_cohesion: ClassVar[bool] = False

    def cut_past(self, times: pl.Series, start: datetime, since: datetime) -> list[datetime]:
        step = (since - start) / (self.periods - 1)
        return [start + step * period for period in range(1, self.periods - 1)]

    def is_whole(self) -> pl.Expr:
        return (_top_share() < self.share) & (pl.col("length") < self.longest)

    def score(self) -> pl.Expr:
        return pl.col("change").abs().exp()


@dataclass(frozen=True)
class Pmi(_Banded):
    """Pointwise mutual information and boundary entropy. Time decides only the trend."""

    longest: int = setting(6, "The most characters, or words, in a string.", within=_LONGEST)
    least: int = setting(5, "The fewest uses that make a word.", within=_LEAST)
    pmi: float = setting(3.0, "The least PMI of a word's weakest cut, in nats.", within=(0, 100))
    entropy: float = setting(1.0, "The least entropy of its neighbours, in nats.", within=(0, 100))

    def is_whole(self) -> pl.Expr:
        return (_entropy() >= self.entropy) & (_top_share() < 1)

    def score(self) -> pl.Expr:
        return _pmi_from(self.pmi) + _entropy()


@dataclass(frozen=True)
class Segmented(_Banded):
    """jieba's pieces, joined by their mutual information. Time decides only the trend."""

    longest: int = setting(3, "The most pieces in a word.", within=_LONGEST)
    least: int = setting(5, "The fewest uses that make a word.", within=_LEAST)
    pmi: float = setting(3.0, "The least PMI of a word's weakest cut, in nats.", within=(0, 100))

    segmented: ClassVar[bool] = True

    def is_whole(self) -> pl.Expr:
        return (_top_share() < 1) | (pl.col("length") == 1)

    def score(self) -> pl.Expr:
        return _pmi_from(self.pmi)


def _top_share() -> pl.Expr:
    return pl.max_horizontal("left_top", "right_top") / pl.col("uses")


def _entropy() -> pl.Expr:
    return pl.min_horizontal("left_entropy", "right_entropy")


def _pmi_from(least: float) -> pl.Expr:
    """Null under `least`. A lone spaced word has no parts to measure, and just passes."""
    return pl.when(pl.col("length") == 1).then(least).when(pl.col("pmi") >= least).then("pmi")


DEFAULT = "burst"
METHODS: dict[str, type[Method]] = {DEFAULT: Burst, "support": Support, "pmi": Pmi, "segmented": Segmented}


def choose_method(name: str, changes: Mapping[str, object]) -> Method:
    key = name.strip().lower()
    if key not in METHODS:
        raise unknown_name("method", name, METHODS, where="--method")
    method: Method = read_settings(METHODS[key], changes, f"method {key}")
    return method
