"""The text classifiers that Masthead is measured against.

`python -m benchmarks.peers FILE.csv` is the script that a fastText user would write: load and train.
"""

import csv
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any


def linear_svc(texts: Iterable[str], labels: Any, cost: float = 1.0, **terms: Any) -> Any:
    """scikit-learn's sublinear TF-IDF and LinearSVC, fitted. `terms` go to the vectoriser."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    return make_pipeline(TfidfVectorizer(sublinear_tf=True, **terms), LinearSVC(C=cost)).fit(texts, labels)


def by_character(texts: Iterable[str]) -> list[str]:
    return [" ".join(text.replace("\n", " ")) for text in texts]


def fasttext_file(texts: Iterable[str], labels: Iterable[str], path: Path) -> Path:
    lines = (f"__label__{label} {text}\n" for label, text in zip(labels, by_character(texts), strict=True))
    path.write_text("".join(lines), "utf-8")
    return path


def train_fasttext(path: Path) -> Any:
    import fasttext

    return fasttext.train_supervised(str(path), wordNgrams=2, lr=0.5, epoch=5, thread=2, verbose=0)


if __name__ == "__main__":
    archive = Path(sys.argv[1])
    with archive.open(encoding="utf-8", newline="") as file:
        titles, tags = zip(*((row["title"], row["label"]) for row in csv.DictReader(file)), strict=True)
    train_fasttext(fasttext_file(titles, tags, archive.with_suffix(".txt")))
