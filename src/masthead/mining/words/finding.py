"""The words that rose and faded, spelt as the texts spell them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from masthead.archive.executor import Work
from masthead.archive.spill import Spill
from masthead.mining.words.corpus import Corpus
from masthead.mining.words.describing import describe_uses, passages
from masthead.mining.words.matching import find_uses
from masthead.mining.words.methods import Method
from masthead.mining.words.overlaps import standing_out
from masthead.mining.words.ranking import Ranking
from masthead.mining.words.timeline import Timeline
from masthead.text.folding import fingerprints

RISING, FADING = "rising", "fading"

_STEPS = 40
_DEEPER = 4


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


def find_words(
    timeline: Timeline, method: Method, top: int, known: Sequence[str], work: Work, spill: Spill
) -> Findings:
    """The best `top` words of each trend that are not `known`."""
    corpus = Corpus.of(timeline.parts, timeline.period_starts, work, spill, method.segmented)
    # A known word may hide more than one string, as `e-mail` hides `email` too.
    ranking = Ranking.of(corpus, timeline.period_starts, method, top + 2 * len(known))
    steps = _steps(timeline)
    step_starts = np.concatenate([[0], timeline.ranks_at(steps[1:]), [len(timeline.times)]])
    hidden = fingerprints(pl.Series(known, dtype=pl.String), Work(threads=1))
    is_early = pl.int_range(pl.len()).over("rise") < top

    # Overlapping and known strings drop out, so the ranking is read deeper until enough are left.
    depth = top if method.allows_overlaps and not known else top * _DEEPER
    while True:
        best = ranking.best(depth).with_row_index("string")
        uses = find_uses(best, corpus)
        chosen = best if method.allows_overlaps else best.filter(standing_out(best, uses, corpus))
        chosen = chosen if known else chosen.filter(is_early)
        chosen, samples = describe_uses(chosen, uses, corpus, timeline.cut, step_starts)
        is_known = np.isin(fingerprints(chosen["word"], Work(threads=1)), hidden)
        chosen = chosen.filter(~is_known).filter(is_early)
        if all(len(chosen.filter(rise=r)) == top or len(best.filter(rise=r)) < depth for r in (True, False)):
            break
        depth *= _DEEPER

    examples = passages(samples.join(chosen, on=["string", "word"], how="semi"), corpus)
    words = [
        Word(
            each["word"],
            RISING if each["rise"] else FADING,
            each["score"],
            each["before"],
            sum(each["history"]) - each["before"],
            timeline.times[each["first"]],
            tuple((timeline.times[rank], passage) for rank, passage in examples[each["string"]]),
            tuple(each["history"]),
        )
        for each in chosen.iter_rows(named=True)
    ]
    before, step_texts = timeline.cut, tuple(np.diff(step_starts).tolist())
    return Findings(
        tuple(words), timeline.since, before, len(timeline.times) - before, tuple(steps), step_texts
    )


def _steps(timeline: Timeline) -> list[datetime]:
    """Even steps over the span, of whole days where it is long enough. One starts at `since`."""
    step = max((timeline.end - timeline.start) / _STEPS, timedelta(seconds=1))
    if step > timedelta(hours=6):
        step = timedelta(days=max(step.days, 1))
    first, last = ((time - timeline.since) // step for time in (timeline.start, timeline.end))
    return [timeline.since + step * number for number in range(first, last + 1)]
