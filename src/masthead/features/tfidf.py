"""Texts to TF-IDF rows: sublinear counts times a weight for each term, at unit length."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.chunks import chunk_rows
from masthead.archive.executor import Work
from masthead.features.fact_terms import with_facts
from masthead.features.sparse import SparseRows
from masthead.features.vocabulary import FIRST_KNOWN, Vocabulary
from masthead.kernels.compiling import kernel
from masthead.text.terms import NUMBER, PIECE, TERM_KINDS, WORD, TermCounts, TermRules, count_terms, kind_of
from masthead.text.utf8 import map_texts

_CHUNK_ENTRIES = 1 << 19
_SUBLINEAR = 1 + np.log(np.arange(256, dtype=np.float32).clip(min=1))


@dataclass(frozen=True)
class Tfidf:
    """The fitted weighting. Unknown terms count toward a text's length and have no value of their own, so
    that a text of which little is known gets small scores."""

    paired_words: int
    pieced_words: int
    terms: NDArray[np.uint64]
    weights: NDArray[np.float32]

    def __post_init__(self) -> None:
        if self.terms.shape != self.weights.shape or self.terms.ndim != 1 or len(self.terms) < FIRST_KNOWN:
            raise ValueError("every term needs one weight")

    @property
    def rules(self) -> TermRules:
        return TermRules(self.paired_words, self.pieced_words)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.terms)

    def rows(self, counted: TermCounts) -> SparseRows:
        """The rows of texts that were counted by `rules`. Their counts are overwritten."""
        rows = SparseRows(counted.starts, self.vocabulary.find(counted.terms), counted.counts)
        _weigh(rows, self.weights, rows.values)
        return rows

    def recognises(self, rows: SparseRows) -> NDArray[np.bool_]:
        """Whether each row has a known word. A known number is enough only in a text without words."""
        recognised = np.empty(rows.height, np.bool_)
        _recognise(rows, self.terms, recognised)
        return recognised


@dataclass(frozen=True)
class Corpus:
    """An archive's texts, counted once for any number of fits."""

    rules: TermRules
    terms: NDArray[np.uint64]
    counts: SparseRows

    @classmethod
    def of(
        cls, texts: pl.Series, rules: TermRules, work: Work, facts: NDArray[np.uint64] | None = None
    ) -> Self:
        """`facts` are further terms, a row for each text."""
        vocabulary = Vocabulary()
        lengths, columns, counts = [np.zeros(1, np.int64)], [], []
        for counted in map_texts(partial(count_terms, rules=rules), texts, work, "Reading words"):
            if facts is not None:
                own, facts = np.split(facts, [len(counted.starts) - 1])
                counted = with_facts(counted, own)
            lengths.append(np.diff(counted.starts))
            columns.append(vocabulary.add(counted.terms))
            counts.append(counted.counts.copy())
        starts = np.cumsum(np.concatenate(lengths))
        return cls(
            rules, vocabulary.terms, SparseRows(starts, np.concatenate(columns), np.concatenate(counts))
        )

    @cached_property
    def kinds(self) -> NDArray[np.uint8]:
        """The kind of each column's term."""
        return self.terms.astype(np.uint8) % TERM_KINDS

    def weighted(
        self, weights: NDArray[np.float32], keep: NDArray[np.bool_], work: Work
    ) -> tuple[Tfidf, SparseRows, NDArray[np.uint32]]:
        """The weighting of the terms to keep, every text's row under it, and each old column's new one."""
        keep = keep.copy()
        keep[:FIRST_KNOWN] = True
        tfidf = Tfidf(self.rules.paired_words, self.rules.pieced_words, self.terms[keep], weights[keep])
        renumbered = np.where(keep, np.cumsum(keep, dtype=np.uint32) - 1, self.kinds)
        unchanged = len(tfidf.terms) == len(self.terms)
        columns = self.counts.columns if unchanged else np.empty_like(self.counts.columns)
        rows = SparseRows(self.counts.starts, columns, np.empty_like(self.counts.values))

        def fill(run: slice) -> None:
            if not unchanged:
                entries = slice(rows.starts[run.start], rows.starts[run.stop])
                np.take(renumbered, self.counts.columns[entries], out=columns[entries], mode="clip")
            _weigh(rows.rows(run), tfidf.weights, self.counts.values)

        work.run(fill, chunk_rows(rows.starts, _CHUNK_ENTRIES))
        return tfidf, rows, renumbered


def inverse_frequency(texts_with_term: NDArray[np.float32], texts: int) -> NDArray[np.float32]:
    return np.log((1 + texts) / (1 + texts_with_term), dtype=np.float32) + np.float32(1)


@kernel
def _weigh(rows: SparseRows, weights: NDArray[np.float32], counts: NDArray[np.float32]) -> None:
    """Set `rows.values` from `counts`, which may be the same array."""
    for row in range(len(rows.starts) - 1):
        first, last = np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])
        squares = np.float32(0)
        for at in range(first, last):
            value = weights[rows.columns[at]] * _SUBLINEAR[np.uint64(min(counts[at], len(_SUBLINEAR) - 1))]
            squares += value * value
            rows.values[at] = value if rows.columns[at] >= FIRST_KNOWN else 0
        scale = np.float32(1) / np.sqrt(squares) if squares else np.float32(0)
        for at in range(first, last):
            rows.values[at] *= scale


@kernel
def _recognise(rows: SparseRows, terms: NDArray[np.uint64], recognised: NDArray[np.bool_]) -> None:
    for row in range(len(recognised)):
        known_word = unknown_word = known_number = False
        for at in range(rows.starts[row], rows.starts[row + 1]):
            kind, known = kind_of(terms[rows.columns[at]]), rows.columns[at] >= FIRST_KNOWN
            if known and kind <= PIECE:
                known_word = True
                break
            unknown_word |= kind == WORD
            known_number |= known and kind == NUMBER
        recognised[row] = known_word or (known_number and not unknown_word)
