"""From the pull of each word to the few that explain an answer."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

_MOST_WORDS = 5
_LEAST_SHARE = 0.15
"""Of a text's strongest pull. Weaker words explain nothing."""


def strongest_words(
    texts: int, rows: NDArray[np.int64], words: pl.Series, pulls: NDArray[np.float32]
) -> pl.Series:
    """For each text, a list of the words that pull hardest, strongest first. A word's repeats add up."""
    pull = pl.col("pull")
    best = (
        pl.DataFrame({"row": rows, "word": words, "pull": pulls})
        .group_by("row", "word", maintain_order=True)
        .agg(pull.sum())
        .filter(pull > (_LEAST_SHARE * pull.max().over("row")).clip(lower_bound=0))
        .group_by("row")
        .agg(pl.col("word").sort_by(pull, descending=True, maintain_order=True).head(_MOST_WORDS))
    )
    every_row = pl.DataFrame({"row": np.arange(texts)})
    return every_row.join(best, on="row", how="left", maintain_order="left")["word"]
