"""Recipe `forest`: the random forest of Vidoni's thesis on comment counts."""

from dataclasses import dataclass

from masthead.archive.executor import Work
from masthead.tasks.recipes.recipe import Examples, Fit, Recipe, setting
from masthead.tasks.recipes.thesis import Growth, ThesisSettings, prepare_trees

_GROVES = 4
"""The forest is grown in this many equal parts, whatever the number of threads."""


@dataclass(frozen=True)
class Settings(ThesisSettings):
    trees: int = setting(500, "How many trees.", within=(1, 100_000))
    depth: int = setting(25, "The most splits from a tree's root to a leaf.", within=(1, 30))
    split_share: float = setting(
        0.5, "The share of a tree's features tried at each split.", within=(0.001, 1)
    )
    row_share: float = setting(0.9, "The share of the stories that each tree learns from.", within=(0.05, 1))


def _prepare(examples: Examples, settings: Settings, work: Work) -> Fit:
    groves = max(count for count in range(1, _GROVES + 1) if settings.trees % count == 0)
    parameters = {
        "num_parallel_tree": settings.trees // groves,
        "max_depth": settings.depth,
        "colsample_bynode": settings.split_share,
        "subsample": settings.row_share,
        "eta": 1,
        "lambda": 0,
    }
    return prepare_trees(examples, settings, Growth([parameters] * groves, rounds=1, smallest_leaf=3), work)


RECIPE = Recipe(
    "forest",
    "A random forest on words, trigrams, bold text and facts (Vidoni 2016).",
    Settings,
    _prepare,
    search={"depth": (8, 15, 25), "split_share": (0.2, 0.5, 1.0), "word_share": (0.03, 0.1, 0.3)},
)
