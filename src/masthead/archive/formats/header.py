"""Finding the header row of a grid of cells, and turning it into column names."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from masthead import notes

Row = Sequence[str | None]

SAMPLE_ROWS = 200
_MOST_CAPTIONS = 30
# What a caption has and a column name lacks: a date, a label's colon, a comment mark, a comma of prose.
_CAPTION_SIGNS = re.compile(r"\d\d|[:：]|^#.|^ ")


def is_blank(cell: str | None) -> bool:
    return not cell or cell.isspace()


def find_header(rows: Sequence[Row]) -> int:
    """The index of the header among the first rows: the first that is neither empty nor a caption."""
    filled = {
        index: places
        for index, row in enumerate(rows)
        if (places := [place for place, cell in enumerate(row) if not is_blank(cell)])
    }
    ends = Counter(places[-1] for places in filled.values())
    usual_end = max(ends, key=lambda end: (ends[end], end), default=0)
    for index, places in list(filled.items())[:_MOST_CAPTIONS]:
        if places[-1] >= usual_end:
            return index
        if len(places) > 1 and not any(_CAPTION_SIGNS.search(cell or "") for cell in rows[index]):
            return index
    return next(iter(filled), 0)


def tell_captions(rows: Sequence[Row], name: str) -> None:
    """Say what was passed over, since a wrong guess at the header would otherwise be hard to see."""
    if count := sum(not all(map(is_blank, row)) for row in rows):
        notes.tell(f"Skipped {notes.counted(count, 'line')} above the header of {name}.")


def unique_names(names: Iterable[str | None]) -> list[str]:
    """Names that tell all columns apart: a blank one becomes `column_3`, a repeated one `title_2`."""
    wanted = [name if name and name.strip() else f"column_{place}" for place, name in enumerate(names, 1)]
    reserved = set(wanted)
    uses: Counter[str] = Counter()
    unique = []
    for name in wanted:
        uses[name] += 1
        while uses[name] > 1 and f"{name}_{uses[name]}" in reserved:
            uses[name] += 1
        unique.append(name if uses[name] == 1 else f"{name}_{uses[name]}")
    return unique
