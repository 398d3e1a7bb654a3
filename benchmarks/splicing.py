"""Any number of posts, spliced from real ones so that they are not mere copies."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from masthead.archive.writing import write_table

_PIECES = 3
_NEARBY = 20_000
"""Pieces come from posts this close in time, so that words still rise and fade."""
_POSTS_A_USER = 200
_BATCH = 125_000


def write_posts(real: pl.DataFrame, rows: int, path: Path, *, joined: int = 1) -> Path:
    """Columns `id, user, time, text`. A text is a third each of three posts, `joined` times over."""
    write_table(_batches(real.sort("time", maintain_order=True), rows, joined), path)
    return path


def spliced_headlines(titles: pl.Series, labels: pl.Series, rows: int, *, split: int = 1) -> pl.DataFrame:
    """Columns `title, label`: a half each of two headlines of one label, which is `split` at random."""
    real = pl.DataFrame({"title": titles, "label": labels.cast(pl.String)}).with_row_index()
    real = real.sort("label", maintain_order=True).with_row_index("place")
    real = real.with_columns(first=pl.col("place").min().over("label"), alike=pl.len().over("label"))
    random, half = np.random.default_rng(0), pl.col("title").str.len_chars() // 2
    fronts = real[random.integers(len(real), size=rows)]
    backs = real[fronts["first"].to_numpy() + random.integers(fronts["alike"].to_numpy())]
    return pl.DataFrame(
        {
            "title": fronts.select(pl.col("title").str.head(half)).to_series()
            + backs.select(pl.col("title").str.slice(half)).to_series(),
            "label": fronts["label"] + " " + (fronts["index"] % split).cast(pl.String),
        }
    )


def _batches(real: pl.DataFrame, rows: int, joined: int) -> Iterator[pl.DataFrame]:
    random, length = np.random.default_rng(0), pl.col("text").str.len_chars()
    bounds = [length * place // _PIECES for place in range(_PIECES + 1)]
    thirds = [
        real.select(pl.col("text").str.slice(bounds[place], bounds[place + 1] - bounds[place])).to_series()
        for place in range(_PIECES)
    ]
    for first in range(0, rows, _BATCH // joined):
        ids = np.arange(first, min(first + _BATCH // joined, rows))
        anchors = random.integers(len(real), size=len(ids))
        users = random.integers(max(rows // _POSTS_A_USER, 1), size=len(ids))
        pieces = [
            third[np.abs(anchors - random.integers(_NEARBY, size=len(ids)))].alias(str(place))
            for place, third in enumerate(thirds * joined)
        ]
        yield pl.DataFrame(pieces).select(
            id=ids,
            user="u" + pl.Series(users).cast(pl.String),
            time=real["time"][anchors],
            text=pl.concat_str(pl.all()),
        )
