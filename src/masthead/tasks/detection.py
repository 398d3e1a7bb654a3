"""Which task a target column asks for."""

import polars as pl

from masthead.archive.cells import is_textual, spread_sample
from masthead.errors import MastheadError, unknown_name
from masthead.tasks.count import Count
from masthead.tasks.lean import Lean
from masthead.tasks.levels import Levels
from masthead.tasks.tags import Tags
from masthead.tasks.task import Task
from masthead.tasks.topic import Topic

_TASKS: dict[str, type[Task]] = {task.name: task for task in (Lean, Count, Topic)}
"""In the order in which they may claim a target."""
_SAMPLE = 2000
_SEPARATORS = "|;,，、；"


def choose_task(column: pl.Series, name: str | None) -> type[Task]:
    """The task called `name`, or else the one that the column's name and cells imply."""
    for shape in (Levels, Tags):
        if shape.claims(column):
            if name not in (None, shape.name):
                raise MastheadError(f"--task {name} takes one value a row, and one --target.")
            return shape
    if name is not None:
        if name not in _TASKS:
            raise unknown_name("--task", name, _TASKS)
        return _TASKS[name]
    task = next((task for task in _TASKS.values() if task.claims(column)), None)
    if task is None:
        raise MastheadError(
            f"Column {column.name!r} holds numbers. Say what they are: --task topic for names of classes, "
            "--task count for amounts, or --task lean for -1, 0 and 1."
        )
    if task is Topic and is_textual(column):
        _refuse_tag_lists(spread_sample(column, _SAMPLE).cast(pl.String))
    return task


def _refuse_tag_lists(cells: pl.Series) -> None:
    """`Arts, Culture` is one label. Cells are lists when their parts also come in other combinations."""
    distinct = cells.unique(maintain_order=True)
    for separator in _SEPARATORS:
        lists = distinct.filter(distinct.str.contains(separator, literal=True))
        if len(lists) < 2:
            continue
        parts = distinct.str.split(separator).list.eval(pl.element().str.strip_chars(" []'\"")).list.unique()
        tags = parts.explode()
        shared = tags.filter(tags.is_duplicated()).unique().implode()
        recombined = parts.list.eval(pl.element().is_in(shared)).list.sum() >= 2
        if recombined.sum() >= max(2, len(lists) / 4):
            example = distinct.filter(recombined)[0]
            raise MastheadError(
                f"Column {cells.name!r} seems to hold lists of tags, such as {example!r}. Split them with "
                f"--separator {separator!r}, or keep each cell as one label with --task topic."
            )
