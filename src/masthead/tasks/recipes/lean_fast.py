"""Recipe `fast` for lean: ridge on the words and pairs that outlets of a side share."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from masthead.archive.executor import Work
from masthead.evaluation.splits import Rows
from masthead.features.own_voice import IN_TITLE, RULES, count_voice
from masthead.features.presence import keep_columns, presence_rows
from masthead.features.sparse import SparseRows
from masthead.features.stories import ALL_TEXT
from masthead.features.tfidf import inverse_frequency
from masthead.features.vocabulary import FIRST_KNOWN, Vocabulary
from masthead.learners.bayes import ClassCounts
from masthead.learners.classes import Members
from masthead.learners.house_style import HouseStyle
from masthead.learners.linear import Linear
from masthead.learners.ridge import fit_ridge, rows_with_column
from masthead.learners.subjects import subjects_of
from masthead.tasks.lean import Lean
from masthead.tasks.lean_outlets import outlets_of
from masthead.tasks.lean_weights import balanced_weights, cells_of, even_sample, level_subjects
from masthead.tasks.predictors.lean_text import LeanText
from masthead.tasks.recipes.recipe import Examples, Fit, Recipe, setting
from masthead.text import terms
from masthead.text.utf8 import Utf8, text_chunks

_LEAST_BYTES, _MOST_BYTES = 30e6, 250e6
"""Of text that is fitted, where the archive has that much."""
_SIGHTINGS_A_TEXT_NEEDED = 600_000
"""For every so many terms in the sample, a term must be in one more text to be kept."""
_TITLE_SIGHTINGS = 0.3
"""Titles are short, so their terms need only this share of those texts."""
_PADDING = 0.5
"""Of a usual text's squared length."""
_PASSES = 3
_LONGEST_NAME = 40


@dataclass(frozen=True)
class Settings:
    cost: float = setting(1.0, "How closely the ridge fits: the inverse of its penalty", within=(1e-6, 1e6))
    wariness: float = setting(0.25, "How far to distrust terms that a side uses unevenly", within=(0, 4))
    giveaway: float = setting(
        5.0, "Drop terms this many times as common in one outlet as elsewhere", within=(1, 1e9)
    )
    punctuation: bool = setting(True, "Whether to read a title's marks, and pairs of a word and a mark")
    megabytes: float = setting(
        5.0, "How much text of each outlet to fit, in a large archive", within=(1e-3, 1e6)
    )


@dataclass(frozen=True)
class _Sample:
    """The stories that are fitted, with the terms that may be."""

    sides: tuple[str, ...]
    rows: Rows
    cells: NDArray[np.int32]
    side_of_cell: NDArray[np.int32]
    subjects: NDArray[np.int64]
    terms: NDArray[np.uint64]
    matrix: SparseRows


@dataclass(frozen=True)
class _Fitting:
    side_by_side: ClassVar[bool] = True

    sample: _Sample
    settings: Settings
    work: Work

    def __call__(self, allowed: Rows) -> LeanText:
        return _fit(self.sample, self.settings, self.work, allowed)


def prepare(examples: Examples, settings: Settings, work: Work) -> Fit:
    task, texts = cast(Lean, examples.task), examples.stories[ALL_TEXT]
    cells, side_of_cell = cells_of(outlets_of(examples.stories), examples.truth)
    # More stories of an outlet soon teach only that outlet. Without outlets there is no such limit.
    each = settings.megabytes * 1e6 if task.outlets else np.inf
    sizes = texts.str.len_bytes().cast(pl.Int64).to_numpy()
    rows = even_sample(cells, sizes, each, _LEAST_BYTES, _MOST_BYTES, work.seed)
    found, matrix, repeats = _read(examples.stories[rows], settings.punctuation, work)

    needed = len(matrix.columns) / _SIGHTINGS_A_TEXT_NEEDED * np.where(found & IN_TITLE, _TITLE_SIGHTINGS, 1)
    keep = rows_with_column(matrix, len(found), np.arange(len(rows))) >= needed.clip(min=2)
    kinds = found % np.uint64(terms.TERM_KINDS)
    keep &= (kinds <= terms.PAIR) | (kinds == terms.MARK) & (found & IN_TITLE > 0) & settings.punctuation
    keep[keep] = ~np.isin(found[keep] | IN_TITLE, _name_terms(task.outlets) | IN_TITLE)
    keep[:FIRST_KNOWN] = True
    subjects = subjects_of(repeats[:, np.flatnonzero(keep & (kinds <= terms.RUN))], work.seed)
    sides, matrix = tuple(map(str, task.labels)), keep_columns(matrix, keep)
    sample = _Sample(sides, rows, cells[rows], side_of_cell, subjects, found[keep], matrix)
    return _Fitting(sample, settings, work)


def _read(
    stories: pl.DataFrame, paired_marks: bool, work: Work
) -> tuple[NDArray[np.uint64], SparseRows, csr_array]:
    """The term of each column, the columns that each story has, and the counts of those that it repeats."""
    vocabulary, parts = Vocabulary(), []
    chunks = [stories[rows] for rows in text_chunks(stories[ALL_TEXT])]
    for counted in work.map(partial(count_voice, paired_marks=paired_marks), chunks, "Reading words"):
        found, again = vocabulary.add(counted.terms), np.flatnonzero(counted.counts > 1)
        repeated = np.diff(again.searchsorted(counted.starts)), found[again], counted.counts[again]
        parts.append((np.diff(counted.starts), found, *repeated))
    lengths, columns, repeat_lengths, repeat_columns, counts = map(np.concatenate, zip(*parts, strict=True))
    matrix = SparseRows(np.r_[0, lengths.cumsum()], columns, np.empty(0, np.float32))
    shape = len(stories), len(vocabulary.terms)
    repeats = csr_array((counts, repeat_columns, np.r_[0, repeat_lengths.cumsum()]), shape)
    return vocabulary.terms, matrix, repeats


def _name_terms(outlets: tuple[str, ...]) -> NDArray[np.uint64]:
    """The words and pairs that spell an outlet's key: `vox`, `foxnews`, `fox news`, and its end `news.`."""
    keys = [key for outlet in outlets if len(outlet) <= _LONGEST_NAME for key in (outlet, f"the{outlet}")]
    halved = [f"{key[:cut]} {key[cut:]}" for key in keys for cut in range(1, len(key))]
    # Only a long end of a long name: `ice.` does not give away Vice.
    ends = [key[cut:] + mark for key in keys for cut in range(3, len(key) - 3) for mark in ".,':)"]
    names = []
    for spellings, kind in ((keys, terms.WORD), (halved + ends, terms.PAIR)):
        found = terms.count_terms(Utf8.of(pl.Series(spellings, dtype=pl.String)), RULES)
        # A name in an unspaced script has no one term, and its characters are ordinary words.
        fits = found.terms % np.uint64(terms.TERM_KINDS) == kind
        text = np.repeat(np.arange(len(spellings)), np.diff(found.starts))[fits]
        names.append(found.terms[fits][np.bincount(text)[text] == 1])
    return np.concatenate(names)


def _fit(sample: _Sample, settings: Settings, work: Work, allowed: Rows) -> LeanText:
    rows = np.flatnonzero(np.isin(sample.rows, allowed))
    cells, width = sample.cells[rows], len(sample.sides)
    members = Members.of(rows, cells, len(sample.side_of_cell))
    counts = ClassCounts.of(sample.matrix, len(sample.terms), members, work)
    style = HouseStyle.of(counts, sample.side_of_cell)
    rarity = inverse_frequency(counts.totals, len(rows))
    keep = (counts.totals > 0) & (style.excess < settings.giveaway)
    # Wariness adds no accuracy. It quiets the credit lines whose words are too common to be dropped.
    weights = rarity * style.unevenness.clip(min=1) ** -settings.wariness * keep

    padding = _PADDING * float(np.sum(counts.totals * weights**2, dtype=np.float64)) / len(rows)
    matrix = presence_rows(sample.matrix.starts, sample.matrix.columns, weights, padding)
    truth = sample.side_of_cell[cells]
    targets = np.eye(width, dtype=np.float32)[truth] - np.float32(1 / width)
    says = level_subjects(balanced_weights(cells, sample.side_of_cell), truth, sample.subjects[rows])
    costs = settings.cost * says.astype(np.float32)
    # An intercept would be the score of every short text, whatever it says.
    ridge = fit_ridge(
        matrix,
        len(weights),
        rows,
        targets,
        np.outer(costs, np.ones(width, np.float32)),
        work,
        passes=_PASSES,
        intercept=0,
    )

    keep[:FIRST_KNOWN] = True
    linear = Linear.zeros(width, int(keep.sum()))
    linear.weights[:] = ridge.weights[:, keep]
    return LeanText(sample.sides, sample.terms[keep], weights[keep], padding, rarity[keep], linear)


RECIPE = Recipe(
    "fast",
    "Ridge on words and pairs, with outlets weighed alike and their giveaways dropped.",
    Settings,
    prepare,
    {
        "cost": (0.3, 1.0, 3.0),
        "wariness": (0.0, 0.25, 0.5),
        "giveaway": (3.0, 5.0, 10.0),
        "punctuation": (True, False),
    },
    splits_words=False,
)
