"""Columns added with --feature, as terms beside a text's own."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.features.stories import FEATURE
from masthead.text.folding import fingerprints
from masthead.text.terms import FACT, TERM_KINDS, TermCounts

_STEPS_A_DOUBLING = 3


def fact_columns(stories: pl.DataFrame) -> list[str]:
    return [name for name in stories.columns if name.startswith(FEATURE)]


def fact_terms(stories: pl.DataFrame) -> NDArray[np.uint64]:
    """By story and added column. Numbers of about one size share a term, and a null has its own."""
    names = fact_columns(stories)
    terms = np.empty((len(stories), len(names)), np.uint64)
    for place, name in enumerate(names):
        cells = stories[name]
        if cells.dtype.is_numeric():
            steps = ((cells.abs() + 1).log(2) * _STEPS_A_DOUBLING).round() * cells.sign()
            cells = steps.cast(pl.Int64, strict=False).cast(pl.String).str.replace("-", "minus")
        terms[:, place] = fingerprints(f"{name} is " + cells.fill_null(""), Work(threads=1))
    return terms - terms % np.uint64(TERM_KINDS) + np.uint64(FACT)


def with_facts(counted: TermCounts, facts: NDArray[np.uint64]) -> TermCounts:
    """Each text's terms, followed by its row of `facts`."""
    if not facts.size:
        return counted
    places = np.repeat(counted.starts[1:], facts.shape[1])
    starts = counted.starts + facts.shape[1] * np.arange(len(counted.starts))
    return TermCounts(
        starts, np.insert(counted.terms, places, facts.ravel()), np.insert(counted.counts, places, 1)
    )
