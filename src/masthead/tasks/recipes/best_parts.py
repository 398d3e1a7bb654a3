"""What `best` does alike for labels and counts: encode once, prepare `fast`, and hold rows out of a fit."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from masthead import notes
from masthead.archive.executor import Work
from masthead.errors import MastheadError
from masthead.evaluation.splits import Fold, Rows, hold_out
from masthead.features.encoder import Encoder
from masthead.features.stories import ALL_TEXT
from masthead.tasks.predictors.two_views import is_chinese, with_words
from masthead.tasks.recipes import find_recipe
from masthead.tasks.recipes.recipe import Examples, Fit
from masthead.tasks.task import Predictor
from masthead.text.folding import fingerprints

MANY_ROWS = 5000
"""From here, one cut holds enough rows out, and there are enough left to teach a hidden layer."""
_FEWEST_ROWS = 40
_FEWEST_FOR_TIME = 1000


@dataclass(frozen=True)
class Parts:
    examples: Examples
    encoder: Encoder
    vectors: NDArray[np.float16]
    fit_fast: Fit
    copies: NDArray[np.uint64]
    work: Work

    @classmethod
    def of(cls, examples: Examples, encoder: Encoder, work: Work) -> Self:
        fast, texts = find_recipe(examples.task.name, "fast"), examples.stories[ALL_TEXT]
        fit_fast = fast.prepare(examples, fast.read_settings({}), work)
        if examples.task.name == "topic" and is_chinese(texts):
            whole = fast.read_settings({"pieces": False})
            fit_fast = with_words(fit_fast, lambda words: fast.prepare(words, whole, work), examples, work)
        return cls(
            examples,
            encoder,
            encoder.training_vectors(texts, work),
            fit_fast,
            fingerprints(texts, work),
            work,
        )

    def folds(self, rows: Rows) -> list[Fold]:
        """Within these rows, held out as the future will be. None where they are too few to judge by."""
        if len(rows) < _FEWEST_ROWS:
            return []
        stories, unseen = self.examples.stories[rows], self.examples.task.unseen
        kinds = [unseen] * (unseen != "time") + ["time"] * (len(rows) >= _FEWEST_FOR_TIME)
        for kind in [*kinds, "random" if len(rows) >= MANY_ROWS else "folds"]:
            with suppress(MastheadError):
                holdout = hold_out(stories, self.copies[rows], kind=kind, by=unseen, seed=self.work.seed)
                return [Fold(rows[fold.train], rows[fold.test]) for fold in holdout.folds]
        return []

    def fast_alone(self, rows: Rows) -> Predictor:
        if len(rows) == len(self.vectors):
            notes.tell("Held-out rows showed no gain from the encoder, so it is left out.")
        return self.fit_fast(rows)
