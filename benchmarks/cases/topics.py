"""Topics with recipe `fast`."""

import sys
from functools import partial
from statistics import mean
from typing import Any

import polars as pl

import masthead
from benchmarks.bench import MASTHEAD, THREADS, Bench, Table, seconds, timed, timed_command, times_as_fast
from benchmarks.peers import by_character, fasttext_file, linear_svc, train_fasttext

_CHINESE = ["nlpcc_headlines", "tnews_headlines", "weibo_topics"]
_CHARACTER_PAIRS: dict[str, Any] = {"analyzer": "char", "ngram_range": (1, 2), "cost": 0.3}
_WORD_PAIRS: dict[str, Any] = {"ngram_range": (1, 2)}
_PIECES: dict[str, Any] = {"analyzer": "char_wb", "ngram_range": (1, 5)}


def _figures(
    train: pl.DataFrame, test: pl.DataFrame, text: str, label: str, terms: dict[str, Any]
) -> list[float]:
    model = masthead.train(train, label, task="topic", threads=THREADS)
    answers = model.predict(test)
    return [
        float(answers["predicted"].eq_missing(answers[label]).to_numpy().mean()),
        float(linear_svc(train[text], train[label], **terms).score(test[text], test[label])),
        float(answers["confidence"].drop_nulls().to_numpy().mean()),
        model.evaluation.metrics["accuracy"] or 0.0,
        masthead.evaluate(model, test).metrics["accuracy"] or 0.0,
    ]


def _means(rows: list[list[float]]) -> list[float]:
    return list(map(mean, zip(*rows, strict=True)))


def accuracy(bench: Bench) -> Table:
    """`masthead.train` with its defaults on each set's training rows, then `predict` on all its test rows.
    The self-test is the figure that `train` reports. It forecasts the last column, which is `evaluate` on
    the test rows, and so leaves out those that copy a training row. LinearSVC has sublinear TF-IDF of the
    terms that suit each set: characters and pairs for Chinese (C = 0.3), words and pairs for English
    headlines, 1 to 5 characters for sib200, words for articles. The small archives of articles are five
    samples of allsides' ten commonest topics, each tested on 2,000 others.
    """
    rows: list[list[object]] = [
        [name, *_figures(*bench.train_and_test(name), "title", "label", terms)]
        for name, terms in [
            *((name, _CHARACTER_PAIRS) for name in _CHINESE),
            ("huffpost_headlines", _WORD_PAIRS),
        ]
    ]
    languages = zip(*(side.partition_by("language") for side in bench.train_and_test("sib200")), strict=True)
    by_language = [_figures(train, test, "text", "label", _PIECES) for train, test in languages]
    rows.append([f"sib200, mean of {len(by_language)} languages", *_means(by_language)])

    articles = bench.read("allsides").select("text", "topic")
    commonest = articles["topic"].value_counts(sort=True)["topic"].head(10)
    articles = articles.filter(pl.col("topic").is_in(commonest.implode()))
    samples = [articles.sample(2300, shuffle=True, seed=seed) for seed in range(5)]
    rows.append(["300 articles", *_means([_figures(s[:300], s[300:], "text", "topic", {}) for s in samples])])
    header = ["Set", "Accuracy", "LinearSVC", "Mean confidence", "Self-test", "Accuracy on fresh rows"]
    return Table("Topics: accuracy", header, rows)


def beside_fasttext(bench: Bench) -> Table:
    """`TextClassifier.fit` and `predict` on Python lists, in a warm process, the best of three runs. fastText
    (`fasttext-community`) has a token for each character, `wordNgrams=2, lr=0.5, epoch=5`; writing its
    training file and spacing its input are not timed. Its `predict` uses one thread, as it has no more.
    """
    rows = []
    for name in _CHINESE:
        train, test = bench.train_and_test(name)
        texts, labels, fresh = train["title"].to_list(), train["label"].to_list(), test["title"].to_list()
        fit, model = timed(partial(masthead.TextClassifier(threads=THREADS).fit, texts, labels))
        predict, _ = timed(partial(model.predict, fresh))
        peer_fit, peer = timed(
            partial(train_fasttext, fasttext_file(texts, labels, bench.scratch / "train.txt"))
        )
        peer_predict, (answers, _) = timed(partial(peer.predict, by_character(fresh)))
        right = [
            f"__label__{label}" == answer[0] for label, answer in zip(test["label"], answers, strict=True)
        ]
        rows.append(
            [
                name,
                f"{model.score(fresh, test['label']):.3f} / {mean(right):.3f}",
                f"{seconds(fit)} / {seconds(peer_fit)}",
                times_as_fast(fit, peer_fit),
                f"{len(fresh) / predict:,.0f} / {len(fresh) / peer_predict:,.0f}",
                times_as_fast(predict, peer_predict),
            ]
        )
    header = ["Set", "Accuracy", "Fit", "Faster", "Predictions a second", "Faster"]
    return Table("Topics: Masthead / fastText", header, rows)


def commands(bench: Bench) -> Table:
    """Whole commands from a shell, with compiled kernels on disk, the best of three runs. `train` reads the
    172,646 training rows of weibo_topics as CSV, tests itself, refits and saves. The fastText script reads
    the same file and trains once.
    """
    archive, model = bench.scratch / "topics.csv", bench.scratch / "topics.masthead"
    bench.train_and_test("weibo_topics")[0].write_csv(archive)
    train = timed_command(MASTHEAD, "train", archive, "--target", "label", "-o", model, "--threads", THREADS)
    peer = timed_command(sys.executable, "-m", "benchmarks.peers", archive)
    usages = {
        "`masthead train`": train,
        "A script that trains fastText": peer,
        "`masthead predict --say`": timed_command(MASTHEAD, "predict", model, "--say", "今天天气很好"),
        "`masthead --help`": timed_command(MASTHEAD, "--help", repeats=9),
        "Importing Typer": timed_command(sys.executable, "-c", "import typer", repeats=9),
    }
    rows = [
        [
            name,
            seconds(use.seconds),
            f"{use.megabytes:,.0f} MB",
            times_as_fast(use.seconds, peer.seconds) * (use is train),
        ]
        for name, use in usages.items()
    ]
    return Table("Topics: whole commands", ["Command", "Time", "Peak memory", "Faster"], rows)


def articles(bench: Bench) -> Table:
    """The `topic` of allsides' articles, from their bodies, on its random split. One run of LinearSVC on
    sublinear TF-IDF of words; the best of two for Masthead. `train` includes its self-test and refit.
    """
    train, test = (side.select("text", "topic") for side in bench.train_and_test("allsides", "split_random"))
    texts, labels = train["text"].to_list(), train["topic"].to_list()
    peer_time, peer = timed(partial(linear_svc, texts, labels), repeats=1)
    fit_time, classifier = timed(
        partial(masthead.TextClassifier(threads=THREADS).fit, texts, labels), repeats=2
    )
    train_time, model = timed(partial(masthead.train, train, "topic", threads=THREADS), repeats=2)
    right = model.predict(test)["predicted"].eq_missing(test["topic"]).to_numpy()
    rows = [
        [name, float(score), seconds(elapsed), times_as_fast(elapsed, peer_time) * (elapsed != peer_time)]
        for name, score, elapsed in [
            ("`TextClassifier.fit`", classifier.score(test["text"], test["topic"]), fit_time),
            ("`masthead.train`", right.mean(), train_time),
            ("TF-IDF and LinearSVC", peer.score(test["text"], test["topic"]), peer_time),
        ]
    ]
    return Table("Topics: long texts", ["", "Accuracy", "Time", "Faster"], rows)


CASES = [accuracy, beside_fasttext, commands, articles]
