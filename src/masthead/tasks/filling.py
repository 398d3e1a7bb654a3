"""`--only-missing`: answers for the untagged rows of a column, and nothing for the others."""

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from masthead import notes
from masthead.archive.table import Archive
from masthead.errors import MastheadError
from masthead.tasks.model import Model
from masthead.tasks.targets import without


def fill_missing(
    model: Model, archive: Archive, name: str, answer: Callable[[Archive], pl.DataFrame]
) -> tuple[pl.Series, pl.DataFrame]:
    """The column with its gaps filled, and the columns that `predict` adds."""
    column = archive.frame[archive.column(name)]
    gaps = _gaps(without(column, model.choices.missing))
    answers = answer(replace(archive, frame=archive.frame.filter(gaps)))
    if "predicted" not in answers:
        raise MastheadError(f"--only-missing fills in labels, and this is a {model.task.name} model.")
    places = pl.select(pl.when(gaps).then(gaps.cum_sum() - 1)).to_series()
    added = answers.select(pl.all().gather(places)).with_columns(
        note=pl.when(gaps).then("note").otherwise(pl.lit(f"{column.name} is already filled in"))
    )
    predicted = added["predicted"]
    if predicted.dtype == pl.List and column.dtype != pl.List:
        predicted = predicted.cast(pl.List(pl.String)).list.join(model.choices.separator or ", ")
    elif column.dtype == pl.List and predicted.dtype != pl.List:
        predicted = pl.select(pl.when(predicted.is_not_null()).then(pl.concat_list(predicted))).to_series()
    if isinstance(column.dtype, pl.Categorical | pl.Enum):
        column = column.cast(pl.String)
    notes.tally(
        "filled", predicted.count(), lambda rows: f"Filled in {name!r} in {notes.counted(rows, 'row')}."
    )
    if left := int(gaps.sum()) - predicted.count():
        notes.tally(
            "left", left, lambda rows: f"Left {notes.counted(rows, 'row')} empty: see the column note."
        )
    return pl.select(pl.coalesce(predicted, column).alias(column.name)).to_series(), added


def _gaps(column: pl.Series) -> pl.Series:
    if column.dtype == pl.List:
        return column.list.len().fill_null(0) == 0
    return column.cast(pl.String).str.strip_chars().fill_null("").is_in(["", "NaN"])
