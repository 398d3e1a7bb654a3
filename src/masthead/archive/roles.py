"""Which column is the title, the text, the time..., guessed from names and checked against the cells."""

import re
from collections.abc import Collection, Mapping
from types import MappingProxyType

import polars as pl

from masthead import notes
from masthead.archive.cells import is_textual, spread_sample
from masthead.archive.dates import holds_times
from masthead.archive.role_names import ROLES, name_rank
from masthead.archive.table import Archive
from masthead.errors import MastheadError, unknown_name

__all__ = ["ROLES", "TEXT_ROLES", "describe_roles", "guess_roles"]

TEXT_ROLES = ("title", "lead", "text")

_SAMPLE = 60
_ADDRESS = re.compile(r"(?:https?://|www\.|/)\S*$")
_PAGE_ADDRESS = re.compile(r"(?:https?://|www\.)[^/\s]+/\S")
_WORD = re.compile(r"(?<!\S)\S*?[^\W\d_]")
# Thai, Lao, Tibetan, Burmese, Khmer, kana and Han put no spaces between words.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_WORDS_OF_PROSE = 4


def guess_roles(
    archive: Archive,
    given: Mapping[str, str] = MappingProxyType({}),
    *,
    reserved: Collection[str] = (),
    ignore: Collection[str] = (),
) -> dict[str, str]:
    """The column of each role that has one, in the order of `ROLES`.

    `given` roles are the user's own. Columns that are `reserved` (the target, the split) or in `ignore`
    get no role.
    """
    barred = {archive.column(name): "is left out by --ignore" for name in ignore}
    barred |= {archive.column(name): "is the target or the split" for name in reserved}
    roles = _given_roles(archive, given, barred)
    free = {column.name: column for column in archive.frame if column.name not in {*barred, *roles.values()}}

    _place_by_name(roles, free)
    # A column of repeated labels, such as `subject`, is named like a text but is none.
    has_text = "text" in roles or any(
        role in given or _mean_words(archive.frame[roles[role]]) for role in roles.keys() & TEXT_ROLES
    )
    _place_prose(roles, free, has_text=has_text)
    return {role: roles[role] for role in ROLES if role in roles}


def describe_roles(roles: Mapping[str, str]) -> str:
    """`title: Headline, time: published_at`."""
    return ", ".join(f"{role}: {column}" for role, column in roles.items()) or "none"


def _given_roles(archive: Archive, given: Mapping[str, str], barred: Mapping[str, str]) -> dict[str, str]:
    roles = {}
    for role, name in given.items():
        if role not in ROLES:
            raise unknown_name("role", role, ROLES)
        roles[role] = column = archive.column(name)
        if column in barred:
            raise MastheadError(f"Column {column!r} {barred[column]}, so it cannot also be --{role}.")
    return roles


def _place_by_name(roles: dict[str, str], free: dict[str, pl.Series]) -> None:
    """Move columns from `free` to `roles`: the likeliest names first, and empty columns last."""
    fits = [(rank, name, role) for name in free for role in ROLES if (rank := name_rank(name, role))]
    empty = {name for _, name, _ in fits if spread_sample(free[name], 1).is_empty()}
    for _, name, role in sorted(fits, key=lambda fit: (fit[1] in empty, fit[0])):
        if role not in roles and name in free and _suits(free[name], role):
            roles[role] = free.pop(name).name
    unread = [name for _, name, role in fits if role == "time" and name in free and name not in empty]
    if unread and "time" not in roles:
        notes.tell(
            f"Column {unread[0]!r} does not read as dates. If it is the time, give --time and --date-format."
        )


def _suits(column: pl.Series, role: str) -> bool:
    """Whether the cells bear out what the column's name suggests. An empty column contradicts nothing."""
    if role in ("time", "collected"):
        return holds_times(column)
    if role in ("images", "videos"):
        return not column.dtype.is_temporal()
    if role in ("id", "user"):
        return not column.dtype.is_nested()
    cells = _cells(column)
    if role in (*TEXT_ROLES, "bold"):
        worded = sum(bool(_WORD.search(cell)) and not _ADDRESS.match(cell) for cell in cells)
        return _is_wordy_type(column) and 2 * worded >= len(cells)
    return 2 * sum(bool(_PAGE_ADDRESS.match(cell)) for cell in cells) <= len(cells)


def _place_prose(roles: dict[str, str], free: Mapping[str, pl.Series], *, has_text: bool) -> None:
    """Make the longest prose the text if no column is named like one, and name the prose that is left."""
    # `hashtags --map` writes this column, which holds what gave each row its label.
    lengths = {name: _mean_words(column) for name, column in free.items() if name.casefold() != "hashtag"}
    by_length = sorted((name for name in lengths if lengths[name]), key=lambda name: -lengths[name])
    prose = [name for name in by_length if lengths[name] >= _WORDS_OF_PROSE]
    # Short phrases serve too, if they are all the words there are.
    if not has_text and (prose or (len(by_length) == 1 and not roles.keys() & TEXT_ROLES)):
        roles["text"] = by_length[0]
    # Beside a text, `name` is its headline if it is prose; a person's name is too short for that.
    if named := [name for name in prose if name.strip().casefold() == "name" and name != roles.get("text")]:
        roles.setdefault("title", named[0])
    if unused := [name for name in prose if name not in roles.values()]:
        role = next((role for role in reversed(TEXT_ROLES) if role not in roles), "text")
        notes.warn(
            f"Not reading the prose in {', '.join(map(repr, unused))}. "
            f"Give it a role, as in --{role} {unused[0]!r}, or leave it out with --ignore."
        )


def _mean_words(column: pl.Series) -> float:
    """About how many words a cell has; 0 for a column of codes, addresses, dates or repeated labels."""
    cells = _cells(column) if _is_wordy_type(column) else []
    words = [len(_WORD.findall(cell)) + len(_UNSPACED.findall(cell)) / 2 for cell in cells]
    mean = sum(words) / max(len(words), 1)
    repeats = 2 * len(set(cells)) < len(cells) and mean < _WORDS_OF_PROSE
    if mean < 1.5 or repeats:
        return 0
    may_be_dates = mean < 8 and 2 * sum(bool(re.search(r"\d\d", cell)) for cell in cells) >= len(cells)
    return 0 if may_be_dates and holds_times(column) else mean


def _is_wordy_type(column: pl.Series) -> bool:
    return is_textual(column) or column.dtype == pl.List(pl.String)


def _cells(column: pl.Series) -> list[str]:
    """The starts of a sample of cells; of a list, its first item, so that tags do not add up to prose."""
    sample = spread_sample(column, _SAMPLE)
    if sample.dtype == pl.List(pl.String):
        sample = sample.list.first()
    if not is_textual(sample):
        return []
    return [cell for cell in sample.cast(pl.String).str.head(1000).str.strip_chars() if cell]
