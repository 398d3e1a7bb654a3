"""Recipe `boosted`: the gradient-boosted trees of Vidoni's thesis on comment counts."""

from dataclasses import dataclass

from masthead.archive.executor import Work
from masthead.tasks.recipes.recipe import Examples, Fit, Recipe, setting
from masthead.tasks.recipes.thesis import Growth, ThesisSettings, prepare_trees

_OBJECTIVES = {"squared": "reg:squarederror", "absolute": "reg:absoluteerror"}


@dataclass(frozen=True)
class Settings(ThesisSettings):
    trees: int = setting(1200, "How many trees.", within=(1, 100_000))
    depth: int = setting(18, "The most splits from a tree's root to a leaf.", within=(1, 30))
    rate: float = setting(0.006, "How much of each tree's answer is added.", within=(1e-5, 1))
    loss: str = setting(
        "squared", "Squared aims at the mean, absolute at the median.", choices=(*_OBJECTIVES,)
    )
    row_share: float = setting(0.8, "The share of the stories that each tree learns from.", within=(0.05, 1))


def _prepare(examples: Examples, settings: Settings, work: Work) -> Fit:
    parameters = {
        "objective": _OBJECTIVES[settings.loss],
        "max_depth": settings.depth,
        "eta": settings.rate,
        "subsample": settings.row_share,
    }
    growth = Growth([parameters], settings.trees, smallest_leaf=4, median=settings.loss == "absolute")
    return prepare_trees(examples, settings, growth, work)


RECIPE = Recipe(
    "boosted",
    "Gradient-boosted trees on words, trigrams, bold text and facts (Vidoni 2016).",
    Settings,
    _prepare,
    search={
        "trees": (400, 1200),
        "depth": (4, 8, 18),
        "rate": (0.003, 0.006, 0.02),
        "word_share": (0.03, 0.1, 0.3),
    },
)
