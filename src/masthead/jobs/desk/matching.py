"""An archive with the roles that its owner confirmed, for a model that learnt from other columns."""

from dataclasses import replace
from typing import cast

import polars as pl

from masthead import notes
from masthead.archive.formats.header import unique_names
from masthead.archive.roles import TEXT_ROLES
from masthead.archive.table import Archive
from masthead.errors import MastheadError
from masthead.jobs.desk.archives import Upload
from masthead.jobs.desk.models import Served
from masthead.tasks.model import Model
from masthead.tasks.options import Options


def model_for(served: Served, upload: Upload) -> Model:
    if served.sample and not upload.sample:
        notes.warn(
            f"{served.name!r} learnt from invented stories, so do not trust it on yours. Train your own."
        )
    return served.model


def with_roles_of(model: Model, upload: Upload, archive: Archive) -> tuple[Archive, Options]:
    """The archive with an empty column for each role that it lacks, and the options that name every role.

    Elsewhere an absent column is an error, since it may be misspelt. Here the roles have been confirmed.
    """
    if not (texts := [upload.roles[role] for role in TEXT_ROLES if role in upload.roles]):
        raise MastheadError(f"No column of {upload.name} has the role of a headline, a lead or a text.")
    wanted = model.reader.roles
    roles = {role: upload.roles[role] for role in wanted if role in upload.roles}
    free = upload.examples.keys() - roles.values()
    roles = {role: column for role, column in wanted.items() if column in free} | roles
    if not roles.keys() & set(TEXT_ROLES):
        roles[[role for role in TEXT_ROLES if role in wanted][-1]] = texts[-1]

    lacking = [role for role in wanted if role not in roles and role != "collected"]
    if lacking:
        listed = ", ".join(repr(wanted[role]) for role in lacking)
        notes.warn(f"The model also reads {listed}, which {upload.name} lacks. It answers from the rest.")
    names = unique_names([*archive.frame.columns, *(wanted[role] for role in lacking)])[archive.frame.width :]
    frame = archive.frame.with_columns(pl.lit(None, pl.String).alias(name) for name in names)
    return replace(archive, frame=frame), cast(Options, roles | dict(zip(lacking, names, strict=True)))
