"""The first steps of `train` and `compare`: from an archive and options to a problem."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from masthead import notes
from masthead.archive.executor import Work
from masthead.archive.formats.file import unpacked_size
from masthead.archive.memory import require_memory
from masthead.archive.parts import WHOLE_BYTES
from masthead.archive.reading import Source, files_of, reading
from masthead.archive.table import Archive
from masthead.errors import MastheadError
from masthead.evaluation.splits import HASHTAG
from masthead.features.stories import ALL_TEXT, StoryReader
from masthead.jobs.reading import story_reader
from masthead.tasks.detection import choose_task
from masthead.tasks.labelled import Labelled
from masthead.tasks.options import Options, listed, open_archive, working
from masthead.tasks.problem import Problem, holdout_for
from masthead.tasks.targets import target_column
from masthead.tasks.task import Choices

_HASHTAGS_A_LABEL = 2
_FEWEST_TERMS_KEPT = 100_000
"""However many labels there are, each of which has a weight for each term."""
_READING_MEMORY = 3
"""Bytes of memory for each byte of a file."""


class LearningOptions(Options, total=False):
    """What to learn, from what, and how to test it. None means the default."""

    task: str | None
    holdout: str | None
    split: str | None
    missing: str | Iterable[str] | None
    feature: str | Iterable[str] | None
    separator: str | None
    ratings: Source | None
    settle: float | None
    busy: float | None
    language: str | None
    dictionary: Source | None
    memory: str | int | None
    cluster: Any


@dataclass(frozen=True)
class Posed:
    problem: Problem
    target: str
    reader: StoryReader
    """Of the roles that the model will read."""


@contextmanager
def learning_from(source: Source, options: LearningOptions) -> Iterator[tuple[Archive, Work]]:
    """The whole archive, unless its size alone shows that it will not fit."""
    with working(options, LearningOptions) as work:
        name, files = files_of(source)
        with reading(name):
            size = sum(unpacked_size(path, label, WHOLE_BYTES) for path, label in files)
        require_memory(_READING_MEMORY * size, work.memory, f"Reading {name} to learn from it")
        yield open_archive(source, options), work


def pose(archive: Archive, targets: Sequence[str], options: LearningOptions, work: Work) -> Posed:
    holdout, split, features = options.get("holdout"), options.get("split"), listed(options.get("feature"))
    choices = _choices(options)
    column = target_column(archive, targets, options.get("ratings"), choices, options)
    kind = choose_task(column, options.get("task"))
    reserved = [archive.column(name) for name in [*targets, *listed(split)]]
    for name in set(map(archive.column, features)).intersection(reserved):
        raise MastheadError(f"Column {name!r} is the target or the split, so it cannot be a --feature.")

    # Whoever learns from time must know which targets were finished.
    kept = [*kind.feature_roles, *["collected"] * ("time" in kind.feature_roles)]
    needed = [*kept, kind.unseen, holdout or "time"]
    reader = story_reader(archive, options, needed, reserved, features)
    asked = holdout or options.get("time") or options.get("date_format")
    spare = "time" not in kept and kind.unseen in reader.roles and not asked
    reader, stories = _settled(reader, archive, options.get("date_format"), times_are_spare=spare)
    if split is not None:
        stories = stories.with_columns(split=_sides(archive.frame[archive.column(split)]))
    stories = stories.with_columns(*_hashtags(archive, column, reserved))
    _require_room(archive, stories, 1, work)
    everything = Labelled.of(stories, kind.read_target(column), work)

    task = kind.of(everything if split is None else _side(everything, "train", split), choices)
    _require_room(archive, everything.stories, task.width, work)
    rows, given_test = task.usable(everything), None
    if split is not None:
        if others := int((~rows.stories["split"].is_in(["train", "test"])).sum()):
            notes.warn(
                f"Left out {notes.counted(others, 'row')} that {split!r} marks neither train nor test."
            )
        rows, given_test = _side(rows, "train", split), _side(rows, "test", split)
    problem = Problem(task, choices, rows, holdout_for(task, rows, holdout, work), given_test)
    return Posed(problem, column.name, reader.only(kept))


def files_read(archive: Archive, options: LearningOptions, settings: Iterable[object]) -> list[object]:
    """Whatever may name an input, which no output may replace."""
    return [*archive.paths, options.get("ratings"), options.get("dictionary"), *settings]


def _settled(
    reader: StoryReader, archive: Archive, date_format: str | None, *, times_are_spare: bool
) -> tuple[StoryReader, pl.DataFrame]:
    """Dates that only a second-choice hold-out would use are no reason to stop."""
    try:
        return reader.settle(archive, date_format)
    except MastheadError as error:
        if not times_are_spare:
            raise
        settled = reader.only(reader.roles.keys() - {"time"}).settle(archive)
        notes.warn(f"Going on without times, which the model does not read. {error}")
        return settled


def _require_room(archive: Archive, stories: pl.DataFrame, width: int, work: Work) -> None:
    """The default recipes' peak, as measured. A text's opening costs most, since it gives pairs too."""
    sizes = stories[ALL_TEXT].str.len_bytes().cast(pl.Int64)
    needed = int((2 * sizes + 12 * sizes.clip(upper_bound=300)).sum()) + len(sizes) * (250 + 8 * width)
    needed += 10 * width * min(int(sizes.sum()), _FEWEST_TERMS_KEPT)
    require_memory(needed, work.memory, f"Learning from {len(sizes):,} rows of {archive.name}")


def _choices(options: LearningOptions) -> Choices:
    given: dict[str, Any] = {name: options.get(name) for name in ("settle", "busy", "separator")}
    given["missing"] = tuple(listed(options.get("missing")))
    if (language := options.get("language")) is not None:
        from masthead.text.language import read_language

        given["language"] = read_language(language)
    if (source := options.get("dictionary")) is not None:
        from masthead.text.dictionary import read_dictionary

        given["dictionary"] = read_dictionary(source)
    return Choices(**{name: value for name, value in given.items() if value is not None})


def _hashtags(archive: Archive, target: pl.Series, reserved: Sequence[str]) -> list[pl.Series]:
    """The column of hashtags that labelled the rows, if there is one and the test can keep them apart."""
    for column in archive.frame:
        if column.name.casefold() == HASHTAG and column.name not in reserved and not column.dtype.is_nested():
            if column.n_unique() >= _HASHTAGS_A_LABEL * target.n_unique():
                return [column.rename(HASHTAG)]
            notes.warn("Too few hashtags a label to hold any out, so the test says little of new hashtags.")
    return []


def _sides(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested():
        raise MastheadError(f"--split {column.name!r} must hold the words train and test.")
    return column.cast(pl.String).str.strip_chars().str.to_lowercase().str.strip_suffix("ing").fill_null("")


def _side(rows: Labelled, side: str, split: str) -> Labelled:
    sides = rows.stories["split"]
    if not (sides == side).any():
        found = ", ".join(map(repr, sides.unique(maintain_order=True).head(6)))
        raise MastheadError(
            f"--split {split!r} must mark some usable rows train and some test. It has: {found}."
        )
    return rows.take(np.flatnonzero(sides == side))
