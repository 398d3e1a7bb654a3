"""Recipes: small compositions of features and learners. Each is one module, imported when it is used."""

from importlib import import_module

from masthead.errors import MastheadError, unknown_name
from masthead.tasks.recipes.recipe import Recipe

_MODULES = {
    "topic": {
        "fast": "fast",
        "best": "best",
        "committee": "committee",
        "cnn-lstm": "cnn_lstm",
        "hybrid": "hybrid",
        "bilstm-xgboost": "bilstm_xgboost",
    },
    "count": {"fast": "count_fast", "best": "best", "forest": "forest", "boosted": "boosted"},
    "lean": {"fast": "lean_fast", "best": "best", "soft-vote": "soft_vote"},
}
"""For each task, its recipes' modules by name. The first is the default."""


def find_recipe(task: str, name: str | None) -> Recipe:
    modules = _MODULES[task]
    if name is None:
        name = next(iter(modules))
    if name not in modules:
        if others := [other for other, theirs in _MODULES.items() if name in theirs]:
            raise MastheadError(
                f"Recipe {name!r} is for --task {' or '.join(others)}, and this task is {task}."
            )
        raise unknown_name("recipe", name, modules)
    recipe: Recipe = import_module(f"{__name__}.{modules[name]}").RECIPE
    return recipe


def all_recipes() -> list[tuple[str, Recipe]]:
    """Each task with each of its recipes."""
    return [(task, find_recipe(task, name)) for task, modules in _MODULES.items() for name in modules]
