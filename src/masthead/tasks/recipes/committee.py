"""Recipe `committee`, after the People's Daily Online study: five learners vote on a bag of words."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from masthead import notes
from masthead.archive.executor import Work
from masthead.errors import MastheadError, unknown_name
from masthead.evaluation.calibration import fit_sharpness
from masthead.evaluation.splits import Rows
from masthead.features.fact_terms import fact_columns
from masthead.features.ngrams import SUBLINEAR, NgramCounts, sparse_rows
from masthead.features.stories import ALL_TEXT
from masthead.learners.bayes import ClassCounts
from masthead.learners.classes import Members
from masthead.learners.linear import Linear
from masthead.learners.trees import Trees
from masthead.learners.voters import BOOSTING, LEARNERS, Sample, fit_boosting, fit_linear
from masthead.tasks.predictors.committee import Committee
from masthead.tasks.recipes.recipe import Examples, Fit, Recipe, setting
from masthead.tasks.topic import USUAL_SHARPNESS
from masthead.text.words import Splitter

NO_WORDS = "The texts have no words, only marks. Try --recipe fast."
_ALL = "all"


@dataclass(frozen=True)
class CommitteeSettings:
    vocabulary: int = setting(35_000, "How many of the most useful words to keep", within=(1, 1e7))
    rounds: int = setting(60, "The most rounds of gradient boosting", within=(1, 10_000))


@dataclass(frozen=True)
class Settings(CommitteeSettings):
    learners: str = setting(_ALL, f"Who votes: {_ALL}, or some of {', '.join(LEARNERS)}, joined by +")

    def __post_init__(self) -> None:
        for name in self.voters:
            if name not in LEARNERS:
                raise unknown_name("learner", name, (*LEARNERS, _ALL), where="--set learners")

    @property
    def voters(self) -> tuple[str, ...]:
        names = tuple(dict.fromkeys(name.strip() for name in self.learners.lower().split("+")))
        return LEARNERS if names == (_ALL,) else names


def prepare(examples: Examples, settings: Settings, work: Work) -> Fit:
    warn_of_facts("committee", examples)
    texts = examples.stories[ALL_TEXT]
    splitter = Splitter.of(texts, examples.language, examples.dictionary)
    counts = count_words(splitter.split(texts, work), work)
    return partial(fit_committee, splitter, counts, examples, settings, work=work, voters=settings.voters)


def warn_of_facts(recipe: str, examples: Examples) -> None:
    if fact_columns(examples.stories):
        notes.warn(f"Recipe {recipe} reads only the texts, and learns nothing from --feature.")


def count_words(words: pl.Series, work: Work) -> NgramCounts:
    return NgramCounts.of(words, 1, 1, work)


def fit_committee(
    splitter: Splitter,
    counts: NgramCounts,
    examples: Examples,
    settings: CommitteeSettings,
    rows: Rows,
    work: Work,
    voters: tuple[str, ...] = LEARNERS,
) -> Committee:
    members = Members.of(rows, examples.truth[rows], examples.width)
    by_class = ClassCounts.of(sparse_rows(counts.counts), len(counts.terms), members, work)
    information = by_class.totals * by_class.divergence(smoothing=2)
    ngrams, matrix = counts.fit(rows, weighting=SUBLINEAR, most=settings.vocabulary, usefulness=information)
    if not ngrams.width:
        raise MastheadError(NO_WORDS)
    sample, quiet = Sample(matrix, examples.truth[rows], examples.width), replace(work, progress=None)
    # The slowest starts first.
    order = sorted(voters, key=LEARNERS.index, reverse=True)
    fitted = list(work.map(partial(_fit_voter, sample, settings, quiet), order, "Fitting the committee"))
    linear = tuple(each for each in fitted if isinstance(each, Linear))
    trees = next((each for each in fitted if isinstance(each, Trees)), None)
    return Committee(examples.width, splitter, ngrams, linear, trees)


def _fit_voter(sample: Sample, settings: CommitteeSettings, work: Work, name: str) -> Linear | Trees:
    """A learner draws the same rows alone as among the others."""
    drawn, missed = sample.bootstrap(np.random.default_rng([work.seed, LEARNERS.index(name)]))
    if name == BOOSTING:
        return fit_boosting(drawn, missed, settings.rounds, work)
    model = fit_linear(name, drawn, missed, work)
    sharpness = fit_sharpness(model.scores(sparse_rows(missed.matrix)), missed.labels, USUAL_SHARPNESS)
    model.weights[:] *= np.float32(sharpness)
    model.bias[:] *= np.float32(sharpness)
    return model


RECIPE = Recipe(
    "committee",
    "Five learners vote on a bag of words, each with its own sample (the People's Daily Online study).",
    Settings,
    prepare,
    search={"vocabulary": range(10_000, 45_001, 5000)},
)
