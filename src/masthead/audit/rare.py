"""Labels with too few rows to learn or to test."""

from collections.abc import Iterator

import polars as pl

from masthead.audit.finding import Finding, level_of, quoted, some_of, suspects
from masthead.audit.target import Target, label_pairs
from masthead.notes import counted

_FEWEST = 5


def find(target: Target) -> Iterator[Finding]:
    if target.shape == "count" or not target.learnable:
        return
    sized = label_pairs(target.values).with_columns(size=pl.len().over("label"))
    rare = sized.filter(pl.col("size") < _FEWEST).sort("size", "label", "row")
    if len(rare):
        labels = rare["label"].unique(maintain_order=True)
        wording = {size: counted(size, "row") for size in range(_FEWEST)}
        yield Finding(
            "rare",
            level_of(len(rare), len(sized)) if target.shape == "label" and not target.finer else "note",
            f"Found {counted(len(labels), 'label')} of {quoted(target.name)} with under {_FEWEST} rows, "
            f"too few to learn: {some_of(map(quoted, labels))}.",
            "Add rows, merge each into a broader label, or leave it out with --missing.",
            target.name,
            suspects(rare["row"], "'" + rare["label"] + "' is on " + rare["size"].replace_strict(wording)),
        )
