"""The stories of an archive that are most like a draft, by the cosine of their TF-IDF."""

import re
import threading
from dataclasses import dataclass

import numpy as np
import polars as pl

from masthead.archive.executor import Work
from masthead.archive.flat import flat_column
from masthead.archive.roles import TEXT_ROLES
from masthead.archive.table import Archive
from masthead.features.stories import ALL_TEXT, StoryReader
from masthead.features.tfidf import Corpus, inverse_frequency
from masthead.jobs.desk.archives import Archives, Upload
from masthead.jobs.desk.hearing import heard
from masthead.learners.ridge import products
from masthead.text.terms import TermRules, count_terms
from masthead.text.utf8 import Utf8

_RULES = TermRules(paired_words=0, pieced_words=0)
_CHARACTERS_READ = 1000
_MOST_SHOWN = 4
_LEAST_COSINE = 0.15
_CLOCK = re.compile(r"(?<=^\d{4}-\d\d-\d\d)[T ]\d.*")


@dataclass(frozen=True)
class Neighbour:
    text: str
    facts: list[str]
    """Its date, section and outlet, as the archive spells them."""
    cosine: float


class _Index:
    def __init__(self, archive: Archive, upload: Upload) -> None:
        self.upload = upload
        with heard():
            stories = StoryReader.of(archive, upload.roles, TEXT_ROLES).read(archive)
        self._texts = stories[ALL_TEXT].str.head(_CHARACTERS_READ)
        shown = (upload.roles[role] for role in ("time", "section", "outlet") if role in upload.roles)
        self._facts = [archive.frame[column] for column in shown]
        corpus = Corpus.of(self._texts, _RULES, Work())
        holders = np.bincount(corpus.counts.columns, minlength=len(corpus.terms)).astype(np.float32)
        weights = inverse_frequency(holders, len(stories))
        self._tfidf, self._rows, _ = corpus.weighted(weights, np.ones(len(weights), np.bool_), Work())

    def nearest(self, text: str) -> list[Neighbour]:
        own = self._tfidf.rows(count_terms(Utf8.of(pl.Series([text[:_CHARACTERS_READ]])), _RULES))
        dense, end = np.zeros(len(self._tfidf.terms), np.float32), own.starts[-1]
        dense[own.columns[:end]] = own.values[:end]
        cosines = products(self._rows, dense)
        near = np.flatnonzero(cosines >= _LEAST_COSINE)
        return [
            Neighbour(self._texts[row], self._facts_of(row), float(cosines[row]))
            for row in near[np.argsort(-cosines[near], kind="stable")[:_MOST_SHOWN]].tolist()
        ]

    def _facts_of(self, row: int) -> list[str]:
        cells = (flat_column(column[row : row + 1]).item() for column in self._facts)
        return [_CLOCK.sub("", str(cell)) for cell in cells if cell]


class Neighbours:
    """Keeps the index of the archive that was searched last."""

    def __init__(self, archives: Archives) -> None:
        self._archives, self._lock = archives, threading.Lock()
        self._index: _Index | None = None

    def of(self, text: str, archive: str) -> list[Neighbour]:
        upload = self._archives.get(archive)
        with self._lock:
            if self._index is None or self._index.upload != upload:
                self._index = _Index(self._archives.open(archive), upload)
            index = self._index
        return index.nearest(text)
