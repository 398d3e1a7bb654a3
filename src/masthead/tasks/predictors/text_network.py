"""The predictor of recipe `cnn-lstm`, and the part of other recipes that is a network."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.features.lexicon import Lexicon, Tokens, flat
from masthead.features.stories import ALL_TEXT
from masthead.learners.neural.network import Network
from masthead.tasks.margins import logits_as_margins
from masthead.tasks.task import Outputs
from masthead.tasks.word_reasons import strongest_words
from masthead.text.words import Splitter


@dataclass(frozen=True)
class TextNetwork:
    splitter: Splitter
    longest: int
    """How many of a text's first words are read."""
    lexicon: Lexicon
    network: Network

    def __post_init__(self) -> None:
        if len(self.network.vectors) != self.lexicon.size:
            raise ValueError("the vectors do not fit the words")

    @property
    def width(self) -> int:
        return sum(self.network.shape.classes)

    def words(self, stories: pl.DataFrame) -> pl.Series:
        return self.splitter.split(stories[ALL_TEXT])

    def tokens(self, words: pl.Series) -> Tokens:
        return self.lexicon.tokens(words.list.head(self.longest))

    def outputs(self, stories: pl.DataFrame) -> Outputs:
        tokens = self.tokens(self.words(stories))
        return Outputs(logits_as_margins(self.network.read(tokens).scores), tokens.recognised)

    def explain(self, stories: pl.DataFrame, outputs: Outputs) -> pl.Series:
        first_level = outputs.values[:, : self.network.shape.classes[0]]
        return self.reasons(self.words(stories), first_level.argmax(axis=1))

    def reasons(self, words: pl.Series, chosen: NDArray[np.int64]) -> pl.Series:
        tokens = self.tokens(words)
        rows, read = np.repeat(np.arange(len(words)), tokens.lengths), flat(words.list.head(self.longest))
        return strongest_words(len(words), rows, read, self.network.pulls(tokens, chosen))
