"""Labels with too few rows to learn or to test."""

from collections.abc import Iterator

import polars as pl

from masthead.audit.finding import Finding, quoted, some_of, suspects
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
        yield Finding(
            "rare",
            "warning" if target.shape == "label" else "note",
            f"Fewer than {_FEWEST} rows for {counted(len(labels), 'label')} of {quoted(target.name)}: "
            f"{some_of(map(quoted, labels))}.",
            "Add rows, merge each into a broader label, or leave it out with --missing.",
            target.name,
            suspects(rare["row"], "rows with '" + rare["label"] + "': " + rare["size"].cast(pl.String)),
        )
