"""The target as `train` would read it, and why `train` would refuse it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from masthead import notes
from masthead.archive.numbers import holds_numbers
from masthead.audit.finding import Finding
from masthead.audit.subject import Subject
from masthead.errors import MastheadError
from masthead.tasks.count import Count
from masthead.tasks.detection import choose_task
from masthead.tasks.labelled import Labelled
from masthead.tasks.task import Choices, Task
from masthead.tasks.topic import Topic

Shape = Literal["label", "tags", "count"]

_MOST_NUMBERED_CLASSES = 50
_OTHER_TARGET = "Choose another --target, or add rows."


@dataclass(frozen=True)
class Target:
    """One column to learn. A target on two levels is two of these."""

    task: str
    typed: pl.Series
    """The cells as the archive has them."""
    values: pl.Series
    """Numbers for a count, else texts or lists of texts. Null where a row has none."""
    learnable: bool
    finer: bool = False

    @property
    def name(self) -> str:
        return self.typed.name

    @property
    def shape(self) -> Shape:
        return "count" if self.task == Count.name else "tags" if self.values.dtype == pl.List else "label"


def label_pairs(cells: pl.Series) -> pl.DataFrame:
    """`row, label` for each label of each row, as text."""
    pairs = pl.DataFrame({"row": np.arange(len(cells)), "label": cells})
    if cells.dtype == pl.List:
        pairs = pairs.explode("label", empty_as_null=False, keep_nulls=False)
    return pairs.drop_nulls().cast({"label": pl.String})


def read_targets(
    subject: Subject, column: pl.Series, task: str | None, choices: Choices
) -> tuple[list[Target], list[Finding]]:
    findings: list[Finding] = []

    def stop(error: MastheadError, then: str = "") -> None:
        findings.append(Finding.of_message("target", "stop", f"{error}{then}", _OTHER_TARGET, column.name))

    try:
        kind = choose_task(column, task)
    except MastheadError as error:
        if task is not None:
            raise
        if not holds_numbers(column):
            stop(error)
            return [], findings
        kind = Topic if column.n_unique() <= min(_MOST_NUMBERED_CLASSES, len(column) / 5) else Count
        stop(error, f" The other checks assume --task {kind.name}.")
    try:
        values = kind.read_target(column)
    except MastheadError as error:
        stop(error)
        return [], findings
    refusal = _refusal(subject, kind, values, choices)
    if refusal is not None:
        stop(refusal)

    levels = column.dtype == pl.Struct
    typed, read = ((each.struct.unnest().get_columns() if levels else [each]) for each in (column, values))
    targets = [
        Target(kind.name, cells, own if kind is Count else _as_text(own), refusal is None, finer=level > 0)
        for level, (cells, own) in enumerate(zip(typed, read, strict=True))
    ]
    return targets, findings


def _as_text(labels: pl.Series) -> pl.Series:
    return labels.cast(pl.List(pl.String) if labels.dtype == pl.List else pl.String)


def labelled(subject: Subject, values: pl.Series) -> Labelled:
    """The rows with a text and a value, by the copies that the audit has already found."""
    everything = Labelled(subject.stories, values, subject.chains, subject.chains, np.arange(len(values)))
    return everything.take(np.flatnonzero(values.is_not_null() & subject.texts.is_not_null()))


def _refusal(subject: Subject, kind: type[Task], values: pl.Series, choices: Choices) -> MastheadError | None:
    if values.null_count() == len(values):
        return MastheadError(f"No row has a value in {values.name!r}.")
    if not len(rows := labelled(subject, values)):
        unusable = MastheadError(f"No row has both a text and a value in {values.name!r}.")
        return unusable if subject.text_roles else None
    try:
        # What it would warn of has checks of its own.
        with notes.held_warnings():
            kind.of(rows, choices)
    except MastheadError as error:
        return error
    if len(np.unique(rows.copies)) < 2:
        return MastheadError(f"All the texts with a value in {values.name!r} are copies of one.")
    return None
