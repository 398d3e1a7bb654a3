"""Wording that gives the target away: a label's stamp, an outlet's boilerplate, or the count itself."""

from collections.abc import Iterator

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
from masthead.text.terms import EDGE, TermRules, locate_terms
from masthead.text.utf8 import Utf8

_SAMPLE = 5000
_EACH_END = 200
"""Stamps and boilerplate open or close a text."""
_RULES = TermRules(2 * _EACH_END, 0)
_FEWEST = 15
_PURITY = 0.95
_COVERAGE, _COVERAGE_AT_AN_END, _COVERAGE_OF_AN_OUTLET = 0.9, 0.6, 0.6


def find(subject: Subject, target: Target) -> Iterator[Finding]:
    rows = subject.sample(target.values.is_not_null() & subject.texts.is_not_null(), _SAMPLE)
    if len(rows) < 2 * _FEWEST or not target.learnable:
        return
    values = target.values.gather(rows)
    for role in subject.text_roles:
        column, texts = subject.roles[role], _ends(subject.stories[role].gather(rows).fill_null(""))
        opening = f"The wording of {quoted(column)} gives {quoted(target.name)} away"
        remedy = "If it is added with the answer or after it, take it out: the test would flatter the model."
        if target.shape == "count":
            if share := _spells_count(texts, values):
                summary = f"{opening}: {share:.0%} of the texts spell their own count."
                yield Finding("leak", "warning", summary, remedy, column)
            continue
        if stamps := _stamps(texts, values, values, _COVERAGE, subject.work):
            yield Finding("leak", "warning", f"{opening}: {some_of(stamps, '; ')}.", remedy, column)
        elif target.task == "lean" and "outlet" in subject.stories:
            outlets = subject.stories["outlet"].gather(rows)
            if stamps := _stamps(texts, values, outlets, _COVERAGE_OF_AN_OUTLET, subject.work):
                remedy = "Keep the test on unseen outlets, the default. Any other would reward knowing them."
                yield Finding("leak", "note", f"{opening}: {some_of(stamps, '; ')}.", remedy, column)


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


def _stamps(texts: pl.Series, labels: pl.Series, groups: pl.Series, coverage: float, work: Work) -> list[str]:
    """For each group, the phrase that most of its texts have and that texts of other labels lack."""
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
    needed = np.where(corpus.kinds == EDGE, min(coverage, _COVERAGE_AT_AN_END), coverage)
    stamps = []
    for group in np.argsort(-by_group.rows_of_class, kind="stable").tolist():
        columns, counts, rows = by_group.present[group], by_group.counts[group], of_group.of_class(group)
        telling = pure[columns] & (counts >= np.maximum(_FEWEST, needed[columns] * len(rows)))
        if telling.any():
            phrase = _phrase(texts.gather(rows), corpus.terms[columns[telling]])
            share = counts[telling].max() / len(rows)
            stamps.append(f"{quoted(phrase)} is in {share:.0%} of {quoted(names[group])}")
    return stamps


def _phrase(texts: pl.Series, terms: NDArray[np.uint64]) -> str:
    """The commonest of the longest stretches that these terms cover in each text."""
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
    spelt = [str(encoded.data.data[start:stop], "utf-8") for start, stop in stretches["first", "last"].rows()]
    return str(pl.Series(spelt, dtype=pl.String).mode().min())
