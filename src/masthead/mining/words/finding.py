"""The words that rose and faded, spelt as the texts spell them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.mining.words.corpus import Corpus
from masthead.mining.words.methods import Method
from masthead.mining.words.ranking import rank_strings
from masthead.mining.words.timeline import Timeline
from masthead.text.folding import fingerprints

RISING, FADING = "rising", "fading"

_SPELLINGS_READ = 11
_EXAMPLES = 3
_CONTEXT = 100
_BATCH = 512
_STEPS = 40


@dataclass(frozen=True)
class Word:
    word: str
    trend: str
    score: float
    before: int
    """Texts that hold it. Copies count once in a period."""
    since: int
    first_seen: datetime
    examples: tuple[tuple[datetime, str], ...]
    history: tuple[int, ...]
    """Texts that hold it in each step of time."""


@dataclass(frozen=True)
class Findings:
    words: tuple[Word, ...]
    """Rising ones first, and each trend best first."""
    since: datetime
    texts_before: int
    texts_since: int
    steps: tuple[datetime, ...]
    """When each step of time starts."""
    step_texts: tuple[int, ...]

    def table(self) -> pl.DataFrame:
        schema = {"word": str, "trend": str, "score": float, "count": int, "first_seen": datetime}
        rows = [
            (
                w.word,
                w.trend,
                round(w.score, 3),
                w.before + w.since,
                w.first_seen,
                w.examples[0][1],
                w.before,
                w.since,
            )
            for w in self.words
        ]
        return pl.DataFrame(
            rows, schema | {"example": str, "count_before": int, "count_since": int}, orient="row"
        )


class _Candidate(NamedTuple):
    places: NDArray[np.uint32]
    length: int
    score: float


def find_words(timeline: Timeline, method: Method, top: int, known: Sequence[str], work: Work) -> Findings:
    """The best `top` words of each trend that are not `known`."""
    corpus = Corpus.of(timeline.texts, work, method.segmented)
    # A known word may hide more than one string, as `e-mail` hides `email` too.
    ranked = rank_strings(corpus, timeline, method, top + 2 * len(known), work)
    hidden = fingerprints(pl.Series(known, dtype=pl.String), Work(threads=1))
    steps = _steps(timeline)
    step_rows = np.concatenate([[0], timeline.rows_at(steps[1:]), [len(timeline.texts)]])
    words: list[Word] = []
    for trend, side in ((RISING, pl.col("change") > 0), (FADING, pl.col("change") < 0)):
        candidates = _candidates(ranked.filter(side), corpus, method.allows_overlaps)
        chosen = list(islice(_unknown(candidates, corpus, hidden) if known else candidates, top))
        words += _described(chosen, trend, corpus, timeline, step_rows)
    before, step_texts = timeline.cut, tuple(np.diff(step_rows).tolist())
    return Findings(
        tuple(words), timeline.since, before, len(timeline.texts) - before, tuple(steps), step_texts
    )


def _candidates(ranked: pl.DataFrame, corpus: Corpus, allows_overlaps: bool) -> Iterator[_Candidate]:
    """Without overlaps, a word's fragments and the phrases around it give way to it."""
    taken = np.zeros(len(corpus.units), np.bool_)
    for first, uses, length, score in ranked.select("first", "uses", "length", "score").iter_rows():
        places = corpus.places[first : first + uses]
        if not allows_overlaps:
            covered = places[:, None] + np.arange(length)
            if 2 * np.count_nonzero(taken[covered].any(axis=1)) > uses:
                continue
            taken[covered] = True
        yield _Candidate(places, length, score)


def _unknown(
    candidates: Iterator[_Candidate], corpus: Corpus, hidden: NDArray[np.uint64]
) -> Iterator[_Candidate]:
    while batch := list(islice(candidates, _BATCH)):
        spelt = corpus.spell(
            np.array([each.places[0] for each in batch]), np.array([each.length for each in batch])
        )
        known = np.isin(fingerprints(pl.Series(spelt), Work(threads=1)), hidden)
        yield from (each for each, is_known in zip(batch, known, strict=True) if not is_known)


def _described(
    chosen: list[_Candidate], trend: str, corpus: Corpus, timeline: Timeline, step_rows: NDArray[np.int64]
) -> Iterator[Word]:
    if not chosen:
        return
    cut = timeline.cut
    samples = np.array([_sample(each.places, corpus.starts[cut], trend) for each in chosen])
    spelt = iter(corpus.spell(samples.ravel(), np.repeat([each.length for each in chosen], _SPELLINGS_READ)))
    for each, sample in zip(chosen, samples, strict=True):
        spellings = list(islice(spelt, _SPELLINGS_READ))
        word = Counter(spellings).most_common(1)[0][0]
        showing = np.unique(corpus.rows(sample)[[spelling == word for spelling in spellings]]).tolist()
        rows = np.unique(corpus.rows(each.places))
        before = int(np.searchsorted(rows, cut))
        yield Word(
            word,
            trend,
            each.score,
            before,
            len(rows) - before,
            timeline.times[int(rows[0])],
            tuple(
                (timeline.times[row], _passage(timeline.texts[row], word))
                for row in showing[:: max(len(showing) // _EXAMPLES, 1)][:_EXAMPLES]
            ),
            tuple(np.diff(np.searchsorted(rows, step_rows)).tolist()),
        )


def _sample(places: NDArray[np.uint32], first_recent: int, trend: str) -> NDArray[np.uint32]:
    """Places spread evenly over the side on which the word is commoner."""
    side = places[(places >= first_recent) == (trend == RISING)]
    side = np.sort(side if len(side) else places)
    return side[np.arange(_SPELLINGS_READ) * len(side) // _SPELLINGS_READ]


def _passage(text: str, word: str) -> str:
    """The first line that has the word, or of a long line the part around it."""
    lines = [" ".join(line.split()) for line in text.split("\n")]
    line = next((line for line in lines if word in line), lines[0])
    start = max(line.find(word) - _CONTEXT, 0)
    stop = start + len(word) + 2 * _CONTEXT
    return "…" * (start > 0) + line[start:stop] + "…" * (stop < len(line))


def _steps(timeline: Timeline) -> list[datetime]:
    """Even steps over the span, of whole days where it is long enough. One starts at `since`."""
    step = max((timeline.end - timeline.start) / _STEPS, timedelta(seconds=1))
    if step > timedelta(hours=6):
        step = timedelta(days=max(step.days, 1))
    first, last = ((time - timeline.since) // step for time in (timeline.start, timeline.end))
    return [timeline.since + step * number for number in range(first, last + 1)]
