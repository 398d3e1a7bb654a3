"""`predict --by`: any model's answers summed up by outlet, author, month or column, with 95% intervals."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from masthead import notes
from masthead.archive.table import Archive
from masthead.errors import MastheadError
from masthead.evaluation.intervals import wilson
from masthead.tasks.applying import answers_of
from masthead.tasks.lean import Lean
from masthead.tasks.lean_outlets import outlet_keys
from masthead.tasks.model import Model
from masthead.tasks.options import Options, work_of
from masthead.tasks.summary_groups import Grouper
from masthead.tasks.summary_means import group_means, mean_reach
from masthead.tasks.task import Asking

LEAN_SCORE, EXPECTED, SHARE = "lean_score", "expected", "share"

_MOST_CELLS = 20_000_000
"""Groups, or values of `--within`, times labels."""


@dataclass(frozen=True)
class Summary:
    table: pl.DataFrame
    """The group, `stories`, for topics `predicted`, the measure, `low`, `high`, and for lean `held_out`."""
    measure: str
    """`lean_score`, `expected` or `share`."""
    within: str | None
    stories: int
    """How many were counted."""

    @property
    def by(self) -> str:
        return self.table.columns[0]


def summarise(
    model: Model, archive: Archive, added: pl.DataFrame, by: str, within: str | None, options: Options
) -> Summary:
    """`added` are the model's answers for the archive. With `within`, groups are compared on equal terms."""
    grouper = Grouper(model, archive, options)
    lines = grouper.groups(by, "--by")
    measure = next((name for name in (LEAN_SCORE, EXPECTED) if name in added), SHARE)
    answers = added.select(value="predicted" if measure == SHARE else measure)
    if isinstance(model.task, Lean):
        answers = _without_echoes(model.task, answers["value"], _outlets(grouper, lines), grouper)
    every_group = lines.select(pl.col("group").unique())

    lines = lines.hstack(answers[lines["row"]]).filter(pl.col("value").is_not_null())
    _say_left_out(len(added) - lines["row"].n_unique(), "with no answer")
    lines = lines.with_columns(stratum=0) if within is None else _comparable(lines, grouper, within)
    if lines.is_empty():
        raise MastheadError(f"No story of {archive.name} has an answer to sum up.")
    lines = lines.with_columns(number=_numbered("group"), stratum=_numbered("stratum"))
    groups = lines.group_by("number").agg(
        pl.col("group").first(),
        pl.len().alias("stories"),
        *[pl.col("held_out").sum()] * ("held_out" in lines),
    )
    figures = _shares(lines) if measure == SHARE else _means(lines, measure)
    table = (
        every_group.join(groups.join(figures, on="number"), on="group", how="left", nulls_equal=True)
        .select("group", pl.col("stories").fill_null(0), *figures.columns[1:], "^held_out$")
        .with_columns(pl.col(measure, "low", "high").fill_nan(None).round(6))
    )
    order = ["group", SHARE, "predicted"] if measure == SHARE else ["group"]
    table = table.sort(order, descending=[name == SHARE for name in order], nulls_last=True)
    name = f"by_{by}" if by in table.columns[1:] else by
    return Summary(table.rename({"group": name}), measure, within, lines["row"].n_unique())


def _outlets(grouper: Grouper, lines: pl.DataFrame) -> pl.Series:
    """Each story's outlet's key. With no column named like an outlet, the groups may be the outlets."""
    if "outlet" in grouper.roles:
        return outlet_keys(grouper.archive.frame[grouper.roles["outlet"]])
    return outlet_keys(lines.unique("row", keep="first", maintain_order=True)["group"])


def _without_echoes(task: Lean, scores: pl.Series, outlets: pl.Series, grouper: Grouper) -> pl.DataFrame:
    """The scores, with those of training outlets given anew by a model that never saw the outlet."""
    trained_on = outlets.is_in(task.outlets).fill_null(False).to_numpy()
    values, held_out = scores.to_numpy().copy(), np.zeros(len(scores), np.bool_)
    if trained_on.any() and task.stand_ins:
        stories, work = grouper.model.stories(grouper.archive, grouper.options), work_of(grouper.options)
        for stand_in in task.stand_ins:
            if (theirs := outlets.is_in(stand_in.outlets).fill_null(False).to_numpy()).any():
                answers = answers_of(stand_in.predictor, task, stories.filter(theirs), Asking(), work)
                values[theirs], held_out[theirs] = answers[LEAN_SCORE].to_numpy(), True
        notes.tell(
            f"The model trained on {notes.counted(outlets.filter(held_out).n_unique(), 'outlet')} of these, "
            "so their stories are scored by the models of its test that never saw them."
        )
    if echoing := outlets.filter(trained_on & ~held_out).n_unique():
        notes.warn(
            f"The model trained on {notes.counted(echoing, 'outlet')} that its test never held out, so their "
            "scores echo the ratings that it was given. Train with --holdout outlet."
        )
    return pl.DataFrame({"value": pl.Series(values, nan_to_null=True), "held_out": held_out})


def _comparable(lines: pl.DataFrame, grouper: Grouper, within: str) -> pl.DataFrame:
    """The lines with their `stratum`, without those whose stratum no other group has."""
    strata = grouper.groups(within, "--within").unique("row", keep="first").rename({"group": "stratum"})
    shared = lines.join(strata, on="row", maintain_order="left").filter(
        pl.col("stratum").is_not_null(), pl.col("group").n_unique().over("stratum") > 1
    )
    if shared.is_empty() and len(lines):
        raise MastheadError(
            f"No two groups share a value of --within {within!r}, so none can be compared on it."
        )
    _say_left_out(lines["row"].n_unique() - shared["row"].n_unique(), f"whose {within} no other group has")
    return shared


def _means(lines: pl.DataFrame, measure: str) -> pl.DataFrame:
    groups, strata, values = (lines[name].to_numpy() for name in ("number", "stratum", "value"))
    means, effects = (each[:, 0] for each in group_means(csr_array(values[:, np.newaxis]), groups, strata))
    reach = mean_reach(values - means[groups] - effects[strata], groups)
    bounds = (-1, 1) if measure == LEAN_SCORE else (0, None)
    figures = {measure: means, "low": means - reach, "high": means + reach}
    return pl.DataFrame(
        {"number": np.arange(len(means))} | {name: each.clip(*bounds) for name, each in figures.items()}
    )


def _shares(lines: pl.DataFrame) -> pl.DataFrame:
    """For each group, the labels that it was given."""
    given = lines.select("value").with_row_index("line")
    if given["value"].dtype == pl.List:
        given = given.explode("value").drop_nulls()
    labels = given["value"].unique().sort()
    groups, strata = lines["number"].to_numpy(), lines["stratum"].to_numpy()
    if (max(groups.max(), strata.max()) + 1) * len(labels) > _MOST_CELLS:
        raise MastheadError(
            f"There are too many groups for {len(labels):,} labels: the limit is "
            f"{_MOST_CELLS // len(labels):,}. Choose a coarser --by or --within."
        )
    places: NDArray[np.int64] = given["line"].to_numpy().astype(np.int64)
    columns = labels.search_sorted(given["value"]).to_numpy()
    hits = csr_array((np.ones(len(given)), (places, columns)), shape=(len(lines), len(labels)))
    group, label = np.divmod(np.unique(groups[places] * len(labels) + columns), max(len(labels), 1))
    shares = group_means(hits, groups, strata)[0][group, label].clip(0, 1)
    low, high = wilson(shares, np.bincount(groups)[group])
    return pl.DataFrame(
        {"number": group, "predicted": labels.gather(label), SHARE: shares, "low": low, "high": high}
    )


def _numbered(column: str) -> pl.Expr:
    """From 0, densely. Null is a value like any other."""
    rank = pl.col(column).rank("dense").fill_null(0).cast(pl.Int64)
    return rank - rank.min()


def _say_left_out(stories: int, why: str) -> None:
    if stories:
        notes.warn(f"Not counted: {notes.counted(stories, 'story', 'stories')} {why}.")
