"""Where the parts of a written date lie.

A shape is a text with every digit turned into 0, such as `Mon, 00 Mar 0000 00:00 +0000`. A million
dates have a few hundred shapes at most, so each shape is worked out here once, and polars cuts all
the rows at the places found.
"""

import re
from dataclasses import dataclass
from functools import cache

SPANS = ("year", "month", "day", "hour", "minute", "second", "fraction", "offset_hour", "offset_minute")

_MONTHS = (
    "january januar januarja januari janvier enero gennaio janeiro jänner январь января stycznia ocak",
    "february februar februarja februari février febrero febbraio fevereiro февраль февраля lutego şubat",
    "march märz mrz marec marca maart maret mars marzo março март марта mart",
    "april aprila avril abril aprile апрель апреля kwietnia nisan",
    "may mai maj maja mei mayo maggio maio май мая mayıs",
    "june juni junij junija juin junio giugno junho июнь июня czerwca haziran",
    "july juli julij julija juillet julio luglio julho июль июля lipca temmuz",
    "august avgust avgusta augustus augusti agustus août agosto август августа sierpnia ağustos",
    "september septembra septembre septiembre settembre setembro сентябрь сентября września eylül",
    "october oktober oktobra octobre octubre ottobre outubro октябрь октября października ekim",
    "november novembra novembre noviembre novembro ноябрь ноября kasım",
    "december dezember desember decembra décembre diciembre dicembre dezembro декабрь декабря grudnia aralık",
)
# RFC 2822's zones, and other abbreviations that name one offset only.
_ZONE_HOURS = {"z": 0, "ut": 0, "utc": 0, "gmt": 0, "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7}
_ZONE_HOURS |= {"mdt": -6, "pst": -8, "pdt": -7, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3}
_ZONE_HOURS |= {"mez": 1, "mesz": 2, "msk": 3, "hkt": 8, "sgt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11}

_FRACTION = r"(?:[.,](?P<fraction>0{1,6})0*)?"
_CLOCKS = [
    re.compile(clock + r"(?![0:])", re.IGNORECASE)
    for clock in (
        rf"(?<=0{{8}}[T _])(?P<hour>00)(?P<minute>00)(?P<second>00)?{_FRACTION}",
        rf"(?<!0)(?P<hour>00?)[:：h时時点시] ?(?P<minute>00?)(?:[:：分분] ?(?P<second>00?){_FRACTION})?",
        r"(?<=[ T])(?P<hour>00?)\.(?P<minute>00)(?:\.(?P<second>00))?(?![.]\s*0)",
        r"(?<!0)(?P<hour>00?)(?= ?[ap]\.?m\b|[时時点시])",
    )
]
_OFFSET = re.compile(
    r"(?: ?[ap]\.?m\.?)?\s*(?:GMT|UTC)?(?P<sign>[-+−])(?P<offset_hour>00?)(?::?(?P<offset_minute>00))?(?!0)",
    re.IGNORECASE,
)
_HALF_DAY = re.compile(
    r"(?<![^\W\d])(?:(?P<am>a\.? ?m|오전)|p\.? ?m|오후)\b|(?P<morning>上午|凌晨|早上|午前)|下午|晚上|午後",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d_]+")


@dataclass(frozen=True)
class Layout:
    """The parts of one shape of date."""

    spans: dict[str, tuple[int, int]]
    named_month: int | None = None
    either_order: bool = False  # `day` and `month` are the first and second number, and may be swapped
    half_day: int | None = None  # 0 or 12 on a 12-hour clock
    offset_sign: int | None = None
    named_offset: int | None = None  # minutes east of UTC


def layout_of(shape: str) -> Layout | None:
    """The layout of a shape, or None if it is not that of a date."""
    for pattern in _CLOCKS:
        # The last match, since `04.03.24 10.30` starts with what looks like a clock too.
        clocks = list(pattern.finditer(shape))
        if clocks and (layout := _with_clock(shape, clocks[0] if ":" in clocks[0][0] else clocks[-1])):
            return layout
    return None if ":0" in shape else _calendar(shape)


def _with_clock(shape: str, clock: re.Match[str]) -> Layout | None:
    offset = _OFFSET.match(shape, clock.end())
    start, end = clock.start(), (offset or clock).end()
    day = _calendar(shape[:start] + " " * (end - start) + shape[end:])
    if day is None:
        return None
    found = [match for match in (clock, offset) if match]
    spans = {name: match.span(name) for match in found for name in SPANS if match.groupdict().get(name)}
    half = _HALF_DAY.search(shape, max(start - 3, 0))
    zones = [_ZONE_HOURS[word] for word in _WORD.findall(shape[end:].lower()) if word in _ZONE_HOURS]
    return Layout(
        day.spans | spans,
        day.named_month,
        day.either_order,
        half_day=None if half is None else 0 if half.lastgroup else 12,
        offset_sign=None if offset is None else 1 if offset["sign"] == "+" else -1,
        named_offset=zones[0] * 60 if zones else None,
    )


def _calendar(shape: str) -> Layout | None:
    """The layout of a shape that has no clock. Weekdays and other words are passed over."""
    numbers = [match.span() for match in re.finditer("0+", shape)]
    widths = "".join("y" if end - start == 4 else "n" if end - start <= 2 else "?" for start, end in numbers)
    if widths == "?" and numbers[0][1] - (at := numbers[0][0]) == 8:
        return Layout({"year": (at, at + 4), "month": (at + 4, at + 6), "day": (at + 6, at + 8)})
    if widths == "ynn" or (widths == "nnn" and re.search("[年년]", shape)):
        return Layout(dict(zip(("year", "month", "day"), numbers, strict=True)))
    if widths not in ("nny", "nnn", "ny", "nn", "yn") or (
        widths[-1] == "n" and not _ends_in_year(shape, widths)
    ):
        return None
    if len(numbers) == 3:
        return Layout(dict(zip(("day", "month", "year"), numbers, strict=True)), either_order=True)
    # The last such word: the `mar.` of `mar. 5 nov. 2024` is a Tuesday.
    months = [month for word in _WORD.findall(shape.lower()) if (month := _month_starts().get(word))]
    parts = ("year", "day") if widths == "yn" else ("day", "year")
    return Layout(dict(zip(parts, numbers, strict=True)), months[-1]) if months else None


def _ends_in_year(shape: str, widths: str) -> bool:
    return widths == "yn" or bool(re.search(r"00\D*$", shape))


@cache
def _month_starts() -> dict[str, int]:
    """Every start of a month's name, from three letters on, that belongs to one month only."""
    months: dict[str, set[int]] = {}
    for month, names in enumerate(_MONTHS, start=1):
        for name in names.split():
            for end in range(3, len(name) + 1):
                months.setdefault(name[:end], set()).add(month)
    return {start: found.pop() for start, found in months.items() if len(found) == 1}
