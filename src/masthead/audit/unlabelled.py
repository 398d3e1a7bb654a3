"""Rows whose target is missing, stands for a missing one, or is a count that is still growing."""

from collections.abc import Iterator

import numpy as np

from masthead.audit.finding import Finding, quoted, suspects
from masthead.audit.subject import Subject
from masthead.audit.target import Target, label_pairs
from masthead.notes import counted
from masthead.tasks.count_target import are_finished
from masthead.tasks.topic import placeholders


def find(subject: Subject, target: Target) -> Iterator[Finding]:
    rows = target.values.is_null().arg_true()
    # A finer level is often given for some sections only.
    if 0 < len(rows) < len(target.values) and not target.finer:
        yield Finding(
            "unlabelled",
            "note",
            f"Found {counted(len(rows), 'row')} with nothing in {quoted(target.name)}.",
            "Train leaves them out. Afterwards, masthead predict can fill them in.",
            target.name,
            suspects(rows, f"nothing in {quoted(target.name)}"),
        )
    if target.shape == "count":
        return
    pairs = label_pairs(target.values)
    labels = pairs["label"].unique().sort()
    for label in placeholders(labels):
        rows = pairs.filter(label=label)["row"]
        yield Finding(
            "unlabelled",
            "warning",
            f"The label {quoted(label)}, on {counted(len(rows), 'row')}, would be learnt like any other.",
            f"If it means that there is none, say so with --missing={quoted(label)}.",
            target.name,
            suspects(rows, f"{quoted(label)} may mean no label"),
        )


def find_unfinished(subject: Subject, target: Target, settle: float) -> Iterator[Finding]:
    """Without `collected`, the last days of every archive are unfinished: only many of them are news."""
    if target.shape != "count":
        return
    rows = np.flatnonzero(~are_finished(subject.stories, settle) & target.values.is_not_null().to_numpy())
    if 4 * len(rows) > target.values.count():
        yield Finding(
            "unfinished",
            "warning",
            f"{counted(len(rows), 'count')} of {target.values.count():,} may have been read less than "
            f"{settle:g} days after publication, so train leaves them out.",
            "Say when the counts were read with --collected, or lower --settle.",
            target.name,
            suspects(rows, "the count may still be growing"),
        )
