"""The spellings of left, centre and right."""

import re

import polars as pl

from masthead import notes
from masthead.archive.cells import is_missing, is_textual
from masthead.errors import MastheadError

LEFT, CENTER, RIGHT = SIDES = ("left", "center", "right")
UNRATED = "unrated"

_WORDS = {
    LEFT: "left leftist leftwing liberal progressive gauche links izquierda sinistra esquerda levo 左 左派",
    CENTER: "center centre centrist central middle moderate neutral least unbiased balanced nonpartisan "
    "mitte centro sredina 中 中立 中间",
    RIGHT: "right rightist rightwing conservative droite rechts derecha destra direita desno 右 右派",
    UNRATED: "unrated mixed satire conspiracy pseudoscience questionable fake science allsides",
}
_MEANING = {word: side for side, words in _WORDS.items() for word in words.split()}
_PADDING = re.compile(
    r"lean(?:s|ing)?|skews|far|extreme|hard|strong(?:ly)?|slightly|very|hyper|partisan|wing|of|pro"
    r"|bias(?:ed)?|source|news"
)
_NUMBER = re.compile(r"[+-]?[0-3](?:\.0*)?")
LEAN_NAME = re.compile(r"lean|bias|slant|ideolog|politic|partisan", re.IGNORECASE)
_MOST_SPELLINGS = 60


def side_of(spelling: str) -> str | None:
    """A side, `UNRATED`, or None for what is no rating. Anything to the left of centre is left."""
    text = spelling.strip().casefold().replace("−", "-")
    if _NUMBER.fullmatch(text):
        return LEFT if float(text) < 0 else RIGHT if float(text) > 0 else CENTER
    words = re.findall(r"[^\W_]+", text)
    if words == ["not", "rated"]:
        return UNRATED
    meanings = {_MEANING.get(word) for word in words if not _PADDING.fullmatch(word)}
    if len(meanings) == 2:
        meanings.discard(CENTER)
    return meanings.pop() if len(meanings) == 1 else None


def holds_lean(column: pl.Series) -> bool:
    """Whether every cell is a rating. Numbers could be anything, so they need a name like `bias` too."""
    if not (is_textual(column) or column.dtype.is_numeric()):
        return False
    spellings = _spellings(column)
    if len(spellings) > _MOST_SPELLINGS:
        return False
    sides = set(map(side_of, spellings))
    if all(_NUMBER.fullmatch(each.strip().replace("−", "-")) for each in spellings):
        return LEFT in sides and bool(LEAN_NAME.search(column.name))
    return None not in sides and bool(sides & {LEFT, RIGHT})


def read_sides(column: pl.Series) -> pl.Series:
    """Each cell's side, or null where it is missing or unrated. Says how it read any other spelling."""
    if column.dtype.is_nested():
        raise MastheadError(f"Column {column.name!r} has several values in a row. A lean is one side.")
    sides = {spelling: side_of(spelling) for spelling in _spellings(column)}
    for spelling in (spelling for spelling, side in sides.items() if side is None):
        raise MastheadError(
            f"Column {column.name!r} has {spelling[:60]!r}, which is not left, center, right, -1, 0 or 1. "
            "Respell it, or leave those rows out with --missing."
        )
    if LEFT not in sides.values() and RIGHT in sides.values() and all(map(_NUMBER.fullmatch, sides)):
        raise MastheadError(
            f"Column {column.name!r} has {', '.join(sides)}, which does not say which number is left. "
            "Write left, center and right, or -1, 0 and 1."
        )
    readings = [
        f"{', '.join(map(repr, spelt))} as {side}"
        for side in (*SIDES, UNRATED)
        if (spelt := [spelling for spelling in sides if sides[spelling] == side != spelling])
    ]
    if readings:
        notes.tell(f"In {column.name!r}, reading {'; '.join(readings)}.")
    rated = {spelling: side for spelling, side in sides.items() if side != UNRATED}
    return column.cast(pl.String).replace_strict(rated, default=None, return_dtype=pl.String)


def _spellings(column: pl.Series) -> list[str]:
    distinct = column.unique().cast(pl.String)
    return distinct.filter(~is_missing(distinct)).sort().to_list()
