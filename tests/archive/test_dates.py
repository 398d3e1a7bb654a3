from datetime import date, datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from masthead.archive.dates import holds_times, parse_times
from masthead.errors import MastheadError

DAY = datetime(2024, 3, 14)
AFTERNOON = datetime(2024, 3, 14, 15, 5)
DAYS = [
    *["2024-03-14", "2024/3/14", " 14.03.2024 ", "14. 3. 2024", "14-03-24", "14 March 2024", "14-Mar-24"],
    *[
        "Thursday, March 14th, 2024",
        "14. marec 2024",
        "14 de marzo de 2024",
        "14 марта 2024 г.",
        "2024-Mar-14",
    ],
    *["2024年3月14日", "2024년 3월 14일", "20240314", "45365", "２０２４年３月１４日", "14MAR2024"],
]
AFTERNOONS = [
    *["2024-03-14T15:05:00", "2024-03-14 15:05:00.000000000", "14/03/2024 3:05 PM", "14.03.24 15.05"],
    *["March 14, 2024 at 3:05 p.m.", "14. 3. 2024 ob 15.05", "14 mars 2024 à 15h05", "15:05, 14 March 2024"],
    *[
        "2024年3月14日 下午3:05",
        "2024年03月14日15时05分",
        "2024.03.14. 오후 3:05",
        "20240314T150500",
        "202403141505",
    ],
    *["20240314150500", "1710428700", "1710428700000", "45365.62847222222", "Thu Mar 14 15:05:00 2024"],
]


def read(cells, **options):
    return parse_times(pl.Series("when", cells), **options)


@pytest.mark.parametrize(("text", "time"), [(t, DAY) for t in DAYS] + [(t, AFTERNOON) for t in AFTERNOONS])
def test_usual_spellings_are_read(text, time):
    assert read([text]).local.to_list() == [time]
    assert holds_times(pl.Series([text]))


def test_spellings_may_be_mixed_in_a_column():
    assert read([*DAYS, None, *AFTERNOONS]).local.to_list() == [DAY] * len(DAYS) + [None] + [AFTERNOON] * len(
        AFTERNOONS
    )


@pytest.mark.parametrize("cell", [date(2024, 3, 14), DAY, 20240314, 45365.0, 1710374400, 1710374400 * 10**9])
def test_typed_columns_are_read(cell):
    instant = read([cell, None]).instant
    assert (instant.to_list(), instant.dtype, instant.name) == ([DAY, None], pl.Datetime("us"), "when")


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(
    st.lists(st.datetimes(datetime(1970, 1, 1), datetime(2060, 1, 1)), max_size=8),
    st.sampled_from(["%Y-%m-%dT%H:%M:%S.%f", "%m/%d/%Y %I:%M:%S.%f %p", "%a %d %b %y %H:%M:%S,%f"]),
)
def test_what_strftime_writes_is_read_back(times, spelling):
    assert read([time.strftime(spelling) for time in times], day_first=False).local.to_list() == times


@pytest.mark.parametrize(
    ("text", "utc", "zone"),
    [
        ("2024-03-14T15:05:00Z", (15, 5), "UTC"),
        ("2024-03-14T15:05:00+05:30", (9, 35), "+05:30"),
        ("2024-03-14 15:05:00-03", (18, 5), "-03:00"),
        ("Thu, 14 Mar 2024 15:05:00 -0330", (18, 35), "-03:30"),
        ("Thu, 14 Mar 2024 15:05:00 EDT", (19, 5), "-04:00"),
        ("Thu Mar 14 15:05:00 +0800 2024", (7, 5), "+08:00"),
        ("Thu Mar 14 2024 15:05:00 GMT+0100 (CET)", (14, 5), "+01:00"),
    ],
)
def test_an_offset_gives_the_instant_and_leaves_the_wall_clock(text, utc, zone):
    times = read([text])
    assert (times.instant[0], times.local[0], times.zone) == (datetime(2024, 3, 14, *utc), AFTERNOON, zone)


@pytest.mark.parametrize(
    ("winter", "summer", "hours"),
    [("+01", "+02", [13, 14]), ("+00", "+01", [12, 13]), ("-05", "-04", [7, 8])],
)
def test_the_kept_zone_gives_later_utc_times_the_publishers_hour(winter, summer, hours):
    zone = read([f"2024-01-10T09:00{winter}:00", f"2024-07-10T09:00{summer}:00"]).zone
    later = read(["2025-01-10T12:00Z", "2025-07-10T12:00Z"], zone=zone)
    assert later.local.dt.hour().to_list() == hours
    assert later.instant.dt.hour().to_list() == [12, 12]


def test_a_fixed_zone_converts_foreign_offsets_and_places_bare_times():
    times = read(["2024-03-14T01:00Z", "2024-03-13T20:00-05:00", "2024-03-14 09:00"], zone="+08:00")
    assert times.local.to_list() == [datetime(2024, 3, 14, 9)] * 3
    assert times.instant.to_list() == [datetime(2024, 3, 14, 1)] * 3


def test_publishers_in_several_zones_each_keep_their_clock():
    times = read(["2024-03-14T10:00+09:00", "2024-03-14T10:00-05:00"])
    assert (times.local.dt.hour().to_list(), times.instant.dt.hour().to_list(), times.zone) == (
        [10, 10],
        [1, 15],
        None,
    )


def test_a_typed_zone_is_kept():
    times = parse_times(pl.Series([AFTERNOON]).dt.replace_time_zone("Asia/Tokyo"))
    assert (times.local[0], times.instant[0].hour, times.zone) == (AFTERNOON, 6, "Asia/Tokyo")


def test_hours_that_summer_time_skips_or_repeats_are_kept():
    times = read(["2024-03-31 02:30", "2024-10-27 02:30"], zone="Europe/Ljubljana")
    assert times.instant.null_count() == 0
    assert times.local.dt.hour().to_list() == [2, 2]


@pytest.mark.parametrize(
    ("other", "options", "expected", "day_first"),
    [
        ("25/04/2024", {}, (4, 3), True),
        ("04/25/2024", {"day_first": True}, (3, 4), False),
        ("05/04/2024", {"day_first": True}, (4, 3), True),
        ("05/04/2024 10:00", {"date_format": "%m/%d/%Y"}, (3, 4), False),
        ("05/04/24", {"date_format": "DD/MM/YYYY"}, (4, 3), True),
    ],
)
def test_the_order_of_day_and_month_is_decided_once(other, options, expected, day_first):
    times = read(["03/04/2024", other], **options)
    assert (times.local[0], times.local[1].year, times.day_first) == (
        datetime(2024, *expected),
        2024,
        day_first,
    )


@pytest.mark.parametrize(
    "cells",
    [["03/04/2024", "05/04/2024"], ["25/04/2024", "04/25/2024"], ["24/03/04", "24/03/05", "24/04/17"]],
)
def test_an_open_order_names_a_value_and_the_flag(cells):
    with pytest.raises(MastheadError, match=f"{cells[0]}.*--date-format"):
        read(cells)


def test_a_format_reads_unusual_spellings():
    assert read(["24/03/14", "24/03/14 15:05"], date_format="%y/%m/%d").local.to_list() == [DAY, AFTERNOON]
    assert read(["2024-03-14T15:05Z"], date_format="%Y-%m-%dT%H:%MZ", zone="+01:00").local[0].hour == 16
    assert read([14032024], date_format="%d%m%Y").local.to_list() == [DAY]
    assert read(["14/03/2024 15:05 +0100"], date_format="%d/%m/%Y %H:%M %z").instant[0].hour == 14


@pytest.mark.parametrize(
    "options", [{"date_format": "%Y"}, {"date_format": "%Q"}, {"date_format": "iso"}, {"zone": "Mars/Base"}]
)
def test_a_useless_format_or_zone_is_refused(options):
    with pytest.raises(MastheadError, match=next(iter(options.values()))):
        read(["week twelve"], **options)


def test_impossible_dates_are_null_and_counted_but_blanks_are_not(caplog):
    bad = ["2023-02-29", "2024-13-01", "2024-03-14 25:00", "0001-01-01", "soon", "0", "12:30"]
    assert read(["2024-02-29", "", "N/A", *bad]).instant.to_list() == [datetime(2024, 2, 29)] + [None] * 9
    assert "7 impossible or unreadable dates, such as '2023-02-29' in row 4" in caplog.text


def test_a_long_column_of_mixed_shapes_keeps_its_order():
    times = pl.datetime_range(datetime(2020, 1, 1), datetime(2024, 1, 1), "53m", eager=True)
    assert read(times.dt.strftime("%-d %B %Y %-H:%M")).local.to_list() == times.to_list()
