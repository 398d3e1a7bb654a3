"""Keeps one loud account from making a word."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.kernels.compiling import kernel
from masthead.kernels.lanes import prefetch
from masthead.mining.words.records import ACCOUNT_BITS, OWNER, PERIOD_BITS, PERIOD_MASK, SIZE_BITS, TEXT

_OWN_VOICE = 0.8
_LOOK_AHEAD = 16


def account_codes(accounts: pl.Series) -> pl.Series:
    """A hash of each account, so that parts need not agree on numbers. 0 is nobody who could be loud."""
    if not accounts.dtype.is_nested():
        accounts = accounts.cast(pl.String).str.strip_chars().replace("", None)
    codes = (accounts.hash() % (2**ACCOUNT_BITS - 1) + 1).cast(pl.UInt32)
    numbered: pl.Series = codes * accounts.is_not_null().cast(pl.UInt32)
    return numbered


def without_own_voice(rows: pl.DataFrame, cut: int) -> pl.DataFrame:
    """An account that writes nearly everything, before and since, is the archive's own voice and not loud."""
    kept = rows.filter(pl.col("rank") >= 0)
    main = kept["account"].quantile(0.5)  # a majority takes in the middle
    is_main, recent = (kept["account"] == main).to_numpy(), (kept["rank"] >= cut).to_numpy()
    if min(is_main[recent].mean(), is_main[~recent].mean()) < _OWN_VOICE:
        return rows
    return rows.with_columns(pl.col("account").replace(main, 0))


def excess_texts(
    strings: pl.DataFrame, cells: NDArray[np.uint32], places: NDArray[np.uint32]
) -> NDArray[np.int64]:
    """For each string and period, how many more texts its loudest account wrote than all others together."""
    texts = strings["texts"].to_numpy().astype(np.int64)
    loudest = np.zeros_like(texts)
    ranges = strings.select("first", "uses").to_numpy(order="c").astype(np.int64)
    seen, writers = np.zeros((2, len(places)), np.uint32)
    _count_loudest(cells, places, ranges, seen, writers, np.empty((2, texts.shape[1]), np.int64), loudest)
    excess: NDArray[np.int64] = np.maximum(2 * loudest - texts, 0)
    return excess


@kernel
def _count_loudest(
    cells: NDArray[np.uint32],
    places: NDArray[np.uint32],
    ranges: NDArray[np.int64],
    seen: NDArray[np.uint32],
    writers: NDArray[np.uint32],
    votes: NDArray[np.int64],
    loudest: NDArray[np.int64],
) -> None:
    """Only an account with a majority matters, so Boyer and Moore's vote finds the one to count.

    `seen` notes the string that last saw each text, so that it is never cleared.
    """
    leaders, leads = votes[0], votes[1]
    for string in range(len(ranges)):
        texts = 0
        for at in range(ranges[string, 0], ranges[string, 0] + ranges[string, 1]):
            prefetch(cells, np.int64(places[min(at + _LOOK_AHEAD, len(places) - 1)]) - TEXT)
            text = cells[places[at] - TEXT]
            writers[texts] = cells[places[at] - OWNER] >> SIZE_BITS << PERIOD_BITS | text & PERIOD_MASK
            texts += seen[text >> PERIOD_BITS] != string + 1
            seen[text >> PERIOD_BITS] = string + 1
        for period in range(len(leads)):
            leads[period] = 0
        for at in range(texts):
            period = writers[at] & PERIOD_MASK
            leaders[period] = leaders[period] if leads[period] else writers[at]
            leads[period] += 1 if leaders[period] == writers[at] else -1
        for at in range(texts):
            period = writers[at] & PERIOD_MASK
            loudest[string, period] += (leaders[period] == writers[at]) & (writers[at] > PERIOD_MASK)
