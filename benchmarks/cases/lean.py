"""Lean, on allsides."""

from functools import partial

import numpy as np
import polars as pl
import pyarrow.parquet as pq

import masthead
from benchmarks.bench import MASTHEAD, THREADS, Bench, Table, seconds, timed, timed_command, times_as_fast
from benchmarks.peers import linear_svc
from masthead.tasks.model import Model

_COLUMNS = ["title", "text", "outlet", "lean"]
_CREDITS = ["This story was first published by Fox News.", "This story was first published by Vox."]
_LARGE = 470_000
_OUTLET_COPIES = 3


def _side(bench: Bench, side: str, split: str = "split_media") -> pl.DataFrame:
    return bench.read("allsides").filter(pl.col(split) == side).select(_COLUMNS)


def _whole(rows: pl.DataFrame) -> pl.Series:
    return rows["title"].fill_null("") + "\n" + rows["text"]


def _figures(truth: pl.Series, scores: np.ndarray) -> list[float]:
    """scikit-learn's macro F1 and one-against-one AUROC. `scores` are for center, left and right."""
    from sklearn.metrics import f1_score, roc_auc_score

    predicted = np.array(["center", "left", "right"])[scores.argmax(axis=1)]
    shares = scores / scores.sum(axis=1, keepdims=True)
    return [
        float(f1_score(truth, predicted, average="macro")),
        float(roc_auc_score(truth, shares, multi_class="ovo")),
    ]


def _scored(model: Model, rows: pl.DataFrame) -> list[float]:
    chances = model.predict(rows).select("p_center", "p_left", "p_right").fill_null(1 / 3)
    return _figures(rows["lean"], chances.to_numpy())


def _model(bench: Bench) -> Model:
    return masthead.train(_side(bench, "train"), "lean", threads=THREADS)


def unseen_outlets(bench: Bench) -> Table:
    """Trained on the training rows of `split_media`, titles and bodies, and scored on all its valid and test
    rows. Those come from other outlets, but for cnn.com, cbn.com and wsj.com. Settings were chosen by holding
    out training outlets. But valid and test had been scored three times before the recipe was last reworked,
    and their misses prompted that rework, so they are not untouched. Two thirds of the valid rows are from
    nytimes.com. LinearSVC is on sublinear TF-IDF of words, and its AUROC is of the softmax of its margins.
    """
    train, tests = _side(bench, "train"), [_side(bench, "test"), _side(bench, "valid")]
    peer = linear_svc(_whole(train).to_list(), train["lean"].to_list())
    own = [figure for rows in tests for figure in _scored(_model(bench), rows)]
    theirs = [
        figure
        for rows in tests
        for figure in _figures(rows["lean"], np.exp(peer.decision_function(_whole(rows))))
    ]
    return Table(
        "Lean: unseen outlets",
        ["", "Test, macro F1", "Test, AUROC", "Valid, macro F1", "Valid, AUROC"],
        [["`masthead.train`", *own], ["TF-IDF and LinearSVC", *theirs]],
    )


def training_speed(bench: Bench) -> Table:
    """The 26,590 training rows of `split_media`, in a warm process. `train` is the best of two runs, and
    includes five folds of self-test and the refit. LinearSVC is one fit on sublinear TF-IDF of words.
    """
    train = _side(bench, "train")
    peer, _ = timed(partial(linear_svc, _whole(train).to_list(), train["lean"].to_list()), repeats=1)
    own, _ = timed(partial(masthead.train, train, "lean", threads=THREADS), repeats=2)
    return Table(
        "Lean: training speed",
        ["`masthead.train`", "TF-IDF and LinearSVC", "Faster"],
        [[seconds(own), seconds(peer), times_as_fast(own, peer)]],
    )


def steadiness(bench: Bench) -> Table:
    """The same model. Each credit line is added to the end of every test article. The texts without politics
    are sib200's English sentences of other categories, and haacked's posts, which are mostly on programming.
    """
    model, test = _model(bench), _side(bench, "test")
    plain = model.predict(test)["lean_score"]
    rows: list[list[object]] = [
        ["Mean size of `lean_score`, test articles", float(plain.abs().to_numpy().mean())]
    ]
    for credit in _CREDITS:
        moved = model.predict(test.with_columns(pl.col("text") + f"\n\n{credit}"))["lean_score"] - plain
        rows.append([f"Mean move from “{credit}”", float(moved.abs().to_numpy().mean())])
    sentences = bench.read("sib200").filter(
        pl.col("language").str.starts_with("eng"), pl.col("label") != "politics"
    )
    for name, texts in (("sentences", sentences["text"]), ("posts", bench.read("haacked")["body_markdown"])):
        answers = model.predict(texts.drop_nulls().to_list()).drop_nulls("lean_score")
        partisan = answers.select(pl.max_horizontal("p_left", "p_right")).to_numpy()
        rows.append(
            [
                f"Mean size of `lean_score`, {name} without politics",
                float(answers["lean_score"].abs().to_numpy().mean()),
            ]
        )
        rows.append(
            [f"Share of those {name} with `p_left` or `p_right` over 0.6", float((partisan > 0.6).mean())]
        )
    return Table("Lean: what should not move the score", ["", "Value"], rows)


def soft_vote(bench: Bench) -> Table:
    """Recipe `soft-vote` with `--holdout random`, on `split_random`, whose test rows share their outlets with
    the training rows. That is the published method's kind of test, and it rewards recognising the outlet.
    """
    train, test = (_side(bench, side, "split_random") for side in ("train", "test"))
    model = masthead.train(train, "lean", recipe="soft-vote", holdout="random", threads=THREADS)
    return Table("Lean: soft-vote on seen outlets", ["Macro F1", "AUROC"], [[*_scored(model, test)]])


def large(bench: Bench) -> Table:
    """One run of `masthead train` on a Parquet file of allsides repeated to the size of NELA-GT-2018's rated
    part. Every text gets a number, so that none is a copy, and each outlet becomes three.
    """
    articles, path = bench.read("allsides").select(_COLUMNS), bench.scratch / "large.parquet"
    with pq.ParquetWriter(path, articles.head(1).to_arrow().schema) as file:
        for turn, first in enumerate(range(0, _LARGE, len(articles))):
            part = articles.head(_LARGE - first).with_columns(
                pl.col("text") + f" {turn}", outlet=f"{turn % _OUTLET_COPIES}" + pl.col("outlet")
            )
            file.write_table(part.to_arrow(), row_group_size=10_000)
    model = bench.scratch / "large.masthead"
    use = timed_command(
        MASTHEAD, "train", path, "--target", "lean", "-o", model, "--threads", THREADS, repeats=1
    )
    row = [f"{_LARGE:,}", seconds(use.seconds), f"{use.megabytes:,.0f} MB"]
    return Table("Lean: a large archive", ["Articles", "Time", "Peak memory"], [row])


CASES = [unseen_outlets, steadiness, soft_vote, training_speed, large]
