"""Columns that give the target away."""

from collections.abc import Collection, Iterator

import numpy as np
import polars as pl

from masthead import notes
from masthead.archive.flat import flat_column
from masthead.archive.numbers import holds_numbers, parse_numbers
from masthead.archive.roles import TEXT_ROLES
from masthead.audit.finding import Finding, quoted
from masthead.audit.subject import Subject
from masthead.audit.target import Target
from masthead.errors import MastheadError
from masthead.tasks.count import Count

_SAMPLE = 10_000
_FEWEST = 20
_CORRELATION = 0.6
_NEARLY_ALL = 0.9
_STANDARD_ERRORS = 3.5
_BINS = 64
_NO_LEAKS = (*TEXT_ROLES, "bold", "time", "collected", "id", "outlet", "authors", "user")
"""Read by other checks, or known before any story is."""


def find(subject: Subject, target: Target, skipped: Collection[str]) -> Iterator[Finding]:
    eligible = target.values.is_not_null()
    if "user" in subject.stories and target.shape != "count":
        # Where labels belong to users, any column that tells users apart would seem to tell the label.
        users = pl.DataFrame({"user": _texts(subject.stories["user"]), "label": _texts(target.values)})
        firsts = eligible & pl.Series(subject.copies.kept)
        firsts &= users.with_columns(first=firsts).to_struct().is_first_distinct()
        eligible = firsts if firsts.sum() >= _FEWEST else eligible
    rows = subject.sample(eligible, _SAMPLE)
    if len(rows) < _FEWEST or not target.learnable:
        return
    values, roles = target.values.gather(rows), {column: role for role, column in subject.roles.items()}
    leaks = []
    for column in subject.archive.frame:
        if column.name not in skipped and roles.get(column.name) not in _NO_LEAKS:
            cells, learnt = column.gather(rows), target.shape == "count" and column.name in roles
            learnt &= roles.get(column.name) in Count.feature_roles
            strength, evidence = (_of_count if target.shape == "count" else _of_labels)(cells, values)
            # What the model reads by default is meant to tell, so it has to be all but the target itself.
            if strength >= (_NEARLY_ALL if target.shape != "count" or learnt else _CORRELATION):
                leaks.append((-strength, column.name, evidence, learnt))
    for _, name, evidence, learnt in sorted(leaks):
        advice = "leave it out with --ignore" if learnt else "never give it as a --feature"
        yield Finding(
            "leak",
            "warning",
            f"Column {quoted(name)} gives {quoted(target.name)} away: {evidence}.",
            f"Unless you will know it before you know {quoted(target.name)}, {advice}.",
            name,
        )


def _of_count(cells: pl.Series, counts: pl.Series) -> tuple[float, str]:
    if (numbers := _numbers(cells)) is not None:
        pairs = pl.DataFrame({"cell": numbers, "count": counts}).cast(pl.Float64)
        pairs = pairs.filter(pl.all_horizontal(pl.all().is_finite()))
        correlation = _correlation(pairs["cell"].rank(), pairs["count"].rank())
        # Where most counts are 0, ties weaken the ranks, and the sizes say more.
        by_size = _correlation(pairs["cell"].arcsinh(), pairs["count"].arcsinh())
        return max(
            (abs(correlation), f"their rank correlation is {correlation:.2f}"),
            (abs(by_size), f"their correlation on a log scale is {by_size:.2f}"),
        )
    pairs = pl.DataFrame({"cell": _texts(cells), "rank": counts.rank()})
    rank = pl.col("rank")
    others = ((rank.sum() - rank) / (pl.len() - 1)).over("cell").fill_nan(rank.mean())
    correlation = _correlation(pairs.select(others).to_series(), pairs["rank"])
    # Sections and sites differ in their comments without being leaks, so a category needs more.
    strength = correlation**2 if correlation > 0 else 0
    return strength, f"rows with the same value foretell its rank, with a correlation of {correlation:.2f}"


def _correlation(first: pl.Series, second: pl.Series) -> float:
    """0 where chance could explain it."""
    if len(first) < _FEWEST or first.n_unique() < 2 or second.n_unique() < 2:
        return 0
    correlation = float(np.corrcoef(first.to_numpy(), second.to_numpy())[0, 1])
    return correlation if abs(correlation) * np.sqrt(len(first)) >= _STANDARD_ERRORS else 0


def _of_labels(cells: pl.Series, labels: pl.Series) -> tuple[float, str]:
    texts = _texts(cells)
    whole = labels.list.sort().list.join("\n") if labels.dtype == pl.List else labels
    found = [_by_lookup(texts, whole)]
    if (numbers := _numbers(cells)) is None:
        found.append(_by_spelling(texts, labels.list.first() if labels.dtype == pl.List else labels))
    else:
        bins = min(_BINS, len(numbers) // 5)
        found.append(_by_lookup((numbers.rank() * bins // len(numbers)).cast(pl.String), whole))
    return max(found)


def _by_lookup(cells: pl.Series, labels: pl.Series) -> tuple[float, str]:
    """How much of the way from guessing to always right one gets by asking other rows with the same cell."""
    pairs = pl.DataFrame({"cell": cells, "label": labels}).filter(pl.col("cell").is_duplicated()).drop_nulls()
    if len(pairs) < max(_FEWEST, cells.count() / 2):
        return 0, ""
    agreeing = pl.len().over("cell", "label")
    right = float(pairs.select((2 * (agreeing - 1) > pl.len().over("cell") - 1).mean()).item())
    misses = len(pairs) - pairs["label"].unique_counts().to_numpy().max()
    strength = 1 - (1 - right) * len(pairs) / misses if misses >= _FEWEST / 2 else 0
    return strength, f"it alone tells the label in {right:.0%} of the rows that have it"


def _by_spelling(cells: pl.Series, labels: pl.Series) -> tuple[float, str]:
    """Whether a cell spells its own row's label, as an address does, more often than another row's."""
    cell, label = (each.str.to_lowercase().str.replace_all(r"[\W_]+", "") for each in (cells, labels))
    pairs = pl.DataFrame({"cell": cell, "label": label}).drop_nulls()
    if len(pairs) < _FEWEST:
        return 0, ""
    own, other = pairs.select(
        own=pl.col("cell").str.contains(pl.col("label"), literal=True).mean(),
        other=pl.col("cell").str.contains(pl.col("label").shuffle(0), literal=True).mean(),
    ).row(0)
    differing = 1 - float(((pairs["label"].unique_counts() / len(pairs)) ** 2).sum())
    strength = own if own - other >= differing / 2 > 0 else 0
    return strength, f"it spells the label in {own:.0%} of the rows that have it"


def _texts(cells: pl.Series) -> pl.Series:
    return flat_column(cells).cast(pl.String).str.head(500).replace("", None)


def _numbers(cells: pl.Series) -> pl.Series | None:
    try:
        with notes.held_warnings():
            return parse_numbers(cells) if holds_numbers(cells) or cells.dtype == pl.Boolean else None
    except MastheadError:  # A column that nobody asked for is no reason to stop.
        return None
