"""`--ratings`: every story takes the lean of its outlet, from a table of outlets."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from masthead import notes
from masthead.archive.reading import Source
from masthead.archive.role_names import name_rank
from masthead.archive.table import Archive
from masthead.errors import MastheadError
from masthead.tasks.lean_labels import LEAN_NAME, holds_lean, read_sides
from masthead.tasks.lean_outlets import outlet_key, outlet_names
from masthead.tasks.options import open_pairs

_NELA_RATERS = ("allsides, bias_rating", "media bias / fact check, label")
"""The columns of NELA-GT-2018's labels that are about lean, the more trusted first."""
_MOST_LISTED = 100


class Listing(NamedTuple):
    """A line of the ratings."""

    name: str
    sides: tuple[str, ...]
    """Those that its raters give, the most trusted first."""


def rate_outlets(outlets: pl.Series, ratings: Source) -> pl.Series:
    """Each row's side, or null. Says which outlets are rated in two ways, unrated, or not found."""
    table = open_pairs(ratings, "outlet", "lean")
    raters = _lean_columns(table)
    rated = _ratings(table, raters)
    shortened = _by_initials(rated)
    names = outlet_names(outlets)
    sizes = names.drop_nulls().rename("name").value_counts().sort("count", "name", descending=[True, False])
    found = {name: _listings(name, rated, shortened) for name in sizes["name"]}
    sides = {name: {each.sides[0] for each in listings if each.sides} for name, listings in found.items()}
    settled = {name: min(theirs) for name, theirs in sides.items() if len(theirs) == 1}

    used = [(name, each) for name in settled for each in found[name] if each.sides]
    _list(
        "Matched by a similar name",
        (f"{name} as {each.name}" for name, each in used if outlet_key(name) != outlet_key(each.name)),
    )
    _list(
        f"Where ratings conflict, following {raters[0]!r}",
        (f"{name} ({', not '.join(each.sides)})" for name, each in used if len(each.sides) > 1),
    )
    _list(f"Not found in {table.name}, so left out", (name for name in found if not found[name]))
    _list("Listed with no lean, so left out", (name for name in found if found[name] and not sides[name]))
    _list(
        "Listed with conflicting leans, so left out",
        (f"{name} ({' and '.join(sorted(sides[name]))})" for name in found if len(sides[name]) > 1),
    )
    if not settled:
        raise MastheadError(
            f"None of the {notes.counted(len(found), 'outlet')} in {outlets.name!r} has a lean in "
            f"{table.name}. If another column names the outlets, give it with --outlet."
        )
    result = names.replace_strict(settled, default=None, return_dtype=pl.String)
    notes.tell(
        f"Rated {len(settled):,} of {notes.counted(len(found), 'outlet')}, "
        f"with {result.count():,} of {notes.counted(len(result), 'row')}."
    )
    return result


def _listings(name: str, rated: dict[str, list[Listing]], shortened: dict[str, set[str]]) -> list[Listing]:
    """The same name is preferred to the same key, so that `abc.es` and `abc.net.au` can both be rated."""
    key = outlet_key(name)
    in_full = shortened.get(key, set())
    # `yahoo.com` is `Yahoo News`, and `buzzfeednews.com` is `Buzzfeed`.
    keys = [key, f"{key}news", key.removesuffix("news"), *(in_full if len(in_full) == 1 else ())]
    alike = next((rated[each] for each in keys if each in rated), [])
    return [each for each in alike if each.name.strip().casefold() == name.strip().casefold()] or alike


def _by_initials(rated: dict[str, list[Listing]]) -> dict[str, set[str]]:
    """`nydailynews` leads to the key of `New York Daily News`."""
    shortened = defaultdict(set)
    for key, listings in rated.items():
        words = listings[0].name.casefold().removeprefix("the ").split()
        if len(words) > 2:
            shortened[outlet_key(" ".join([words[0][0], words[1][0], *words[2:]]))].add(key)
    return dict(shortened)


def _ratings(table: Archive, raters: list[str]) -> dict[str, list[Listing]]:
    names = outlet_names(_outlet_column(table, raters))
    verdicts = [read_sides(table.frame[rater]) for rater in raters]
    rated = defaultdict(list)
    for name, *given in zip(names, *verdicts, strict=True):
        if name is not None:
            rated[outlet_key(name)].append(Listing(name, tuple(dict.fromkeys(filter(None, given)))))
    return dict(rated)


def _lean_columns(table: Archive) -> list[str]:
    by_name = {name.strip().casefold(): name for name in table.frame.columns}
    if published := [by_name[rater] for rater in _NELA_RATERS if rater in by_name]:
        return published
    fitting = [column.name for column in table.frame if holds_lean(column)]
    named = [name for name in table.frame.columns if LEAN_NAME.search(name)]
    # A column that is only named like a lean is still read, for the error to name the cell at fault.
    if chosen := [name for name in fitting if name in named] or fitting or named[:1]:
        return chosen
    raise MastheadError(
        f"No column of {table.name} holds a lean. --ratings takes a table with the columns outlet and lean: "
        f"left, center or right. The columns are: {', '.join(map(repr, table.frame.columns[:_MOST_LISTED]))}."
    )


def _outlet_column(table: Archive, raters: list[str]) -> pl.Series:
    """The one named like an outlet, or else the first."""
    others = [name for name in table.frame.columns if name not in raters]
    if not others:
        raise MastheadError(
            f"{table.name} has no column of outlets. --ratings takes the columns outlet and lean."
        )
    ranked = [(rank, name) for name in others if (rank := name_rank(name, "outlet"))]
    return table.frame[min(ranked)[1] if ranked else others[0]]


def _list(heading: str, outlets: Iterable[str]) -> None:
    if names := list(outlets):
        more = f", and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
        notes.warn(f"{heading}: {', '.join(names[:_MOST_LISTED])}{more}.")
