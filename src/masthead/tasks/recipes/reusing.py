"""Costly parts of a fit, kept for the next settings that `--tune` or `--sweep` tries on the same stories."""

import weakref
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import polars as pl

Part = TypeVar("Part")


class Shelf:
    """Each place holds only its latest part, so memory does not grow with the settings tried."""

    def __init__(self) -> None:
        self._places: dict[Hashable, tuple[object, Any]] = {}

    def get(self, place: Hashable, settings: object, make: Callable[[], Part]) -> Part:
        """`place` and `settings` together must settle what `make` returns."""
        if place not in self._places or self._places[place][0] != settings:
            self._places[place] = settings, make()
        part: Part = self._places[place][1]
        return part


_shelves: dict[int, dict[str, Shelf]] = {}


def shelf_of(stories: pl.DataFrame, recipe: str) -> Shelf:
    """It lasts as long as this very table. Recipes share none, so that `compare` times each in full."""
    if id(stories) not in _shelves:
        _shelves[id(stories)] = {}
        weakref.finalize(stories, _shelves.pop, id(stories))
    return _shelves[id(stories)].setdefault(recipe, Shelf())
