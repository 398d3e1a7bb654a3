"""`predict`: a model's answers for every row of an archive."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Unpack

from masthead.archive.reading import Source
from masthead.errors import MastheadError
from masthead.jobs.writing import FilePath, TableOutput
from masthead.tasks.filling import fill_missing
from masthead.tasks.model import ModelSource, named_apart, open_model
from masthead.tasks.options import Options, archive_or_texts
from masthead.tasks.task import Asking


def predict(
    model: ModelSource,
    archive: Source | None = None,
    *,
    say: str | Iterable[str] | None = None,
    explain: bool = False,
    probabilities: bool = False,
    min_confidence: float | None = None,
    busy: float | None = None,
    prefix: str = "",
    only_missing: str | None = None,
    by: str | None = None,
    within: str | None = None,
    output: FilePath | None = None,
    report: FilePath | None = None,
    **options: Unpack[Options],
) -> Any:
    """`Model.predict`, for a model or its file. With `output`, the table is also written there.

    `only_missing` names a column of labels: its gaps are filled in, and only those rows are answered.
    `by` sums the answers up instead, for each value of a column, or by `month`. `within` then compares
    those groups on the same values of another column, and `report` draws them as an HTML page.
    """
    if by is None and (within is not None or report is not None):
        raise MastheadError("--within and --report sum answers up, so they need --by COL.")
    asking = Asking(explain, probabilities, min_confidence, busy)
    opened, source = open_model(model), archive_or_texts(archive, say, options)
    destination = TableOutput(output, [*source.paths, model], report)
    filled = []
    if only_missing is None:
        added = opened.answer(source, asking, options)
    else:
        column, added = fill_missing(opened, source, only_missing, asking, options)
        filled.append(column)
    if by is None:
        changed = named_apart(added, source, prefix).hstack(filled)
        table = source.frame.with_columns(*changed)
        destination.write(table)
        return table if source.pandas_input is None else source.with_added(changed)

    from masthead.tasks.summary import summarise

    summary = summarise(opened, source, added, by, within, options)
    destination.write(summary.table)
    if report is not None:
        from masthead.reports.summary import write_summary_report

        write_summary_report(Path(report), summary)
    return source.like_input(summary.table)
