"""From an archive's own columns to a table of stories, whose columns are named for their roles."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Self, cast

import polars as pl

from masthead import notes
from masthead.archive.cells import is_textual, spread_sample
from masthead.archive.clocks import clock_beside
from masthead.archive.dates import Times, parse_times, telling_dates
from masthead.archive.executor import Work
from masthead.archive.flat import flat_column
from masthead.archive.numbers import decimal_mark, holds_numbers, mark_evidence, parse_numbers
from masthead.archive.parts import Parts
from masthead.archive.roles import TEXT_ROLES, guess_roles
from masthead.archive.table import Archive
from masthead.errors import MastheadError
from masthead.text.markup import Markup, bold_text, detect_markup, plain_text

ALL_TEXT = "all_text"
"""The column with a story's title, lead and text together. Null where it has none."""
LOCAL_TIME = "local_time"
"""The publisher's own clock at `time`, which is an instant."""
FEATURE = "feature:"
"""Starts the name of each column that the user added with --feature: Float64 or String."""
NO_TEXT = r"(?i)\A\s*(?:(?:nan|null|none|n/a|<na>)(?:\s+|\z))*\z"
"""Blank, or what a program left in place of a missing text."""
_SAMPLED_TIMES = 1000


@dataclass(frozen=True)
class StoryReader:
    """What was decided about an archive's columns. A model keeps it, to read later archives alike."""

    roles: dict[str, str]
    markup: dict[str, str]
    """For each text role."""
    features: dict[str, bool] = field(default_factory=dict)
    """Whether each added column holds numbers."""
    finds_bold: bool = False
    """Whether `bold` is taken from the texts' markup."""
    zone: str | None = None
    day_first: bool | None = None
    date_format: str | None = None
    collected_day_first: bool | None = None
    decimal_marks: dict[str, str] = field(default_factory=dict)
    """These two are settled only for the parts of one archive."""

    @classmethod
    def of(
        cls,
        archive: Archive,
        roles: Mapping[str, str],
        needed: Collection[str],
        features: Collection[str] = (),
    ) -> Self:
        """A reader of those `needed` roles that the archive has, and of the columns `features`."""
        markup = {role: detect_markup(archive.frame[roles[role]]) for role in TEXT_ROLES if role in roles}
        if not markup:
            raise MastheadError(
                f"No column of {archive.name} looks like a text. Name one with --text or --title. "
                f"The columns are: {', '.join(map(repr, archive.frame.columns))}."
            )
        for role, kind in markup.items():
            if kind != "plain":
                notes.tell(f"Reading {roles[role]!r} as {'HTML' if kind == 'html' else 'Markdown'}.")
        numeric = {name: holds_numbers(archive.frame[name]) for name in map(archive.column, features)}
        finds_bold = "bold" in needed and "bold" not in roles and set(markup.values()) != {"plain"}
        return cls(dict(roles), dict(markup), numeric, finds_bold).only(needed)

    def only(self, roles: Collection[str]) -> Self:
        return replace(self, roles={role: column for role, column in self.roles.items() if role in roles})

    def read(self, archive: Archive, date_format: str | None = None) -> pl.DataFrame:
        """A column for each role: texts without their markup, times as instants, the others as they are."""
        return self.settle(archive, date_format)[1]

    def settle(self, archive: Archive, date_format: str | None = None) -> tuple[Self, pl.DataFrame]:
        """This reader with what it found out about the archive's times, and the stories."""
        columns = {role: archive.frame[column] for role, column in self.roles.items()}
        texts = {role: cast(Markup, self.markup[role]) for role in TEXT_ROLES if role in columns}
        if self.finds_bold:
            bold = pl.DataFrame({role: bold_text(columns[role], markup) for role, markup in texts.items()})
            columns["bold"] = bold.select(
                pl.concat_str(pl.all(), separator="\n", ignore_nulls=True)
            ).to_series()
        elif "bold" in columns:
            columns["bold"] = plain_text(columns["bold"], "plain")
        columns |= {role: plain_text(columns[role], markup) for role, markup in texts.items()}
        for name, numeric in self.features.items():
            cells = archive.frame[archive.column(name)] if not archive.bare_texts else _nulls(archive)
            if numeric:
                columns[FEATURE + name] = parse_numbers(
                    cells, self.decimal_marks.get(name), archive.first_row
                )
            else:
                columns[FEATURE + name] = flat_column(cells).cast(pl.String)

        settled = replace(self, date_format=date_format or self.date_format)
        for role in [role for role in ("time", "collected") if role in columns]:
            times = settled.times(archive, role)
            columns[role] = times.instant
            if role == "time":
                columns[LOCAL_TIME] = times.local
                settled = replace(settled, zone=times.zone, day_first=times.day_first)
        return settled, _with_all_text(columns, list(texts))

    def times(self, archive: Archive, role: str = "time") -> Times:
        """The column of the role `time` or `collected`, read by what has been settled so far."""
        is_settled = role == "collected" and self.collected_day_first is not None
        return parse_times(
            archive.frame[self.roles[role]],
            date_format=self.date_format,
            zone=self.zone,
            day_first=self.collected_day_first if is_settled else self.day_first,
            clock=clock_beside(archive.frame, role),
            first_row=archive.first_row if archive.is_part else None,
        )

    def for_parts(self, parts: Parts, date_format: str | None = None) -> Self:
        """This reader with decimal marks, the order of dates and the zone settled for all parts alike."""
        reader = replace(self, date_format=date_format or self.date_format)
        if len(parts.each) == 1:
            return reader
        if not parts.sample.bare_texts:
            numeric = {name: parts.sample.column(name) for name, holds in self.features.items() if holds}
            written = {name: own for name, own in numeric.items() if is_textual(parts.sample.frame[own])}
            marks = {
                name: decimal_mark(own, parts.map(_mark_evidence, "Reading numbers", [own]))
                for name, own in written.items()
            }
            reader = replace(reader, decimal_marks=marks)
        if "time" in self.roles:
            times = reader._telling_times(parts, "time")
            reader = replace(reader, zone=times.zone, day_first=times.day_first)
        if "collected" in self.roles:
            reader = replace(reader, collected_day_first=reader._telling_times(parts, "collected").day_first)
        return reader

    def _telling_times(self, parts: Parts, role: str) -> Times:
        name = self.roles[role]
        cells = spread_sample(parts.sample.frame[name], _SAMPLED_TIMES)
        if is_textual(cells):
            days = telling_dates(pl.concat(parts.map(_telling_dates, "Reading dates", [name])))
            cells = pl.concat([cells.cast(pl.String), days])
        with notes.gathered():  # each part counts its own unreadable dates
            return parse_times(cells, date_format=self.date_format, zone=self.zone, day_first=self.day_first)

    def columns(self, archive: Archive) -> list[str]:
        """The archive's columns that `read` needs."""
        clocks = [clock_beside(archive.frame, role) for role in ("time", "collected") if role in self.roles]
        features = [] if archive.bare_texts else map(archive.column, self.features)
        needed = {*self.roles.values(), *features, *(clock.name for clock in clocks if clock is not None)}
        return [name for name in archive.frame.columns if name in needed]

    def for_archive(self, archive: Archive, given: Mapping[str, str], reserved: Collection[str] = ()) -> Self:
        """This reader with its roles found in another archive. `given` are the user's own choices.

        Texts that come with nothing else stand for the model's longest text.
        """
        if archive.bare_texts:
            longest = [role for role in TEXT_ROLES if role in self.markup][-1]
            return replace(self, roles={longest: archive.frame.columns[0]})
        roles = {}
        for role, column in self.roles.items():
            try:
                roles[role] = archive.column(given.get(role, column))
            except MastheadError as error:
                if role in given:
                    raise
                if role in self.markup and (lone := self._lone_text(archive, reserved)):
                    notes.tell(f"Reading {lone!r} in place of the model's {column!r}.")
                    roles[role] = lone
                elif role != "collected":  # which a story lacks until it has been published
                    raise MastheadError(
                        f"The model reads its {role} from {column!r}. {error} Name the column with --{role}."
                    ) from None
        return replace(self, roles=roles)

    def _lone_text(self, archive: Archive, reserved: Collection[str]) -> str | None:
        if len(self.markup) > 1:
            return None
        found = guess_roles(archive, reserved=reserved)
        texts = [found[role] for role in TEXT_ROLES if role in found]
        return texts[0] if len(texts) == 1 else None


def _telling_dates(part: Archive, work: Work) -> pl.Series:
    return telling_dates(part.frame.to_series())


def _mark_evidence(part: Archive, work: Work) -> pl.DataFrame:
    return mark_evidence(part.frame.to_series(), part.first_row)


def _with_all_text(columns: dict[str, pl.Series], texts: list[str]) -> pl.DataFrame:
    # For one story, waking polars' threads would take a quarter of the time of predicting it.
    if len(columns[texts[0]]) == 1:
        story = "\n".join(text for role in texts if (text := columns[role].item()) is not None)
        if not re.match(NO_TEXT.replace(r"\z", r"\Z"), story):
            return pl.DataFrame(columns | {ALL_TEXT: pl.Series([story], dtype=pl.String)})
    joined = pl.concat_str(texts, separator="\n", ignore_nulls=True) if len(texts) > 1 else pl.col(texts[0])
    all_text = pl.when(~joined.str.contains(NO_TEXT)).then(joined).alias(ALL_TEXT)
    return pl.DataFrame(columns).with_columns(all_text)


def _nulls(archive: Archive) -> pl.Series:
    return pl.repeat(None, len(archive.frame), dtype=pl.String, eager=True)
