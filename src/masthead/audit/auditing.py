"""Every check, in the order in which a user should attend to them."""

from collections.abc import Collection, Iterable, Iterator, Sequence

import polars as pl

from masthead.audit import (
    alike,
    copies,
    cut,
    drift,
    empty,
    garbled,
    ids,
    languages,
    leak_columns,
    leak_phrases,
    mislabelled,
    rare,
    times,
    unlabelled,
)
from masthead.audit.finding import LEVELS, Finding
from masthead.audit.result import Audit
from masthead.audit.subject import Subject
from masthead.audit.target import Target


def audit(
    subject: Subject,
    names: Sequence[str],
    targets: Sequence[Target],
    so_far: Iterable[Finding],
    *,
    ignored: Collection[str],
    settle: float,
) -> Audit:
    """`names` are the target's columns, and `targets` those of them that could be read."""
    spoken, days = languages.shares(subject), times.credible_days(subject).drop_nulls().sort()
    findings = [
        *so_far,
        *_of_targets(subject, targets, {*names, *ignored}, settle),
        *(each for check in (empty, cut, garbled, copies, ids, times) for each in check.find(subject)),
        *drift.find(subject, list(map(alike.merged, targets))),
        *languages.find(spoken),
    ]
    rows = len(subject.stories)
    return Audit(
        archive=subject.archive.name,
        rows=rows,
        roles=subject.roles,
        languages=spoken,
        span=(days[0], days[-1]) if len(days) else None,
        targets=tuple(names),
        task=targets[0].task if targets else None,
        findings=tuple(sorted(findings, key=lambda finding: LEVELS.index(finding.level))),
        ids=subject.stories.get_column("id", default=pl.int_range(1, rows + 1, eager=True)),
        texts=subject.texts,
        as_pandas=subject.archive.pandas_input is not None,
    )


def _of_targets(
    subject: Subject, targets: Sequence[Target], skipped: Collection[str], settle: float
) -> Iterator[Finding]:
    for typed in targets:
        target = alike.merged(typed)
        yield from leak_columns.find(subject, target, skipped)
        yield from leak_phrases.find(subject, target)
        yield from alike.find(typed)
        yield from mislabelled.find(subject, target)
        yield from copies.find_conflicts(subject, target)
        yield from rare.find(target)
        yield from unlabelled.find(subject, target)
        yield from unlabelled.find_unfinished(subject, target, settle)
