"""What a recipe is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.evaluation.splits import Rows
from masthead.settings import Setting, read_settings, setting, spelt
from masthead.tasks.task import Predictor, Task

__all__ = ["Examples", "Fit", "Recipe", "Setting", "setting", "spelt"]

Fit = Callable[[Rows], Predictor]
"""Fits on some rows of the examples. It may look at no other row's truth."""


@dataclass(frozen=True)
class Examples:
    stories: pl.DataFrame
    truth: NDArray[Any]
    task: Task
    language: str | None = None
    """As the user gave it."""
    dictionary: tuple[str, ...] = ()

    @property
    def width(self) -> int:
        """How many values a predictor must give for a story: for labels, the number of classes."""
        return self.task.width

    def take(self, rows: Rows) -> "Examples":
        return replace(self, stories=self.stories[rows], truth=self.truth[rows])


@dataclass(frozen=True)
class Recipe:
    name: str
    summary: str
    settings: type[Any]
    """A frozen dataclass whose fields are made by `setting`."""
    prepare: Callable[[Examples, Any, Work], Fit]
    """Does the work that every fit on these examples can share."""
    search: Mapping[str, Sequence[Setting]] = field(default_factory=dict)
    """The values that `--tune` tries for some of the settings."""
    several_labels: bool = False
    """Whether it takes the truth of `Tags`."""
    both_levels: bool = False
    """Whether it takes the truth of `Levels` whole. Other recipes are fitted once for each level."""
    splits_words: bool = True
    """Whether a user's dictionary can change it."""

    def read_settings(self, changes: Mapping[str, object]) -> Any:
        return read_settings(self.settings, changes, f"recipe {self.name}")
