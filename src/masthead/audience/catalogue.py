"""Articles as the recommender sees them: their words, their facets, and their appeal to anyone."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.archive.numbers import holds_numbers, parse_numbers
from masthead.audience.ranking import Articles
from masthead.audience.reads import faded, keys
from masthead.features.sparse import SparseRows
from masthead.features.stories import ALL_TEXT
from masthead.features.tfidf import Corpus, inverse_frequency
from masthead.mining.copies import find_copies
from masthead.text.terms import RUN, TermRules

_RULES = TermRules(paired_words=0, pieced_words=0)
_STEM = r"([\p{Latin}\p{Cyrillic}\p{Greek}]{4})[\p{Latin}\p{Cyrillic}\p{Greek}]+"
"""A word's first letters match its other forms as well as all its pieces do, with a tenth of the terms."""
_OPENING = 600
"""Characters. News says at once what it is about."""
_BANDS = 5
_FRESH_DAYS = 7.0
_FRESH_WEIGHT = 0.3
_POPULAR_WEIGHT = 0.1


@dataclass(frozen=True)
class Catalogue:
    articles: Articles
    columns: int
    facet_names: pl.Series
    """Such as `section: Sport`, for the columns that follow the words'."""
    appeal_names: pl.Series
    """Why each article would suit anyone."""

    @classmethod
    def of(cls, stories: pl.DataFrame, facets: pl.DataFrame, reads: pl.DataFrame, work: Work) -> Self:
        """`stories` are the earliest first. `reads` has each reader's `story` once, with its `time`."""
        words, width = _words(stories[ALL_TEXT], work)
        values, facet_names = _facets(facets, len(stories), width)
        fresh, popular = _freshness(stories), _popularity(reads, len(stories))
        why = (
            pl.when(pl.Series(fresh > np.maximum(popular, _FRESH_WEIGHT / 2)))
            .then(pl.lit("recent"))
            .when(pl.Series(popular > 0))
            .then(pl.lit("read by others"))
            .otherwise(pl.lit("not read yet"))
        )
        articles = Articles(
            words,
            values,
            _usual(words, len(stories), width),
            _usual(values, len(stories), width + len(facet_names), root=True),
            (fresh + popular).astype(np.float32),
            find_copies(stories[ALL_TEXT], work, chained=True).cluster,
        )
        return cls(articles, width + len(facet_names), facet_names, pl.select(why).to_series())


def entry_rows(rows: SparseRows) -> NDArray[np.int32]:
    return np.arange(rows.height, dtype=np.int32).repeat(np.diff(rows.starts))


def _words(texts: pl.Series, work: Work) -> tuple[SparseRows, int]:
    """TF-IDF of the terms that two articles or more have, since no other can make two alike."""
    corpus = Corpus.of(texts.str.head(_OPENING).str.replace_all(_STEM, "$1"), _RULES, work)
    holders = np.bincount(corpus.counts.columns, minlength=len(corpus.terms)).astype(np.float32)
    useful = (holders > 1) & (corpus.kinds <= RUN)
    tfidf, rows, _ = corpus.weighted(inverse_frequency(holders, len(texts)) * useful, useful, work)
    kept = np.flatnonzero(rows.values)
    return SparseRows(kept.searchsorted(rows.starts), rows.columns[kept], rows.values[kept]), len(tfidf.terms)


def _facets(facets: pl.DataFrame, articles: int, first_column: int) -> tuple[SparseRows, pl.Series]:
    """Each article's values. Several in one column share its weight."""
    empty = pl.DataFrame(schema={"row": pl.UInt32, "name": pl.String, "weight": pl.Float64})
    pairs = pl.concat([empty, *map(_facet_values, facets)]).sort("row", maintain_order=True)
    pairs = pairs.with_columns(column=pl.col("name").str.to_lowercase().rank("dense") - 1)
    rows = SparseRows(
        pairs["row"].to_numpy().searchsorted(np.arange(articles + 1)),
        (pairs["column"].to_numpy() + first_column).astype(np.uint32),
        pairs["weight"].to_numpy().astype(np.float32),
    )
    return rows, pairs.unique("column", keep="first").sort("column")["name"]


def _facet_values(column: pl.Series) -> pl.DataFrame:
    pairs = pl.DataFrame({"value": _banded(column)}).with_row_index("row")
    pairs = pairs.explode("value") if column.dtype == pl.List else pairs
    pairs = pairs.with_columns(keys(pairs["value"].rename(column.name)).alias("value")).drop_nulls()
    return pairs.select(
        "row", name=pl.lit(f"{column.name}: ") + pl.col("value"), weight=1 / pl.len().over("row")
    )


def _banded(column: pl.Series) -> pl.Series:
    """Amounts as ranges that hold about as many articles each. Few or repeated numbers are codes."""
    if column.dtype.is_nested() or not holds_numbers(column) or column.n_unique() <= 10 * _BANDS:
        return column
    amount = pl.col("amount")
    band = (amount.rank("min") - 1).cast(pl.Int64) * _BANDS // amount.count()
    low, high = (
        each.over("band").cast(pl.String).str.strip_suffix(".0") for each in (amount.min(), amount.max())
    )
    bands = pl.DataFrame({"amount": parse_numbers(column)}).with_columns(band=band)
    return bands.select(low + " to " + high).to_series()


def _usual(rows: SparseRows, articles: int, width: int, root: bool = False) -> NDArray[np.float32]:
    """What each article scores with a reader of everything, who shows no taste."""
    mean = np.bincount(rows.columns, rows.values, width) / articles
    taste = (np.sqrt(mean) if root else mean).astype(np.float32)
    return np.bincount(entry_rows(rows), rows.values * taste[rows.columns], articles).astype(np.float32)


def _freshness(stories: pl.DataFrame) -> NDArray[np.float64]:
    if "time" not in stories:
        return np.zeros(len(stories))
    # Not the very latest, which may be a mistyped year.
    latest = pl.col("time").quantile(0.99, "lower")
    days = (latest - pl.col("time")).dt.total_seconds() / 86_400
    fresh = 0.5 ** (days.clip(lower_bound=-1) / _FRESH_DAYS)
    return stories.select((_FRESH_WEIGHT * fresh).fill_null(0.0)).to_series().to_numpy()


def _popularity(reads: pl.DataFrame, articles: int) -> NDArray[np.float64]:
    recent = reads.with_columns(everyone=0).select(faded(_FRESH_DAYS, "everyone")).to_series().to_numpy()
    readers = np.log1p(np.bincount(reads["story"].to_numpy(), recent, articles))
    return np.asarray(_POPULAR_WEIGHT * readers / max(readers.max(), 1))
