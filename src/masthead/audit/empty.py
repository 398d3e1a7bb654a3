"""Rows with no text, and rows that lack a title or a body that most others have."""

from collections.abc import Iterator

from masthead.audit.finding import Finding, level_of, quoted, suspects
from masthead.audit.subject import Subject
from masthead.features.stories import NO_TEXT
from masthead.notes import counted


def find(subject: Subject) -> Iterator[Finding]:
    if not subject.text_roles:
        return
    blank = subject.texts.is_null()
    if blank.any():
        yield Finding(
            "empty",
            level_of(int(blank.sum()), len(blank)),
            f"Found {counted(int(blank.sum()), 'row')} with no text.",
            "Export or collect them again. As they are, train leaves them out and predict gives no answer.",
            subject.roles[subject.text_roles[-1]],
            suspects(blank.arg_true(), "no text"),
        )
    # Many stories have no lead by design.
    for role in [role for role in subject.text_roles if role != "lead"]:
        lacking = subject.stories[role].str.contains(NO_TEXT).fill_null(True) & ~blank
        if 0 < 2 * lacking.sum() < (~blank).sum():
            column = subject.roles[role]
            excuse = "they are galleries, videos or flashes" if role == "text" else "they never had one"
            yield Finding(
                "empty",
                "note",
                f"Found {counted(int(lacking.sum()), 'row')} with some text but nothing in {quoted(column)}.",
                f"If {excuse}, all is well. Otherwise export or collect them again.",
                column,
                suspects(lacking.arg_true(), f"nothing in {quoted(column)}"),
            )
