"""`recipes`: what can be trained, and what `--set` can change."""

from dataclasses import fields

import polars as pl

from masthead.tasks.recipes import all_recipes
from masthead.tasks.recipes.recipe import spelt


def recipes() -> pl.DataFrame:
    """A row for each setting of each recipe. A task's first recipe is its default."""
    rows = [
        (task, recipe.name, recipe.summary, each.name, spelt(each.default), each.metadata["meaning"])
        for task, recipe in all_recipes()
        for each in fields(recipe.settings)
    ]
    return pl.DataFrame(rows, ["task", "recipe", "summary", "setting", "default", "meaning"], orient="row")
