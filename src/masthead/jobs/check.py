"""`check`: what is wrong with an archive, before anything is trained on it."""

from collections.abc import Iterable
from typing import Unpack

from masthead.archive.reading import Source
from masthead.audit.auditing import audit
from masthead.audit.result import Audit
from masthead.audit.subject import read_subject
from masthead.audit.target import Target, read_targets
from masthead.jobs.writing import FilePath, TableOutput
from masthead.tasks.options import Options, listed, open_archive, work_of
from masthead.tasks.targets import target_column
from masthead.tasks.task import Choices


def check(
    archive: Source,
    target: str | Iterable[str] | None = None,
    *,
    task: str | None = None,
    missing: str | Iterable[str] | None = None,
    separator: str | None = None,
    ratings: Source | None = None,
    settle: float | None = None,
    output: FilePath | None = None,
    report: FilePath | None = None,
    **options: Unpack[Options],
) -> Audit:
    """Audit the archive, and with a `target` its labels or counts too. Roles are given as to `train`.

    What would stop `train` is a finding here, not an error. The result has the `findings`, each with its
    remedy, and a `table` with a line for each suspect row or column, which `output` gets too.
    """
    work, source = work_of(options), open_archive(archive, options)
    destination = TableOutput(output, [*source.paths, ratings], report)
    choices = Choices(
        settle=Choices.settle if settle is None else settle,
        missing=tuple(listed(missing)),
        separator=separator,
    )
    names = list(map(source.column, listed(target)))
    subject, findings = read_subject(source, names, options, work)
    targets: list[Target] = []
    if names or ratings is not None:
        column = target_column(source, names, ratings, choices, options)
        targets, refusals = read_targets(subject, column, task, choices)
        names, findings = names or [column.name], findings + refusals

    ignored = list(map(source.column, listed(options.get("ignore"))))
    result = audit(subject, names, targets, findings, ignored=ignored, settle=choices.settle)
    if output is not None:
        destination.write(result.lines())
    if report is not None:
        from masthead.reports.audit import write_report

        write_report(report, result, subject, targets)
    return result
