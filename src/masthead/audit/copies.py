"""Rows that copy an earlier row, titles that only look like copies, and copies whose labels disagree."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from masthead.audit.finding import Finding, level_of, quoted, suspects
from masthead.audit.subject import Subject
from masthead.audit.target import Target
from masthead.notes import counted


def find(subject: Subject) -> Iterator[Finding]:
    copies = subject.copies
    repeats = np.flatnonzero(~copies.kept)
    repeats = repeats[np.argsort(-copies.similarity[repeats], kind="stable")]
    if len(rows := repeats[~subject.in_series[repeats]]):
        similarity = pl.Series(copies.similarity[rows]).round(2).cast(pl.String)
        yield Finding(
            "copy",
            level_of(len(rows), len(subject.stories)),
            f"Found {counted(len(rows), 'row that copies', 'rows that copy')} an earlier row.",
            "Train keeps copies on one side of its test, but learns from each. "
            + (
                "List them with masthead dedup; its --drop would also remove the rows under 'series'."
                if subject.in_series.any()
                else "Remove them with masthead dedup --drop."
            ),
            subject.roles[subject.text_roles[-1]],
            suspects(rows, "copy of " + subject.names(copies.cluster[rows]) + ", similarity " + similarity),
        )
    if subject.in_series.any():
        firsts, sizes = np.unique(copies.cluster[subject.in_series], return_counts=True)
        largest = np.argsort(-sizes, kind="stable")
        yield Finding(
            "series",
            "note",
            f"Found {counted(len(firsts), 'title')} used on many days or months apart, "
            f"in {counted(int(sizes.sum()), 'row')}.",
            "If those rows are different stories, keep them, and add their bodies to tell them apart.",
            subject.roles["title"],
            suspects(
                firsts[largest], "the first of " + pl.Series([f"{size:,} rows" for size in sizes[largest]])
            ),
        )


def find_conflicts(subject: Subject, target: Target) -> Iterator[Finding]:
    if target.shape == "count" or subject.copies.kept.all():
        return
    labels = target.values.list.sort().list.join(", ") if target.shape == "tags" else target.values
    copies = subject.copies
    rows = pl.DataFrame({"row": np.arange(len(labels)), "cluster": copies.cluster, "label": labels})
    disputed = (
        rows.filter(~subject.in_series)
        .drop_nulls()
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
        f"Found {counted(disputed['cluster'].n_unique(), 'story', 'stories')} whose copies differ in "
        f"{quoted(target.name)}, in {counted(len(disputed), 'row')}.",
        "Decide which is right, and give it to every copy.",
        target.name,
        suspects(disputed["row"], detail, outvoted.to_series()),
    )
