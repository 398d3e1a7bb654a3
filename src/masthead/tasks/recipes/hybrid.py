"""Recipe `hybrid`, after the People's Daily Online study: `cnn-lstm` leads, and `committee` helps."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from operator import call
from typing import Any

from masthead import notes
from masthead.archive.executor import Work
from masthead.evaluation.splits import Rows
from masthead.features.ngrams import NgramCounts
from masthead.tasks.predictors.hybrid import Gate, Hybrid, Opinions
from masthead.tasks.recipes import cnn_lstm
from masthead.tasks.recipes.committee import CommitteeSettings, count_words, fit_committee, warn_of_facts
from masthead.tasks.recipes.networks import Course
from masthead.tasks.recipes.recipe import Examples, Fit, Recipe


@dataclass(frozen=True)
class Settings(CommitteeSettings, cnn_lstm.Settings):
    pass


def prepare(examples: Examples, settings: Settings, work: Work) -> Fit:
    warn_of_facts("hybrid", examples)
    course = Course.of("hybrid", examples, settings, work)
    return partial(_fit, course, count_words(course.words, work), examples, settings, work)


def _fit(
    course: Course, counts: NgramCounts, examples: Examples, settings: Settings, work: Work, rows: Rows
) -> Hybrid:
    """The parts are those of the two recipes. The gate is learnt with a committee that lacks its rows."""
    fitted, watched = course.cut(rows, cnn_lstm.WATCHED_SHARE, work)
    committee_on = partial(fit_committee, course.splitter, counts, examples, settings)
    parts: list[Callable[[], Any]] = [
        partial(course.network, settings.shape(examples.width), fitted, watched, work),
        *(partial(committee_on, each, replace(work, progress=None)) for each in (fitted, rows)),
    ]
    network, stand_in, committee = work.map(call, parts)
    gate = Gate.learnt(Opinions.of(network, stand_in, course.words.gather(watched)), examples.truth[watched])
    if len(rows) == len(course.words):
        texts = "any length" if gate.short is None else f"up to {notes.counted(gate.short, 'word')}"
        notes.tell(
            f"The committee has {gate.share:.0%} of the say on texts of {texts}, "
            f"and the network a veto on {notes.counted(len(gate.vetoes), 'label')}."
        )
    return Hybrid(network, committee, gate)


RECIPE = Recipe(
    "hybrid",
    "cnn-lstm leads, and committee helps on short texts (the People's Daily Online study).",
    Settings,
    prepare,
    search=cnn_lstm.RECIPE.search,
)
