"""The phrases that pull a story each way, as `--explain` shows them."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

_MOST_FOR_THE_ANSWER = 4
_MOST_FOR_ANOTHER_SIDE = 2
_CANDIDATES = 20


def each_way(
    found: pl.DataFrame,
    pulls: NDArray[np.float32],
    spell: Callable[[pl.DataFrame], list[str]],
    answers: NDArray[np.int64],
    sides: Sequence[str],
) -> pl.Series:
    """For each story, a list such as `death tax (right)`: its answer's side first, and each strongest first.

    `found` has the `row` of each line of `pulls`, which has a column for each side, and `spell` gives the
    phrases of some of its lines. A phrase counts for the side that it pulls toward most, and is skipped if a
    stronger one holds it or lies in it.
    """
    strongest = (
        found.with_columns(side=pulls.argmax(axis=1), pull=pulls.max(axis=1) - pulls.mean(axis=1))
        .filter(pl.col("pull") > 0)
        .sort("pull", descending=True, maintain_order=True)
        .filter(pl.int_range(pl.len()).over("row", "side") < _CANDIDATES)
    )
    spelt = strongest.with_columns(phrase=pl.Series(spell(strongest), dtype=pl.String))
    candidates = spelt.group_by("row", "side", maintain_order=True).agg("phrase")
    reasons: list[list[str]] = [[] for _ in answers]
    for row, side, phrases in candidates.iter_rows():
        leads = side == answers[row]
        most = _MOST_FOR_THE_ANSWER if leads else _MOST_FOR_ANOTHER_SIDE
        shown = [f"{phrase} ({sides[side]})" for phrase in _distinct(phrases)[:most]]
        reasons[row] = shown + reasons[row] if leads else reasons[row] + shown
    return pl.Series(reasons, dtype=pl.List(pl.String))


def _distinct(phrases: list[str]) -> list[str]:
    kept: dict[str, str] = {}
    for phrase in filter(None, phrases):
        spelt = " ".join(phrase.split())
        # Spaces round a word keep `tax` out of `taxi`; unspaced scripts have none to go by.
        folded = f" {spelt.casefold()} " if spelt.isascii() else spelt.casefold()
        if not any(folded in other or other in folded for other in kept):
            kept[folded] = spelt
    return list(kept.values())
