"""What a recipe is, and how its settings are read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.errors import MastheadError, unknown_name
from masthead.evaluation.splits import Rows
from masthead.tasks.task import Predictor, Task

Value = TypeVar("Value")
Setting = str | int | float | bool | None
Fit = Callable[[Rows], Predictor]
"""Fits on some rows of the examples. It may look at no other row's truth."""

_TRUTH_VALUES = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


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

    def read_settings(self, changes: Mapping[str, object]) -> Any:
        """The settings with the user's changes, which may be typed values or text from the command line."""
        known = {each.name: each for each in fields(self.settings)}
        values = {}
        for name, value in changes.items():
            if name not in known:
                raise unknown_name("setting", name, known, where=f"recipe {self.name}")
            values[name] = _read(name, value, known[name].default, known[name].metadata)
        return self.settings(**values)


def setting(
    default: Value,
    meaning: str,
    *,
    kind: type | None = None,
    within: tuple[float, float] | None = None,
    choices: tuple[str, ...] = (),
) -> Value:
    """A field of a recipe's settings. A default of None is shown and typed as `auto`, and needs a `kind`."""
    facts = {"meaning": meaning, "kind": kind or type(default), "within": within, "choices": choices}
    return field(default=default, metadata=facts)


def spelt(value: object) -> str:
    """A setting as it is typed after `--set`."""
    return "auto" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _read(name: str, value: Any, default: object, facts: Mapping[str, Any]) -> Setting:
    text, kind = spelt(value).strip(), facts["kind"]
    if default is None and text.lower() == "auto":
        return None
    try:
        read: Setting = _TRUTH_VALUES[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
        raise MastheadError(f"--set {name} takes {wanted}, not {text!r}.") from None
    if facts["within"]:
        least, most = facts["within"]
        if not least <= read <= most:
            raise MastheadError(f"--set {name} must lie between {least:g} and {most:g}, not {text}.")
    if facts["choices"] and read not in facts["choices"]:
        raise unknown_name("value", text, facts["choices"], where=f"--set {name}")
    return read
