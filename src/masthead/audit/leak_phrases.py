"""Wording that gives the target away: a label's stamp, an outlet's boilerplate, or the count itself."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.audit.finding import Finding, quoted, some_of
from masthead.audit.subject import Subject
from masthead.audit.target import Target, label_pairs
from masthead.features.tfidf import Corpus
from masthead.learners.bayes import ClassCounts
from masthead.learners.classes import Members
from masthead.text.terms import TermRules, locate_terms
from masthead.text.utf8 import Utf8

_SAMPLE = 5000
_EACH_END = 200
"""Stamps and boilerplate open or close a text."""
_RULES = TermRules(2 * _EACH_END, 0)
_FEWEST = 15
_PURITY = 0.95
_COVERAGE, _COVERAGE_IN_ONE_PLACE, _COVERAGE_OF_AN_OUTLET = 0.9, 0.3, 0.6
_MOST_ROWS = 0.8


@dataclass(frozen=True)
class _Stamp:
    group: str
    rows: int
    phrase: str
    share: float
    """Of the group's rows."""
    in_one_place: bool

    def __str__(self) -> str:
        return f"{quoted(self.phrase)} is in {self.share:.0%} of the rows of {quoted(self.group)}"


def find(subject: Subject, target: Target) -> Iterator[Finding]:
    rows = subject.sample(target.values.is_not_null() & subject.texts.is_not_null(), _SAMPLE)
    if len(rows) < 2 * _FEWEST or not target.learnable:
        return
    values = target.values.gather(rows)
    for role in subject.text_roles:
        column, texts = subject.roles[role], _ends(subject.stories[role].gather(rows).fill_null(""))
        opening = f"The wording of {quoted(column)} gives {quoted(target.name)} away"
        remedy = "If stories will not have it yet when you predict, take it out: it would flatter the test."
        if target.shape == "count":
            if share := _spells_count(texts, values):
                summary = f"{opening}: {share:.0%} of the texts spell their own count."
                yield Finding("leak", "warning", summary, remedy, column)
        elif stamps := _not_mere_keywords(_stamps(texts, values, values, subject.work), len(rows)):
            yield Finding("leak", "warning", f"{opening}: {some_of(map(str, stamps), '; ')}.", remedy, column)
        elif target.task == "lean" and "outlet" in subject.stories:
            found = _stamps(texts, values, subject.stories["outlet"].gather(rows), subject.work)
            if named := [str(stamp) for stamp in found if stamp.share >= _COVERAGE_OF_AN_OUTLET]:
                summary = f"The wording of {quoted(column)} gives the outlet away: {some_of(named, '; ')}."
                remedy = "Keep the default test, on unseen outlets. Any other would reward knowing them."
                yield Finding("leak", "note", summary, remedy, column)


def _not_mere_keywords(stamps: list[_Stamp], rows: int) -> list[_Stamp]:
    """Nearly every story on divorce says `divorce`, and that is what a model should learn.

    A stamp differs from such a word by keeping its place, or by nearly every label having one.
    """
    everywhere = sum(stamp.rows for stamp in stamps if stamp.share >= _COVERAGE) >= _MOST_ROWS * rows
    return [stamp for stamp in stamps if stamp.in_one_place or (everywhere and stamp.share >= _COVERAGE)]


def _ends(texts: pl.Series) -> pl.Series:
    both = texts.str.head(_EACH_END) + "\n" + texts.str.tail(_EACH_END)
    return both.zip_with(texts.str.len_chars() > 2 * _EACH_END, texts)


def _spells_count(texts: pl.Series, counts: pl.Series) -> float:
    pairs = pl.DataFrame({"numbers": texts.str.extract_all(r"\d+"), "count": counts.cast(pl.Int64).cast(str)})
    own, other = pairs.select(
        own=pl.col("numbers").list.contains(pl.col("count")).mean(),
        other=pl.col("numbers").list.contains(pl.col("count").shuffle(0)).mean(),
    ).row(0)
    return float(own) if own - other >= 0.3 else 0


def _members(cells: pl.Series) -> tuple[pl.Series, Members]:
    pairs = label_pairs(cells)
    names = pairs["label"].unique().sort()
    numbers = names.search_sorted(pairs["label"]).to_numpy()
    return names, Members.of(pairs["row"].to_numpy(), numbers, len(names))


def _stamps(texts: pl.Series, labels: pl.Series, groups: pl.Series, work: Work) -> list[_Stamp]:
    """For each group, the phrase that many of its texts have and that texts of other labels lack."""
    corpus = Corpus.of(texts, _RULES, work)
    (label_names, of_label), (names, of_group) = _members(labels), _members(groups)
    if not len(names):
        return []
    by_label, by_group = (
        ClassCounts.of(corpus.counts, len(corpus.terms), each, work) for each in (of_label, of_group)
    )
    totals = np.bincount(corpus.counts.columns, minlength=len(corpus.terms))
    # A word that is everywhere is nearly pure for a label that nearly all rows have.
    pure = np.zeros(len(corpus.terms), np.bool_)
    for label in range(len(label_names)):
        columns, inside = by_label.present[label], by_label.counts[label]
        outside, others = totals[columns] - inside, len(texts) - by_label.rows_of_class[label]
        pure[columns] |= (inside >= _PURITY * totals[columns]) & (
            outside <= (1 - _PURITY) * (others - _FEWEST)
        )
    stamps = []
    for group in np.argsort(-by_group.rows_of_class, kind="stable").tolist():
        columns, counts, rows = by_group.present[group], by_group.counts[group], of_group.of_class(group)
        commonest = (counts * pure[columns]).max(initial=0)
        if commonest >= max(_FEWEST, _COVERAGE_IN_ONE_PLACE * len(rows)):
            telling = columns[pure[columns] & (counts >= _PURITY * commonest)]
            phrase, in_one_place = _phrase(texts.gather(rows), corpus.terms[telling])
            stamps.append(_Stamp(names[group], len(rows), phrase, commonest / len(rows), in_one_place))
    return stamps


def _phrase(texts: pl.Series, terms: NDArray[np.uint64]) -> tuple[str, bool]:
    """The commonest of the longest stretches that these terms cover in each text, and whether it nearly
    always stands as far from the text's start, or from its end."""
    encoded = Utf8.of(texts)
    rows, found, spans = locate_terms(encoded, _RULES)
    first, last = spans.T
    covered = pl.DataFrame({"row": rows, "first": first, "last": last}).filter(np.isin(found, terms))
    run = (pl.col("first") > pl.col("last").cum_max().shift() + 1) | (pl.col("row") != pl.col("row").shift())
    stretches = (
        covered.sort("first")
        .group_by(run.fill_null(True).cum_sum().alias("run"))
        .agg(pl.min("row", "first"), pl.max("last"))
        .sort(pl.col("first") - pl.col("last"), "first")
        .unique("row", keep="first")
    )
    rows, first, last = stretches["row", "first", "last"].cast(pl.Int64).to_numpy().T
    spelt = [str(encoded.data.data[start:stop], "utf-8") for start, stop in zip(first, last, strict=True)]
    places = first - encoded.starts[rows], encoded.starts[rows + 1] - last
    in_one_place = any(np.bincount(each).max() >= _COVERAGE * len(rows) for each in places)
    return " ".join(str(pl.Series(spelt, dtype=pl.String).mode().min()).split()), in_one_place
