from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from masthead.errors import MastheadError
from masthead.evaluation.splits import hold_out


def stories(rows, *roles):
    random = np.random.default_rng(rows)
    columns = {
        "title": ["x"] * rows,
        "time": [datetime(2024, 1, 1) + timedelta(days=int(day)) for day in random.integers(100, size=rows)],
        "user": [
            f"{random.choice(['user', 'USER'])}{each}" for each in random.integers(rows // 8, size=rows)
        ],
    }
    return pl.DataFrame(columns).select("title", *roles)


def split(table, copies=None, kind=None, seed=0):
    copies = np.arange(len(table)) if copies is None else copies
    return hold_out(table, copies.astype(np.uint64), kind=kind, by="user", seed=seed)


@pytest.mark.parametrize(
    ("rows", "roles", "kind"),
    [
        (1200, ["user", "time"], "user"),
        (1200, ["time"], "time"),
        (1200, [], "random"),
        (100, ["time"], "folds"),
    ],
)
def test_the_default_is_the_hardest_honest_cut_that_the_archive_allows(rows, roles, kind):
    holdout = split(stories(rows, *roles))
    assert holdout.kind == kind
    assert len(holdout.tested) / rows == pytest.approx(1 if kind == "folds" else 0.18, abs=0.02)


@pytest.mark.parametrize("kind", ["time", "user", "random", "folds"])
def test_copies_never_straddle_a_cut_and_those_dropped_are_counted(kind):
    copies = np.random.default_rng(0).integers(1500, size=1200)
    holdout = split(stories(1200, "time", "user"), copies, kind)
    for fold in holdout.folds:
        assert len(fold.test)
        assert not set(copies[fold.train]) & set(copies[fold.test])
    assert sum(1200 - len(fold.train) - len(fold.test) for fold in holdout.folds) == holdout.copies_dropped
    assert (holdout.copies_dropped > 0) == (kind in ("time", "user"))


def test_every_test_row_is_later_than_every_training_row_and_undated_rows_train():
    table = stories(500, "time").with_columns(time=pl.when(pl.int_range(500) >= 20).then("time"))
    (fold,) = split(table).folds
    assert table["time"][fold.train].max() < table["time"][fold.test].min()
    assert fold.train[:20].tolist() == list(range(20))


@pytest.mark.parametrize("rows", [80, 1200])
def test_no_user_is_on_both_sides_in_any_letter_case(rows):
    table = stories(rows, "user")
    users = table["user"].str.to_lowercase()
    for fold in split(table).folds:
        assert not set(users[fold.train]) & set(users[fold.test])


@pytest.mark.parametrize("rows", [2, 3, 12])
def test_a_tiny_archive_tests_every_row_once(rows):
    holdout = split(pl.DataFrame({"title": ["x"] * rows}))
    assert sorted(holdout.tested) == list(range(rows))
    assert all(len(fold.train) and len(fold.test) for fold in holdout.folds)


def test_a_random_cut_follows_the_seed():
    first, again, other = (split(stories(1200), seed=seed).tested.tolist() for seed in (0, 0, 1))
    assert first == again != other


def test_one_shared_time_falls_back_aloud_but_is_refused_when_asked_for(caplog):
    table = stories(300).with_columns(time=datetime(2024, 1, 1))
    assert split(table).kind == "folds"
    assert "same time" in caplog.text
    with pytest.raises(MastheadError, match="same time"):
        split(table, kind="time")


@pytest.mark.parametrize(
    ("kind", "message"), [("outlet", "--outlet"), ("rnadom", "'random'"), (None, "copies")]
)
def test_a_cut_that_cannot_be_made_is_explained(kind, message):
    with pytest.raises(MastheadError, match=message):
        split(stories(40), np.zeros(40), kind)
