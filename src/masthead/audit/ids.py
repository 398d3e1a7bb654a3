"""Ids that more than one row has."""

from collections.abc import Iterator

from masthead.archive.cells import is_missing
from masthead.archive.flat import flat_column
from masthead.audit.finding import Finding, quoted, suspects
from masthead.audit.subject import Subject
from masthead.notes import counted


def find(subject: Subject) -> Iterator[Finding]:
    if "id" not in subject.stories:
        return
    ids = flat_column(subject.stories["id"]).cast(str)
    rows = (~ids.is_first_distinct() & ~is_missing(ids)).arg_true()
    if len(rows):
        column = subject.roles["id"]
        yield Finding(
            "id",
            "warning",
            f"Found {counted(len(rows), 'row')} with the {quoted(column)} of an earlier row, "
            f"such as {quoted(ids[rows[0]])}.",
            "Keep one row for each id, or name a column that tells rows apart with --id.",
            column,
            suspects(rows, "an earlier row has this id"),
        )
