"""Several labels a story, and two levels, with recipe `fast`."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

import masthead
from benchmarks.bench import THREADS, Bench, Table
from benchmarks.peers import linear_svc


def several(bench: Bench) -> Table:
    """reuters' stories that have a label, on the ModApte split: `masthead.train` with its defaults on titles
    and bodies, then `predict` on all the test rows. Every label of either side counts, also those that
    training lacks; macro F1 is over the labels that both sides have. LinearSVC is one against the rest, on
    sublinear TF-IDF of words. Both are scored by scikit-learn.
    """
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics import f1_score, precision_recall_fscore_support
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MultiLabelBinarizer
    from sklearn.svm import LinearSVC

    train, test = (side.filter(pl.col("labels").list.len() > 0) for side in bench.train_and_test("reuters"))
    whole = pl.concat_str("title", "text", separator="\n", ignore_nulls=True)
    sets = MultiLabelBinarizer().fit([*train["labels"].to_list(), *test["labels"].to_list()])
    taught, truth = (sets.transform(side["labels"].to_list()) for side in (train, test))
    known = taught.any(axis=0)

    answers = masthead.train(train, "labels", threads=THREADS).predict(test)["predicted"]
    peer = make_pipeline(TfidfVectorizer(sublinear_tf=True), OneVsRestClassifier(LinearSVC(random_state=0)))
    peer.fit(train.select(whole).to_series(), taught[:, known])
    theirs = np.zeros_like(truth)
    theirs[:, known] = peer.predict(test.select(whole).to_series())

    def figures(given: NDArray[Any]) -> list[float]:
        precision, recall, f1, _ = precision_recall_fscore_support(truth, given, average="micro")
        macro = f1_score(truth, given, labels=np.flatnonzero(known & truth.any(axis=0)), average="macro")
        return list(map(float, (f1, precision, recall, macro)))

    return Table(
        "Topics: several labels a story",
        ["", "Micro F1", "Precision", "Recall", "Macro F1"],
        [
            ["`fast`", *figures(sets.transform(answers.fill_null([]).to_list()))],
            ["LinearSVC", *figures(theirs)],
        ],
    )


def _figures(truth: pl.Series, answers: Any, scores: dict[str, NDArray[Any]]) -> list[float]:
    """Accuracy, macro F1 and one-against-one AUROC, over the labels that the truth has."""
    from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

    labels = truth.unique().sort().to_list()
    chances = np.column_stack([scores[label] for label in labels]).astype(np.float64)
    return [
        float(accuracy_score(truth, answers)),
        float(f1_score(truth, answers, labels=labels, average="macro")),
        float(roc_auc_score(truth, chances / chances.sum(axis=1, keepdims=True), multi_class="ovo")),
    ]


def two_levels(bench: Bench) -> Table:
    """duee_events: one `masthead.train` with both targets and its defaults, then `predict` on all the test
    rows. LinearSVC is fitted once for each level, on sublinear TF-IDF of characters and their pairs, so its
    fine answer need not lie under its coarse one. AUROC is one against one; LinearSVC's is of the softmax of
    its margins. Both are scored by scikit-learn.
    """
    train, test = bench.train_and_test("duee_events")
    model = masthead.train(train, ["label", "label_fine"], threads=THREADS)
    answers = model.predict(test, probabilities=True)
    rows: list[list[object]] = []
    for level, suffix in (("coarse", ""), ("fine", "_fine")):
        truth = test[f"label{suffix}"]
        names = test.select(pl.concat_str(*{"label": 0, truth.name: 0}, separator="/")).to_series()
        own = {label: answers[f"p_{name}"].to_numpy() for label, name in zip(truth, names, strict=True)}
        peer = linear_svc(train["text"], train[truth.name], analyzer="char", ngram_range=(1, 2))
        theirs = dict(zip(peer.classes_, np.exp(peer.decision_function(test["text"]).T), strict=True))
        rows.append([f"`fast`, {level}", *_figures(truth, answers[f"predicted{suffix}"], own)])
        rows.append([f"LinearSVC, {level}", *_figures(truth, peer.predict(test["text"]), theirs)])
    return Table("Topics: two levels", ["", "Accuracy", "Macro F1", "AUROC"], rows)


CASES = [several, two_levels]
