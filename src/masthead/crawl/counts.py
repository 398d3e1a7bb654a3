"""Counts as pages show them."""

import re

_NUMBER = re.compile(
    r"(\d{1,3}(?:[., '\u00a0\u202f]\d{3})+(?!\d)|\d{1,9})(?:[.,](\d{1,2}))?(\s?[kK]\b|\s?[万萬])?"
)


def count_in(text: str) -> int | None:
    """The one count in `Comments (1,204)`, `1.204` or `1.2K`; None if there are none or several."""
    found = _NUMBER.findall(text)
    if len(found) != 1:
        return None
    whole, fraction, unit = found[0]
    scale = {"": 1, "k": 1000}.get(unit.strip().lower(), 10_000)
    count = round(float(re.sub(r"\D", "", whole)[:12] + f".{fraction}0") * scale)
    return None if fraction and not unit else count
