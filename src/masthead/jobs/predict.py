"""`predict`: a model's answers for every row of an archive."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from masthead.archive.executor import Work
from masthead.archive.reading import Source
from masthead.archive.table import Archive
from masthead.errors import MastheadError
from masthead.features.stories import StoryReader
from masthead.jobs.writing import FilePath, OnPart, TableOutput
from masthead.tasks.filling import fill_missing
from masthead.tasks.model import Model, ModelSource, named_apart, open_model
from masthead.tasks.options import StreamOptions, archive_or_texts, listed, open_parts, plain_options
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
    on_part: OnPart | None = None,
    **options: Unpack[StreamOptions],
) -> Any:
    """`Model.predict`, for a model or its file. With `output`, the table is also written there.

    `only_missing` names a column of labels: its gaps are filled in, and only those rows are answered.
    `by` sums the answers up instead, for each value of a column, or by `month`. `within` then compares
    those groups on the same values of another column, and `report` draws them as an HTML page.
    `on_part` is given the table a part at a time, and nothing is kept or returned.
    """
    if by is None and (within is not None or report is not None):
        raise MastheadError("--within and --report sum answers up, so they need --by COL.")
    opened, asking = open_model(model), Asking(explain, probabilities, min_confidence, busy)
    with open_parts(archive_or_texts(archive, say), options) as parts:
        destination = TableOutput(output, [*parts.paths, model], report, on_part)
        reader = opened.reader_for(parts.sample, options).for_parts(parts, options.get("date_format"))
        gaps = None if only_missing is None else parts.sample.column(only_missing)
        answering = _Answering(opened, reader, asking, gaps, prefix)
        if by is None:
            table = destination.write(parts.map(answering.table, "Predicting"))
            if table is None or parts.sample.pandas_input is None:
                return table
            return parts.sample.with_added(table.select(*table[:, parts.sample.frame.width :], *listed(gaps)))
        source = parts.joined("--by")
        added = pl.concat(each for each, _ in parts.map(answering.columns, "Predicting"))

    from masthead.tasks.summary import summarise

    summary = summarise(opened, source, added, by, within, plain_options(options))
    destination.write(summary.table)
    if report is not None:
        from masthead.reports.summary import write_summary_report

        write_summary_report(Path(report), summary)
    return source.like_input(summary.table)


@dataclass(frozen=True)
class _Answering:
    model: Model
    reader: StoryReader
    asking: Asking
    gaps: str | None
    """The column to fill in."""
    prefix: str

    def table(self, part: Archive, work: Work) -> pl.DataFrame:
        added, filled = self.columns(part, work)
        return part.frame.with_columns(*named_apart(added, part, self.prefix), *filled)

    def columns(self, part: Archive, work: Work) -> tuple[pl.DataFrame, list[pl.Series]]:
        """Those that are added, and the one that is filled in."""

        def answer(rows: Archive) -> pl.DataFrame:
            return self.model.answer_stories(self.reader.read(rows), self.asking, work)

        if self.gaps is None:
            return answer(part), []
        column, added = fill_missing(self.model, part, self.gaps, answer)
        return added, [column]
