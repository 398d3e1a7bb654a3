"""Rows that copy an earlier row, and copies whose labels disagree."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from masthead.audit.finding import Finding, quoted, suspects
from masthead.audit.subject import Subject
from masthead.audit.target import Target
from masthead.notes import counted


def find(subject: Subject) -> Iterator[Finding]:
    copies = subject.copies
    rows = np.flatnonzero(~copies.kept)
    if not len(rows):
        return
    rows = rows[np.argsort(-copies.similarity[rows], kind="stable")]
    similarity = pl.Series(copies.similarity[rows]).round(2).cast(pl.String)
    yield Finding(
        "copy",
        "warning",
        f"Found {counted(len(rows), 'copy', 'copies')} of "
        f"{counted(len(np.unique(copies.cluster[rows])), 'other story', 'other stories')}.",
        "Remove them with masthead dedup --drop. They cannot flatter train's test, but they count twice.",
        subject.roles[subject.text_roles[-1]],
        suspects(rows, "copy of " + subject.names(copies.cluster[rows]) + ", similarity " + similarity),
    )


def find_conflicts(subject: Subject, target: Target) -> Iterator[Finding]:
    if target.shape == "count" or subject.copies.kept.all():
        return
    labels = target.values.list.sort().list.join(", ") if target.shape == "tags" else target.values
    copies = subject.copies
    rows = pl.DataFrame({"row": np.arange(len(labels)), "cluster": copies.cluster, "label": labels})
    disputed = (
        rows.drop_nulls()
        .filter(pl.col("cluster").is_duplicated())
        .filter(pl.col("label").n_unique().over("cluster") > 1)
        .with_columns(share=pl.len().over("cluster", "label") / pl.len().over("cluster"))
        .sort("share", "row", descending=[True, False])
    )
    if disputed.is_empty():
        return
    # Each row is set against its cluster's commonest other label.
    usual = pl.col("label") == pl.col("label").first()
    disputed = disputed.with_columns(
        pl.when(usual)
        .then(pl.col(name).filter(~usual).first())
        .otherwise(pl.col(name).first())
        .over("cluster")
        .alias(f"other_{name}")
        for name in ("row", "label", "share")
    ).sort("share", "cluster", "row")
    other = subject.names(disputed["other_row"].to_numpy())
    detail = "'" + disputed["label"] + "', but its copy, " + other + ", has '" + disputed["other_label"] + "'"
    outvoted = disputed.select(pl.when(pl.col("other_share") > pl.col("share")).then("other_label"))
    yield Finding(
        "conflict",
        "warning",
        f"Copies have different labels in {quoted(target.name)}: {counted(len(disputed), 'row')} of "
        f"{counted(disputed['cluster'].n_unique(), 'story', 'stories')}.",
        "Give each story one label, or keep one row of each with masthead dedup --drop.",
        target.name,
        suspects(disputed["row"], detail, outvoted.to_series()),
    )
