"""Counts with recipe `fast`."""

from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

import masthead
from benchmarks.bench import MASTHEAD, THREADS, Bench, Table, seconds, timed, timed_command, times_as_fast
from masthead.evaluation.count_metrics import coverage, mae, rmse, spearman

_LARGE = ["marginal_revolution", "naver"]
_TEXTS = ["title", "lead", "text"]
_NAMES = ["section", "authors", "source"]


class _Peer(NamedTuple):
    forecasts: NDArray[np.float64]
    fit_seconds: float
    predict_seconds: float


def _for_catboost(stories: pl.DataFrame) -> Any:
    names = [
        (pl.col(name).list.join(", ") if stories[name].dtype == pl.List else pl.col(name)).fill_null("")
        for name in _NAMES
        if name in stories
    ]
    times = pl.col("time").dt
    clock = (
        {"day": times.epoch("d"), "weekday": times.weekday(), "hour": times.hour()}
        if "time" in stories
        else {}
    )
    text = pl.concat_str([name for name in _TEXTS if name in stories], separator=" ", ignore_nulls=True)
    return stories.select(*names, text=text, **clock).to_pandas()


@cache
def _catboost(data: Path, name: str) -> _Peer:
    """Kept between cases, since it takes most of their time."""
    from catboost import CatBoostRegressor

    train, test = Bench(data, Path()).train_and_test(name)
    model = CatBoostRegressor(
        iterations=300,
        text_features=["text"],
        cat_features=[column for column in _NAMES if column in train],
        thread_count=THREADS,
        verbose=False,
        allow_writing_files=False,
    )
    fit, _ = timed(partial(model.fit, _for_catboost(train), train["comments"].to_numpy()), repeats=1)
    predict, forecasts = timed(partial(model.predict, _for_catboost(test), thread_count=THREADS))
    return _Peer(forecasts, fit, predict)


def _figures(expected: Any, median: Any, counts: Any) -> str:
    rank = spearman(median, counts) if np.ndim(median) else None
    return f"{rmse(expected, counts):,.1f} / {mae(median, counts):,.1f}" + (f" / {rank:.2f}" if rank else "")


def accuracy(bench: Bench) -> Table:
    """RMSE of `expected` / MAE of `median` / Spearman of `median`. `masthead.train` has its defaults and each
    set's training rows; `predict` then runs on all its test rows, which are the latest where there are times.
    Those of marginal_revolution span four years and those of haacked sixteen, with no retraining. The recent
    mean is that of the latest tenth of the training rows. CatBoost has 300 rounds of squared error on the
    same texts as text features, with section, authors, outlet, day, weekday and hour.
    """
    rows = []
    for name in [*_LARGE, "rtvslo_text", "hacker_news", "haacked"]:
        train, test = bench.train_and_test(name)
        model = masthead.train(train, "comments", threads=THREADS)
        answers = model.predict(test).select("expected", "median", "low", "high", "comments")
        expected, median, low, high, counts = answers.to_numpy().T
        mean, recent_mean = model.task.baseline()[:2]
        peer = _catboost(bench.data, name).forecasts if name in [*_LARGE, "rtvslo_text"] else None
        rows.append(
            [
                name,
                _figures(expected, median, counts),
                f"{coverage(low, high, counts):.1%}",
                "" if peer is None else _figures(peer, peer, counts),
                *(_figures(usual, usual, counts) for usual in (mean, recent_mean)),
            ]
        )
    header = ["Set", "Masthead", "80% range holds", "CatBoost", "Training mean", "Recent mean"]
    return Table("Counts: accuracy", header, rows)


def speed(bench: Bench) -> Table:
    """Masthead / CatBoost, set up as for accuracy, in a warm process. `train` includes its self-test, its
    calibration and its refit, and is the best of three runs; CatBoost fits once. The whole command reads
    Parquet, starts Python and saves the model, and is set against CatBoost's bare fit. `--say` is a whole
    command too.
    """
    rows = []
    for name in _LARGE:
        (train, test), peer = bench.train_and_test(name), _catboost(bench.data, name)
        fit, model = timed(partial(masthead.train, train, "comments", threads=THREADS))
        predict, _ = timed(partial(model.predict, test, threads=THREADS))
        archive, saved = bench.scratch / "archive.parquet", bench.scratch / "counts.masthead"
        train.write_parquet(archive)
        words = "train", archive, "--target", "comments", "-o", saved, "--threads", THREADS
        command = timed_command(MASTHEAD, *words, repeats=2)
        say = timed_command(MASTHEAD, "predict", saved, "--say", test["title"][0], repeats=2)
        rows.append(
            [
                name,
                f"{seconds(fit)} / {seconds(peer.fit_seconds)}",
                times_as_fast(fit, peer.fit_seconds),
                f"{seconds(command.seconds)}, {command.megabytes:,.0f} MB",
                times_as_fast(command.seconds, peer.fit_seconds),
                f"{len(test) / predict:,.0f} / {len(test) / peer.predict_seconds:,.0f}",
                times_as_fast(predict, peer.predict_seconds),
                seconds(say.seconds),
            ]
        )
    header = ["Set", "Train", "Faster", "Whole command", "Faster", "Forecasts a second", "Faster", "`--say`"]
    return Table("Counts: speed", header, rows)


CASES = [accuracy, speed]
