"""Texts that went through the wrong encoding before they were saved."""

from collections.abc import Iterator

from masthead.audit.finding import Finding, level_of, quoted, suspects
from masthead.audit.subject import Subject
from masthead.notes import counted

# UTF-8 read as Windows-1252 (`Ã©`, `â€™`, `ä¸­`), and the mark of a byte that could not be read at all.
_GARBLED = r"[ÃÅÐ][\x80-\x9f\xa1-\xbf]|â€|[ä-é][\x80-\x9f\xa1-\xbf]{2}[ä-é]|\x{FFFD}"


def find(subject: Subject) -> Iterator[Finding]:
    rows = subject.texts.str.contains(_GARBLED).arg_true()
    if len(rows):
        texts = subject.texts.gather(rows)
        worst = (-texts.str.count_matches(_GARBLED).cast(int)).to_numpy().argsort(kind="stable")
        found = texts.str.extract(rf"(\w{{0,12}}(?:{_GARBLED})\S{{0,12}})")
        found = found.str.replace_all(r"\p{Cc}", "")
        example = quoted(found[int(worst[0])])
        yield Finding(
            "garbled",
            level_of(len(rows), len(subject.texts)),
            f"Found {counted(len(rows), 'text')} with garbled characters, such as {example}.",
            "They were once read in the wrong encoding. Export them again from the source, as UTF-8.",
            subject.roles[subject.text_roles[-1]],
            suspects(rows, "has '" + found + "'")[worst],
        )
