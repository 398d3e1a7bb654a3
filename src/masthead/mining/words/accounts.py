"""Keeps one loud account from making a word."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.kernels.compiling import kernel
from masthead.mining.words.corpus import Corpus, row_of


def excess_texts(
    strings: pl.DataFrame, corpus: Corpus, accounts: NDArray[np.int32], period_starts: NDArray[np.int64]
) -> NDArray[np.int64]:
    """For each string and period, how many more texts its loudest account wrote than all others together."""
    texts = strings["texts"].to_numpy().astype(np.int64)
    loudest = np.zeros_like(texts)
    if len(strings) and (last_account := int(accounts.max())):
        _count_loudest(
            corpus.places,
            corpus.starts,
            corpus.block_rows,
            accounts,
            period_starts,
            strings.select("first", "uses").to_numpy(order="c").astype(np.int64),
            np.zeros(len(accounts), np.int32),
            np.zeros((last_account + 1, texts.shape[1], 2), np.int32),
            loudest,
        )
    excess: NDArray[np.int64] = np.maximum(2 * loudest - texts, 0)
    return excess


@kernel
def _count_loudest(
    places: NDArray[np.uint32],
    starts: NDArray[np.int64],
    block_rows: NDArray[np.int32],
    accounts: NDArray[np.int32],
    period_starts: NDArray[np.int64],
    ranges: NDArray[np.int64],
    seen: NDArray[np.int32],
    tallies: NDArray[np.int32],
    loudest: NDArray[np.int64],
) -> None:
    """`seen` and each of `tallies` note the string that they belong to, so that they are never cleared."""
    for string in range(len(ranges)):
        stamp = string + 1
        for at in range(ranges[string, 0], ranges[string, 0] + ranges[string, 1]):
            row = row_of(places[at], starts, block_rows)
            account = accounts[row]
            if account and seen[row] != stamp:
                seen[row], period = stamp, 0
                while row >= period_starts[period + 1]:
                    period += 1
                count = tallies[account, period, 1] + 1 if tallies[account, period, 0] == stamp else 1
                tallies[account, period, 0], tallies[account, period, 1] = stamp, count
                loudest[string, period] = max(loudest[string, period], count)
