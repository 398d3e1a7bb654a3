"""Recipe `fast` twice over Chinese: on characters, as it always is, and on words."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from masthead.archive.executor import Work
from masthead.features.stories import ALL_TEXT
from masthead.tasks.recipes.recipe import Examples, Fit
from masthead.tasks.task import Outputs, Predictor
from masthead.text.segmenting import HAN, HIRAGANA
from masthead.text.words import Splitter

_WORDS_SHARE = 0.33


@dataclass(frozen=True)
class TwoViews:
    characters: Predictor
    words: Predictor
    splitter: Splitter
    words_share: float

    def __post_init__(self) -> None:
        if self.words.width != self.width:
            raise ValueError("the two views have different labels")

    @property
    def width(self) -> int:
        return self.characters.width

    def outputs(self, stories: pl.DataFrame) -> Outputs:
        scores, recognised = self.characters.outputs(stories)
        by_words = self.words.outputs(_in_words(stories, self.splitter)).values
        return Outputs(scores + np.float32(self.words_share) * (by_words - scores), recognised)

    def explain(self, stories: pl.DataFrame, outputs: Outputs) -> pl.Series:
        return self.characters.explain(stories, outputs)


def is_chinese(texts: pl.Series) -> bool:
    return bool(2 * (texts.str.contains(HAN) & ~texts.str.contains(HIRAGANA)).sum() > len(texts))


def with_words(
    fit_characters: Fit, prepare_words: Callable[[Examples], Fit], examples: Examples, work: Work
) -> Fit:
    splitter = Splitter("zh", examples.dictionary)
    fit_words = prepare_words(replace(examples, stories=_in_words(examples.stories, splitter, work)))
    return lambda rows: TwoViews(fit_characters(rows), fit_words(rows), splitter, _WORDS_SHARE)


def _in_words(stories: pl.DataFrame, splitter: Splitter, work: Work | None = None) -> pl.DataFrame:
    """Each word is spelt in hexadecimal, since `fast` would part Han characters again."""
    spelt = splitter.split(stories[ALL_TEXT], work).list.eval("x" + pl.element().str.encode("hex"))
    return stories.with_columns(spelt.list.join(" "))
