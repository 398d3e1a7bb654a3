"""Finding the header row of a grid of cells, and turning it into column names."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from masthead import notes
from masthead.archive.role_names import ROLES, name_rank

Row = Sequence[str | None]

SAMPLE_ROWS = 200
_MOST_CAPTIONS = 30
_MOST_PLAUSIBLE = 4
_MOST_NAMES_CHECKED = 30
# What a caption has and a column name lacks: a date, a label's colon, a comment mark, a comma of prose.
_CAPTION_SIGNS = re.compile(r"\d\d|[:：]|^#.|^ ")


def is_blank(cell: str | None) -> bool:
    return not cell or cell.isspace()


def is_usual_name(cell: str | None, roles: Iterable[str] = ROLES) -> bool:
    return any(name_rank(cell, role) for role in roles) if cell and not _CAPTION_SIGNS.search(cell) else False


def find_header(rows: Sequence[Row]) -> int:
    """The index of the header among the first rows: the first that is neither empty nor a caption."""
    filled = {
        index: places
        for index, row in enumerate(rows)
        if (places := [place for place, cell in enumerate(row) if not is_blank(cell)])
    }
    ends = Counter(places[-1] for places in filled.values())
    usual_end = max(ends, key=lambda end: (ends[end], end), default=0)
    plausible = []
    for index, places in list(filled.items())[:_MOST_CAPTIONS]:
        is_wide = places[-1] >= usual_end
        is_worded_as_caption = any(_CAPTION_SIGNS.search(cell or "") for cell in rows[index])
        if is_wide or (len(places) > 1 and not is_worded_as_caption):
            plausible.append(index)
        has_gaps = len(places) <= places[-1] - places[0]  # as has a row that groups the columns
        if len(plausible) == _MOST_PLAUSIBLE or (is_wide and not has_gaps and not is_worded_as_caption):
            break
    if len(plausible) < 2:
        return next(iter(plausible or filled), 0)
    # A later row wins only by having the usual names of columns: two of them, or half of its cells.
    usual = {index: sum(map(is_usual_name, rows[index][:_MOST_NAMES_CHECKED])) for index in plausible}
    best = max(plausible, key=usual.__getitem__)
    return best if usual[best] >= min(2, len(filled[best]) / 2) else plausible[0]


def tell_captions(rows: Sequence[Row], name: str) -> None:
    """Say what was passed over, since a wrong guess at the header would otherwise be hard to see."""
    if count := sum(not all(map(is_blank, row)) for row in rows):
        notes.tell(f"Skipped {notes.counted(count, 'line')} above the header of {name}.")


def literal_name(name: str) -> str:
    """polars would take a name like `^a$` for a pattern, so it becomes `^a$_`."""
    return f"{name}_" if name.startswith("^") and name.endswith("$") else name


def unique_names(names: Iterable[str | None]) -> list[str]:
    """Names that tell all columns apart: a blank one becomes `column_3`, a repeated one `title_2`."""
    wanted = [name if name and name.strip() else f"column_{place}" for place, name in enumerate(names, 1)]
    wanted = list(map(literal_name, wanted))
    reserved = set(wanted)
    uses: Counter[str] = Counter()
    unique = []
    for name in wanted:
        uses[name] += 1
        while uses[name] > 1 and f"{name}_{uses[name]}" in reserved:
            uses[name] += 1
        unique.append(name if uses[name] == 1 else f"{name}_{uses[name]}")
    return unique
