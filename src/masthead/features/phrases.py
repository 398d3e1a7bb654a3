"""From the pull of hashed terms back to the words that carry it."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.text.terms import NUMBER, TERM_KINDS, WORD, TermRules, locate_terms
from masthead.text.utf8 import Utf8

Pull = Callable[[NDArray[np.int64], NDArray[np.uint64]], NDArray[np.float32]]
"""How hard each term pulls its row toward the answer, given the rows and the terms."""

_LEAST_SHARE = 0.15
"""Of a text's strongest pull. Weaker words explain nothing, and would glue Chinese phrases together."""
_LONGEST_PHRASE_BYTES = 24
_MOST_CANDIDATES = 200


def telling_phrases(texts: Utf8, rules: TermRules, pull: Pull, most: int) -> pl.Series:
    """For each text, a list of its words that pull hardest, strongest first and spelt as in the text.

    Each term's pull is spread over the words it covers. In unspaced scripts, neighbouring characters that
    pull are joined into one phrase.
    """
    rows, terms, spans = locate_terms(texts, rules)
    first, last = (spans - texts.starts[0]).T
    density = pull(rows, terms) / np.maximum(last - first, 1)
    steps = np.bincount(first, density, texts.size + 1) - np.bincount(last, density, texts.size + 1)
    pull_before = np.concatenate([[0], np.cumsum(np.cumsum(steps))])
    units = pl.DataFrame(
        {"row": rows, "first": first, "last": last, "pull": pull_before[last] - pull_before[first]}
    ).filter(np.isin(terms % np.uint64(TERM_KINDS), (WORD, NUMBER)))

    strength = pl.col("pull")
    apart = (pl.col("first") != pl.col("last").shift()) | (pl.col("row") != pl.col("row").shift())
    run = apart.fill_null(True).cum_sum()
    phrases = (
        # Rounded, so that the error that builds up along a chunk decides no order.
        units.with_columns(strength.round(6))
        .filter(strength > (_LEAST_SHARE * strength.max().over("row")).clip(lower_bound=0))
        .with_columns(run=run)
        .with_columns(part=(pl.col("first") - pl.col("first").min().over("run")) // _LONGEST_PHRASE_BYTES)
        .group_by("run", "part", maintain_order=True)
        .agg(pl.col("row", "first").first(), pl.col("last").last(), strength.sum())
        .filter(strength.rank("ordinal", descending=True).over("row") <= _MOST_CANDIDATES)
    )
    data = texts.data[texts.starts[0] :].data
    spelt = [str(data[start:stop], "utf-8") for start, stop in phrases.select("first", "last").iter_rows()]
    best = (
        phrases.with_columns(phrase=pl.Series(spelt, dtype=pl.String))
        .group_by("row", pl.col("phrase").str.to_lowercase().alias("folded"), maintain_order=True)
        # Repeats add up as they do in the model: by the logarithm of their number.
        .agg(pl.col("phrase").first(), strength.mean() * (1 + pl.len().log()))
        .group_by("row")
        .agg(pl.col("phrase").sort_by("pull", descending=True, maintain_order=True).head(most))
    )
    every_row = pl.DataFrame({"row": np.arange(len(texts))})
    return every_row.join(best, on="row", how="left", maintain_order="left")["phrase"]
