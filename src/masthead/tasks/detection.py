"""Which task a target column asks for."""

import polars as pl

from masthead.archive.cells import is_textual, spread_sample
from masthead.archive.numbers import holds_numbers
from masthead.errors import MastheadError, unknown_name
from masthead.tasks.task import Task
from masthead.tasks.topic import Topic

TASKS: dict[str, type[Task]] = {task.name: task for task in (Topic,)}

_SAMPLE = 2000
_SEPARATORS = "|;,，、；"


def choose_task(column: pl.Series, name: str | None) -> type[Task]:
    """The task called `name`, or else the one that the column's cells imply."""
    if name is not None:
        if name not in TASKS:
            raise unknown_name("--task", name, TASKS)
        return TASKS[name]
    sample = spread_sample(column, _SAMPLE)
    # A number with a leading zero is a code.
    if holds_numbers(sample) and not sample.cast(pl.String).str.contains(r"^\s*0\d").any():
        raise MastheadError(
            f"Column {column.name!r} holds numbers. If they name classes, say so with --task topic."
        )
    if is_textual(column):
        _refuse_tag_lists(sample.cast(pl.String))
    return Topic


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
