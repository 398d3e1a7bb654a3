"""Recipe `best`, with its default encoder."""

from functools import partial
from statistics import mean
from typing import Any

import polars as pl

import masthead
from benchmarks.bench import THREADS, Bench, Table, timed, times_as_fast
from masthead.archive.executor import Work
from masthead.evaluation.count_metrics import rmse, spearman
from masthead.features import encoder
from masthead.features.encoder_files import USUAL_ENCODER
from masthead.tasks.model import Model
from masthead.tasks.recipes.best import Settings

_RECIPES = "fast", "best"
_SAMPLES = 3


def _accuracy(train: pl.DataFrame, test: pl.DataFrame, recipe: str) -> float:
    model = masthead.train(train, "label", task="topic", recipe=recipe, threads=THREADS)
    return float(
        model.predict(test, threads=THREADS)["predicted"].eq_missing(test["label"]).to_numpy().mean()
    )


def accuracy(bench: Bench) -> Table:
    """`masthead.train` with each recipe's defaults, then `predict` on all the set's test rows. Each small
    archive is the mean of three random samples of the training rows. On tnews_headlines, the published figure
    of a fine-tuned RoBERTa-wwm-large is 0.583; 1,099 of its 10,000 test titles also occur in training.
    """
    rows, usual = [], Settings()
    for name, sizes in (("nlpcc_headlines", (360, 2000)), ("tnews_headlines", ())):
        train, test = bench.train_and_test(name)
        if sizes:  # Encoded once, for all the models that are tested on them.
            shared = encoder.Encoder.named(usual.encoder, usual.tokens, int8=usual.int8)
            shared.training_vectors(test["title"], Work(THREADS))
        samples = [
            [train.sample(size, shuffle=True, seed=seed) for seed in range(_SAMPLES)] for size in sizes
        ]
        for archives in [*samples, [train]]:
            figures = [mean(_accuracy(each, test, recipe) for each in archives) for recipe in _RECIPES]
            rows.append([name, f"{len(archives[0]):,}", *figures])
    return Table("Recipe best: accuracy", ["Set", "Training rows", "`fast`", "`best`"], rows)


def _drawn(rows: pl.DataFrame, size: int) -> pl.DataFrame:
    return rows.sample(min(size, len(rows)), shuffle=True, seed=0)


def _scores(model: Model, test: pl.DataFrame) -> dict[str, float | None]:
    if model.task.name != "count":
        return masthead.evaluate(model, test, threads=THREADS).metrics
    # `evaluate` would take the sample's last days as unfinished.
    answers, counts = model.predict(test, threads=THREADS), test["comments"].to_numpy()
    return {
        "rmse": rmse(answers["expected"].to_numpy(), counts),
        "spearman": spearman(answers["median"].to_numpy(), counts),
    }


def other_tasks(bench: Bench) -> Table:
    """`fast` / `best`, on samples only, since encoding is slow. Labels are scored by `evaluate`. Training
    and test rows are drawn at random from their own side of each set's split, which for allsides is that of
    unseen outlets. For counts they are the latest training rows and the earliest test rows, with titles only.
    """
    duee = bench.train_and_test("duee_events")
    reuters = [side.filter(pl.col("labels").list.len() > 0) for side in bench.train_and_test("reuters")]
    lean = [
        side.select("title", "text", "outlet", "lean")
        for side in bench.train_and_test("allsides", "split_media")
    ]
    trials: list[tuple[str, Any, pl.DataFrame, pl.DataFrame, list[str]]] = [
        (
            "duee_events",
            ["label", "label_fine"],
            _drawn(duee[0], 1000),
            duee[1],
            ["accuracy", "accuracy_fine"],
        ),
        ("reuters", "labels", _drawn(reuters[0], 1000), _drawn(reuters[1], 1000), ["micro_f1", "macro_f1"]),
        ("allsides", "lean", _drawn(lean[0], 3000), lean[1], ["macro_f1", "auroc"]),
    ]
    for name in ("marginal_revolution", "hacker_news", "naver"):
        train, test = (side.drop("lead", strict=False).sort("time") for side in bench.train_and_test(name))
        trials.append((name, "comments", train.tail(5000), test.head(2000), ["rmse", "spearman"]))

    rows = []
    for name, target, train, test, metrics in trials:
        models = [masthead.train(train, target, recipe=recipe, threads=THREADS) for recipe in _RECIPES]
        scores = [_scores(model, test) for model in models]
        cells = [
            f"`{metric}` " + " / ".join(f"{each[metric]:.{1 if metric == 'rmse' else 3}f}" for each in scores)
            for metric in metrics
        ]
        rows.append([name, f"{len(train):,} + {len(test):,}", *cells])
    return Table("Recipe best: two levels, several labels, lean and counts", ["Set", "Rows", "", ""], rows)


def _seconds(model: Model, texts: list[str]) -> float:
    """With the encoder loaded, and none of the texts remembered."""
    encoder.forget()
    model.predict([f"A first text, number {number}" for number in range(8)])
    return timed(partial(model.predict, texts, threads=THREADS), repeats=1)[0]


def beside_sentence_transformers(bench: Bench) -> Table:
    """Texts a second in a warm process, the best of two runs on distinct texts that were not met before. The
    models were trained on 2,000 of nlpcc_headlines. Masthead's time is all of `predict`; that of
    sentence-transformers is `encode` alone, with the same encoder and its defaults: float32, batches of 32
    sorted by length. Both read 128 tokens of an article. int8 needs a CPU with AVX-512 VNNI, as this one has.
    """
    import torch
    from sentence_transformers import SentenceTransformer

    train, test = bench.train_and_test("nlpcc_headlines")
    headlines = _drawn(test.unique("title", maintain_order=True), 1536)["title"].to_list()
    articles = _drawn(bench.read("allsides"), 256)["text"].str.head(2000).to_list()
    fit = partial(masthead.train, _drawn(train, 2000), "label", recipe="best", threads=THREADS)
    usual, thorough = fit(), fit(set={"shortcut": 0})
    torch.set_num_threads(THREADS)
    peer = SentenceTransformer(USUAL_ENCODER, device="cpu")
    peer.encode(headlines[:32])
    rows = []
    for kind, texts, models in (
        ("Headlines", headlines, {"defaults": usual, "`shortcut=0`": thorough}),
        ("Articles", articles, {"`shortcut=0`": thorough}),
    ):
        theirs = timed(partial(peer.encode, texts), repeats=2)[0]
        for name, model in models.items():
            ours = min(_seconds(model, texts) for _ in range(2))
            speeds = (f"{len(texts) / each:,.0f}" for each in (ours, theirs))
            rows.append([f"{kind}, {name}", *speeds, times_as_fast(ours, theirs)])
    return Table("Recipe best: predicting", ["", "Masthead", "sentence-transformers", "Faster"], rows)


CASES = [accuracy, other_tasks, beside_sentence_transformers]
