"""Finding wrong labels and leaks with `check`."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

import masthead
from benchmarks.bench import THREADS, Bench, Table, seconds, timed, times_as_fast

_CHANGED = 0.05
_READ = 500


def _with_wrong_labels(bench: Bench, name: str) -> tuple[pl.DataFrame, NDArray[np.bool_]]:
    """The training rows with some labels changed to another at random, and which those are."""
    rows, chance = bench.train_and_test(name)[0], np.random.default_rng(0)
    labels, numbers = np.unique(rows["label"].to_list(), return_inverse=True)
    changed = chance.permutation(len(rows)) < _CHANGED * len(rows)
    numbers = (numbers + changed * chance.integers(1, len(labels), len(rows))) % len(labels)
    return rows.select("title", label=pl.Series(labels[numbers])), changed


def _by_masthead(rows: pl.DataFrame) -> NDArray[np.int64]:
    lines = masthead.check(rows, "label", threads=THREADS).lines()
    return np.asarray(lines.filter(finding="label")["row"] - 1)


def _by_cleanlab(rows: pl.DataFrame) -> NDArray[np.int64]:
    from cleanlab.filter import find_label_issues
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    terms: dict[str, Any] = {"analyzer": "char", "ngram_range": (1, 2), "min_df": 2, "sublinear_tf": True}
    matrix = TfidfVectorizer(**terms, dtype=np.float32).fit_transform(rows["title"])
    labels = np.unique(rows["label"].to_list(), return_inverse=True)[1]
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    learner = LogisticRegression(C=4, max_iter=1000)
    chances = cross_val_predict(learner, matrix, labels, cv=folds, method="predict_proba", n_jobs=THREADS)
    return np.asarray(
        find_label_issues(labels, chances, return_indices_ranked_by="self_confidence", n_jobs=1)
    )


def wrong_labels(bench: Bench) -> Table:
    """5% of each set's training labels are changed to another at random. Precision is the share of changed
    rows among the first 500 that are listed; labels that were wrong already count as false alarms.
    Recall is the share of changed rows anywhere in the list. cleanlab's `find_label_issues` ranks by
    self-confidence, from five folds of logistic regression (C = 4) on sublinear TF-IDF of the characters and
    pairs that are in two texts or more.
    """
    lines = []
    for name in ("nlpcc_headlines", "tnews_headlines"):
        rows, changed = _with_wrong_labels(bench, name)
        for tool, find in (("`masthead.check`", _by_masthead), ("cleanlab", _by_cleanlab)):
            found = changed[find(rows)]
            precision, recall = found[:_READ].sum() / _READ, found.sum() / changed.sum()
            lines.append([name, tool, float(precision), f"{len(found):,}", float(recall)])
    return Table("Checking: wrong labels", ["Set", "", "Precision at 500", "Rows listed", "Recall"], lines)


def leaks(bench: Bench) -> Table:
    """What `check --target comments` calls a leak in each archive. The columns named `after_*` were known
    only after publication; one is named only if it follows the count closely.
    """
    lines = []
    for name in ("naver", "hacker_news", "marginal_revolution", "rtvslo_fields", "rtvslo_text"):
        rows = bench.read(name)
        findings = masthead.check(rows, "comments", threads=THREADS).findings
        named = [str(finding.column) for finding in findings if finding.kind == "leak"]
        missed = [column for column in rows.columns if column.startswith("after_") and column not in named]
        lines.append(
            [name, *(", ".join(f"`{column}`" for column in each) or "none" for each in (named, missed))]
        )
    return Table("Checking: leaks", ["Set", "Named as leaks", "Later columns not named"], lines)


def beside_cleanlab(bench: Bench) -> Table:
    """From a table of nlpcc_headlines' 36,000 training rows to the list of doubted labels, with the settings
    of the case `checking.wrong_labels`. Masthead's time is the whole audit, the best of three warm runs.
    cleanlab runs once, with its folds on two cores.
    """
    rows, _ = _with_wrong_labels(bench, "nlpcc_headlines")
    ours, _ = timed(partial(_by_masthead, rows))
    theirs, _ = timed(partial(_by_cleanlab, rows), repeats=1)
    line = [seconds(ours), seconds(theirs), times_as_fast(ours, theirs)]
    return Table("Checking: speed", ["`masthead.check`", "cleanlab", "Faster"], [line])


CASES = [wrong_labels, leaks, beside_cleanlab]
