"""From the pull of hashed terms back to the words that carry it."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.text.segmenting import pieces
from masthead.text.terms import NUMBER, TERM_KINDS, WORD, TermRules, locate_terms
from masthead.text.utf8 import Utf8

Pull = Callable[[NDArray[np.int64], NDArray[np.uint64]], NDArray[np.float32]]
"""How hard each term pulls its row toward the answer, given the rows and the terms."""

_LEAST_SHARE = 0.15
"""Of a text's strongest pull. Weaker words explain nothing, and would glue Thai phrases together."""
_LONGEST_PHRASE_BYTES = 45
_MOST_CANDIDATES = 200
_TOUCHES = pl.col("first").eq_missing(pl.col("last").shift()) & pl.col("row").eq_missing(
    pl.col("row").shift()
)


def telling_phrases(texts: Utf8, rules: TermRules, pull: Pull, most: int) -> pl.Series:
    """For each text, a list of its words that pull hardest, strongest first and spelt as in the text.

    Each term's pull is spread over the words it covers. Chinese and Japanese characters add up to their
    words. In Thai and its like, which have no dictionary here, neighbouring clusters that pull are joined.
    """
    rows, terms, spans = locate_terms(texts, rules)
    first, last = (spans - texts.starts[0]).T
    density = pull(rows, terms) / np.maximum(last - first, 1)
    steps = np.bincount(first, density, texts.size + 1) - np.bincount(last, density, texts.size + 1)
    pull_before = np.concatenate([[0], np.cumsum(np.cumsum(steps))])
    units = pl.DataFrame(
        {"row": rows, "first": first, "last": last, "pull": pull_before[last] - pull_before[first]}
    ).filter(np.isin(terms % np.uint64(TERM_KINDS), (WORD, NUMBER)))
    units = _whole_words(units, texts)

    strength = pl.col("pull")
    run = (~(_TOUCHES & pl.col("clustered") & pl.col("clustered").shift())).cum_sum()
    strong = strength > (_LEAST_SHARE * strength.max().over("row")).clip(lower_bound=0)
    # A bare consonant mostly closes the syllable before it, so it is shown with that one or not at all.
    closes = _TOUCHES & pl.col("bare") & pl.col("clustered").shift(fill_value=False)
    shown = pl.when(~closes).then(strong).forward_fill()
    phrases = (
        # Rounded, so that the error that builds up along a chunk decides no order.
        units.with_columns(strength.round(6))
        .filter(shown)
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


def _whole_words(units: pl.DataFrame, texts: Utf8) -> pl.DataFrame:
    """The units with the characters of unspaced scripts summed by word or cluster, and which are clusters."""
    if not units.select(_TOUCHES.any()).item():
        return units.with_columns(clustered=False, bare=False)
    data = texts.data.data
    cut = pieces(
        pl.Series([str(data[start:stop], "utf-8") for start, stop in pairwise(texts.starts.tolist())])
    )
    piece = cut["first"].search_sorted(units["first"], side="right") - 1
    units = units.hstack(cut.drop("first")[piece])
    continues = units["unspaced"] & piece.eq_missing(piece.shift())
    opening = np.flatnonzero(~continues.to_numpy())
    return units[opening].with_columns(
        last=units["last"].gather(np.append(opening[1:], len(units)) - 1),
        pull=np.add.reduceat(units["pull"].to_numpy(), opening),
    )
