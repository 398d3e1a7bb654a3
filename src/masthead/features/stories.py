"""From an archive's own columns to a table of stories, whose columns are named for their roles."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Self, cast

import polars as pl

from masthead import notes
from masthead.archive.dates import parse_times
from masthead.archive.roles import TEXT_ROLES, guess_roles
from masthead.archive.table import Archive
from masthead.errors import MastheadError
from masthead.text.markup import Markup, detect_markup, plain_text

ALL_TEXT = "all_text"
"""The column with a story's title, lead and text together. Null where it has none."""


@dataclass(frozen=True)
class StoryReader:
    """What was decided about an archive's columns. A model keeps it, to read later archives alike."""

    roles: dict[str, str]
    markup: dict[str, str]
    """For each text role."""

    @classmethod
    def of(cls, archive: Archive, roles: Mapping[str, str]) -> Self:
        markup = {role: detect_markup(archive.frame[roles[role]]) for role in TEXT_ROLES if role in roles}
        if not markup:
            raise MastheadError(
                f"No column of {archive.name} looks like a text. Name one with --text or --title. "
                f"The columns are: {', '.join(map(repr, archive.frame.columns))}."
            )
        for role, kind in markup.items():
            if kind != "plain":
                notes.tell(f"Reading {roles[role]!r} as {'HTML' if kind == 'html' else 'Markdown'}.")
        return cls(dict(roles), dict(markup))

    def only(self, roles: Collection[str]) -> Self:
        return replace(self, roles={role: column for role, column in self.roles.items() if role in roles})

    def read(self, archive: Archive, date_format: str | None = None) -> pl.DataFrame:
        """A column for each role: texts without their markup, times as instants, the others as they are."""
        columns = {role: archive.frame[column] for role, column in self.roles.items()}
        for role, markup in self.markup.items():
            if role in columns:
                columns[role] = plain_text(columns[role], cast(Markup, markup))
        for role in columns.keys() & {"time", "collected"}:
            columns[role] = parse_times(columns[role], date_format=date_format).instant
        texts = [role for role in TEXT_ROLES if role in columns]
        joined = pl.concat_str(texts, separator="\n", ignore_nulls=True) if texts[1:] else pl.col(texts[0])
        return pl.DataFrame(columns).with_columns(
            pl.when(joined.str.contains(r"\S")).then(joined).alias(ALL_TEXT)
        )

    def for_archive(self, archive: Archive, given: Mapping[str, str], reserved: Collection[str] = ()) -> Self:
        """This reader with its roles found in another archive. `given` are the user's own choices."""
        if unused := [role for role in given if role not in self.roles]:
            notes.warn(f"The model does not read {', '.join(f'--{role}' for role in unused)}.")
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
                else:
                    raise MastheadError(
                        f"The model reads its {role} from {column!r}. {error} Name the column with --{role}."
                    ) from None
        return replace(self, roles=roles)

    def for_bare_texts(self, column: str) -> Self:
        """This reader for texts that come with nothing else: they stand for the model's longest text."""
        return replace(self, roles={[role for role in TEXT_ROLES if role in self.markup][-1]: column})

    def _lone_text(self, archive: Archive, reserved: Collection[str]) -> str | None:
        if len(self.markup) > 1:
            return None
        found = guess_roles(archive, reserved=reserved)
        texts = [found[role] for role in TEXT_ROLES if role in found]
        return texts[0] if len(texts) == 1 else None
