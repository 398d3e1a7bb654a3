"""Holding rows out the way the future will."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead import notes
from masthead.errors import MastheadError, unknown_name

Rows = NDArray[np.int64]

KINDS = ("time", "outlet", "user", "random", "folds")
HASHTAG = "hashtag"
"""Posts under one hashtag tell one story, so stories with this column keep each on one side too."""
TEST_SHARE = 0.18
STRATUM = "stratum"
"""Where stories have this column, every fold of outlets gets about as many of each of its values."""
_FEWEST_FOR_ONE_CUT = 1000
"""Below this many rows every row is tested, in folds."""
_FEWEST_FOR_TIME = 200
"""Folds let a model see the future, so a cut by time is kept down to a smaller size."""
_FEWEST_GROUPS = 3
_FEWEST_GROUPS_FOR_ONE_CUT = 100


@dataclass(frozen=True)
class Fold:
    train: Rows
    test: Rows


@dataclass(frozen=True)
class Holdout:
    kind: str
    folds: tuple[Fold, ...]
    groups: NDArray[np.uint64]
    """For every row: rows of one group are not independent evidence."""
    copies_dropped: int = 0

    @property
    def tested(self) -> Rows:
        return np.concatenate([fold.test for fold in self.folds])

    def thinned(self, most: int, seed: int) -> "Holdout":
        """With no more than `most` rows of any group tested, drawn at random."""
        turn = pl.int_range(pl.len()).shuffle(seed).over("group")
        kept = pl.DataFrame({"group": self.groups}).select(turn < most).to_series().to_numpy()
        folds = (Fold(fold.train, fold.test[kept[fold.test]]) for fold in self.folds)
        return replace(self, folds=tuple(fold for fold in folds if len(fold.test)))


def hold_out(
    stories: pl.DataFrame, copies: NDArray[np.uint64], *, kind: str | None, by: str, seed: int, folds: int = 5
) -> Holdout:
    """Split the stories. Rows with equal `copies` never end up on both sides of a cut.

    Without a `kind`, it tries unseen values of the role `by`, then the latest rows, then chance.
    """
    if kind is not None:
        if kind not in KINDS:
            raise unknown_name("--holdout", kind, KINDS)
        holdout = _attempt(kind, stories, copies, folds, seed)
        if isinstance(holdout, str):
            raise MastheadError(f"Cannot hold rows out by {kind}: {holdout}.")
        return holdout

    fitting = [by] if by in stories and by != "time" else []
    fitting += ["time"] if "time" in stories and len(stories) >= _FEWEST_FOR_TIME else []
    fitting += ["random"] if len(stories) >= _FEWEST_FOR_ONE_CUT else []
    for each in fitting:
        holdout = _attempt(each, stories, copies, folds, seed)
        if isinstance(holdout, Holdout):
            return holdout
        notes.warn(f"Not holding rows out by {each}: {holdout}.")
    return hold_out(stories, copies, kind="folds", by=by, seed=seed, folds=folds)


def _attempt(
    kind: str, stories: pl.DataFrame, copies: NDArray[np.uint64], parts: int, seed: int
) -> Holdout | str:
    """The hold-out of this kind, or why there is none."""
    if kind in ("random", "folds"):
        tags = _numbered(stories[HASHTAG]) if HASHTAG in stories else np.zeros_like(copies)
        groups = np.where(tags, tags, copies)
        folds = _deal(groups, parts if kind == "folds" else 1, seed)
        return _without_copies(kind, folds, groups, copies) if folds else "all the texts are copies of one"
    if kind not in stories:
        return f"no column has that role; name one with --{kind}"
    column = stories[kind]
    if 2 * column.null_count() > len(column):
        return f"most rows have no {kind}"

    if kind == "time":
        groups, folds = copies, _latest(column)
    else:
        groups = _numbered(column)
        distinct = len(np.unique(groups))
        if distinct < _FEWEST_GROUPS:
            return f"that takes at least {_FEWEST_GROUPS} {kind}s"
        # Every outlet is held out once, since a model echoes the ratings of those it trained on.
        one_cut = (
            kind != "outlet"
            and len(stories) >= _FEWEST_FOR_ONE_CUT
            and distinct >= _FEWEST_GROUPS_FOR_ONE_CUT
        )
        folds = _deal(groups, 1 if one_cut else parts, seed, stories.get_column(STRATUM, default=None))
    if not folds:
        return "most rows have the same time"
    if HASHTAG in stories:
        folds = tuple(_one_side_each(fold, _numbered(stories[HASHTAG])) for fold in folds)
    return _without_copies(kind, folds, groups, copies)


def _one_side_each(fold: Fold, hashtags: NDArray[np.uint64]) -> Fold:
    """The fold with each hashtag only on the side where it is commoner."""
    numbers = hashtags.astype(np.int64)
    train, test = (
        np.bincount(numbers[rows], minlength=numbers.max() + 1) for rows in (fold.train, fold.test)
    )
    tests = (test * len(fold.train) > train * len(fold.test))[numbers]
    untagged = numbers == 0
    return Fold(fold.train[(untagged | ~tests)[fold.train]], fold.test[(untagged | tests)[fold.test]])


def _without_copies(
    kind: str, folds: tuple[Fold, ...], groups: NDArray[np.uint64], copies: NDArray[np.uint64]
) -> Holdout | str:
    fresh = tuple(
        Fold(fold.train, fold.test[~among(copies[fold.test], np.sort(copies[fold.train]))]) for fold in folds
    )
    dropped = sum(len(fold.test) for fold in folds) - sum(len(fold.test) for fold in fresh)
    if kept := tuple(fold for fold in fresh if len(fold.test)):
        return Holdout(kind, kept, groups, dropped)
    return "every row to test is a copy of a training row"


def among(hashes: NDArray[np.uint64], known: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """Like `numpy.isin`, for `known` hashes that are sorted: a few rows then cost next to nothing."""
    return np.asarray(known.take(known.searchsorted(hashes), mode="clip") == hashes)


def _numbered(column: pl.Series) -> NDArray[np.uint64]:
    """The same number for equal names, whatever their case. Rows without one share a number."""
    names = (
        column.cast(pl.List(pl.String)).list.join(", ") if column.dtype == pl.List else column.cast(pl.String)
    )
    return names.str.strip_chars().str.to_lowercase().rank("dense").fill_null(0).cast(pl.UInt64).to_numpy()


def _latest(times: pl.Series) -> tuple[Fold, ...]:
    """The latest rows against the others. Rows of one moment stay together, and rows with no time train."""
    ticks = times.to_physical()
    ordered = np.sort(ticks.drop_nulls().to_numpy())
    wanted = len(ordered) * (1 - TEST_SHARE)
    cuts = np.flatnonzero(np.diff(ordered)) + 1
    cuts = cuts[2 * cuts >= len(ordered)]
    if not len(cuts):
        return ()
    late = (ticks >= ordered[cuts[np.abs(cuts - wanted).argmin()]]).fill_null(False).to_numpy()
    return (Fold(np.flatnonzero(~late), np.flatnonzero(late)),)


def _deal(
    groups: NDArray[np.uint64], folds: int, seed: int, strata: pl.Series | None = None
) -> tuple[Fold, ...]:
    """Whole groups, dealt at random into `folds` parts of about one size; or one part of `TEST_SHARE`."""
    _, group_of_row, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return ()
    order = np.random.default_rng(seed).permutation(len(sizes))
    part_of_group = np.empty(len(sizes), np.int64)
    if folds == 1:
        # A group too large to be a part of the test is only ever trained on.
        wanted = TEST_SHARE * len(groups)
        order = order[np.argsort(sizes[order] > wanted / 2, kind="stable")]
        before = np.cumsum(sizes[order]) - sizes[order]
        part_of_group[order] = (before >= wanted) | (before + sizes[order] > len(groups) / 2) & (before > 0)
    else:
        # Largest first, back and forth, evens out the parts.
        order = order[np.argsort(-sizes[order], kind="stable")]
        turn = np.arange(len(order)) % (2 * folds)
        part_of_group[order] = np.minimum(turn, 2 * folds - 1 - turn)
        if strata is not None:
            usual = (
                strata.to_frame().group_by(group=pl.Series(group_of_row)).agg(pl.col(STRATUM).mode().min())
            )
            ranks = usual.sort("group")[STRATUM].rank("dense").to_numpy()
            part_of_group[order[np.argsort(ranks[order], kind="stable")]] = np.arange(len(order)) % folds
    parts = part_of_group[group_of_row]
    return tuple(
        Fold(np.flatnonzero(parts != part), np.flatnonzero(parts == part))
        for part in range(min(folds, len(sizes)))
    )
