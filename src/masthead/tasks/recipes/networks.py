"""What the recipes with a network share: their settings, their word vectors, and the rows they hold back."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.archive.reading import read_archive
from masthead.archive.roles import TEXT_ROLES, guess_roles
from masthead.errors import MastheadError, require_extra
from masthead.evaluation.splits import Rows
from masthead.features.lexicon import NOTHING, Lexicon, flat
from masthead.features.stories import ALL_TEXT, StoryReader
from masthead.features.word_vectors import WordVectors
from masthead.learners.neural.network import Shape
from masthead.mining.copies import find_copies
from masthead.tasks.predictors.text_network import TextNetwork
from masthead.tasks.recipes.committee import NO_WORDS
from masthead.tasks.recipes.recipe import Examples, setting
from masthead.tasks.recipes.reusing import Shelf, shelf_of
from masthead.text.words import Splitter

_FIRST_SPREAD = 0.01
"""Of a vector that word2vec did not give."""
_WORDS_TO_TRUST = 100_000
"""Vectors from fewer words than this are mostly noise, so they start that much shorter."""


@dataclass(frozen=True)
class NetworkSettings:
    corpus: str = setting("", "A file of texts to train word vectors on; by default the training rows")
    vectors: str = setting("", "A file of word vectors to use, in word2vec's text or binary format")
    dimensions: int = setting(100, "Of the word vectors that are trained", within=(2, 1000))
    passes: int = setting(5, "word2vec's passes over its texts", within=(1, 100))
    pieces: bool = setting(True, "Add to each word's vector those of its characters, or its stem and ending")
    longest: int = setting(200, "How many of a text's first words the network reads", within=(1, 4000))
    epochs: int = setting(8, "The network's most passes over the rows", within=(1, 1000))
    rate: float = setting(0.003, "Adam's learning rate at the start", within=(1e-6, 0.1))
    batch: int = setting(128, "Rows in a batch", within=(1, 1024))
    dropout: float = setting(0.3, "The share of values dropped in training", within=(0, 0.9))
    word_dropout: float = setting(0.3, "The share of words and pieces dropped in training", within=(0, 0.9))

    def __post_init__(self) -> None:
        if self.corpus and self.vectors:
            raise MastheadError("--set corpus trains word vectors and --set vectors loads them. Give one.")

    @property
    def of_vectors(self) -> tuple[object, ...]:
        """Those that the word vectors depend on."""
        return self.corpus, self.vectors, self.dimensions, self.passes


@dataclass(frozen=True)
class Course:
    """The examples as words, and all else that their networks share."""

    splitter: Splitter
    words: pl.Series
    truth: NDArray[np.int32]
    """By row and level."""
    copies: NDArray[Any]
    """Equal for texts that are nearly the same."""
    pretrained: WordVectors | None
    settings: NetworkSettings
    shelf: Shelf

    @classmethod
    def of(cls, recipe: str, examples: Examples, settings: NetworkSettings, work: Work) -> Self:
        require_extra("deep", f"Recipe {recipe}", ("torch", "gensim"))
        texts, shelf = examples.stories[ALL_TEXT], shelf_of(examples.stories, recipe)
        splitter = Splitter.of(texts, examples.language, examples.dictionary)
        source = splitter, settings.of_vectors, work.seed
        pretrained = shelf.get("pretrained", source, partial(_pretrained, splitter, settings, work))
        words = shelf.get("words", splitter, partial(splitter.split, texts, work))
        if not len(flat(words)):
            raise MastheadError(NO_WORDS)
        if pretrained and not flat(words).is_in(pretrained.words.implode()).any():
            name = settings.corpus or settings.vectors
            raise MastheadError(f"{name} gives no word of the archive a vector. Is it in the same language?")
        copies = find_copies(texts, work, chained=True).cluster
        return cls(
            splitter, words, examples.truth.reshape(len(texts), -1), copies, pretrained, settings, shelf
        )

    def cut(self, rows: Rows, share: float, work: Work, by: NDArray[Any] | None = None) -> tuple[Rows, Rows]:
        """Rows to fit, and about this share to hold back. Every label is fitted.

        Rows stay together if they are equal in `by`, or without it if they are copies.
        """
        distinct, groups = np.unique((self.copies if by is None else by)[rows], return_inverse=True)
        held = np.random.default_rng(work.seed).permutation(len(distinct)) < round(share * len(distinct))
        held[groups[np.unique(self.truth[rows], axis=0, return_index=True)[1]]] = False
        return rows[~held[groups]], rows[held[groups]]

    def network(
        self, shape: Shape, fitted: Rows, watched: Rows, work: Work, level_weights: tuple[float, ...] = (1.0,)
    ) -> TextNetwork:
        """`fitted` may repeat rows. No other row than these is read, even without its label."""
        from masthead.learners.neural.training import Lesson, train

        settings, rows = self.settings, np.union1d(fitted, watched)
        words, truth = self.words.gather(rows).list.head(settings.longest), self.truth[rows]
        fitted, watched = rows.searchsorted(fitted), rows.searchsorted(watched)
        lesson = Lesson(
            settings.epochs,
            settings.rate,
            settings.batch,
            settings.dropout,
            settings.word_dropout,
            level_weights,
        )
        source = self.splitter, settings.of_vectors, settings.longest, work.seed, rows.tobytes()
        fold = rows[watched].tobytes()

        def trained() -> TextNetwork:
            own = partial(WordVectors.train, words, settings.dimensions, settings.passes, work)
            known = self.pretrained or self.shelf.get(("vectors", fold), source, own)
            lexicon = Lexicon.of(words.gather(np.unique(fitted)), known.words, pieces=settings.pieces)
            trust = 1.0 if self.pretrained else min(1.0, len(flat(words)) / _WORDS_TO_TRUST)
            vectors = _first_vectors(lexicon, known, trust, work)
            network = train(shape, vectors, lexicon.tokens(words), truth, fitted, watched, lesson, work)
            return TextNetwork(self.splitter, settings.longest, lexicon, network)

        taught = source, settings.pieces, shape, lesson, fitted.tobytes(), truth.tobytes()
        return self.shelf.get(("network", fold), taught, trained)


def _first_vectors(lexicon: Lexicon, known: WordVectors, trust: float, work: Work) -> NDArray[np.float32]:
    size = lexicon.size, known.values.shape[1]
    vectors = np.random.default_rng(work.seed).standard_normal(size, np.float32) * np.float32(_FIRST_SPREAD)
    vectors[lexicon.numbers(known.words)] = known.standardised() * np.float32(trust)
    vectors[NOTHING] = 0
    return vectors


def _pretrained(splitter: Splitter, settings: NetworkSettings, work: Work) -> WordVectors | None:
    if settings.corpus:
        corpus = splitter.split(_read_corpus(settings.corpus), work)
        return WordVectors.train(corpus, settings.dimensions, settings.passes, work)
    return WordVectors.read(settings.vectors) if settings.vectors else None


def _read_corpus(name: str) -> pl.Series:
    archive = read_archive(name)
    roles = {"text": archive.frame.columns[0]} if archive.bare_texts else guess_roles(archive)
    if not roles.keys() & TEXT_ROLES:
        raise MastheadError(f"No column of the corpus {archive.name} looks like a text. Call one 'text'.")
    return StoryReader.of(archive, roles, TEXT_ROLES).read(archive)[ALL_TEXT]
