"""The page of `dedup`: the largest clusters and the least alike copies, with their differences marked."""

import os
import re
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.mining.copies import Copies
from masthead.reports.page import excerpt, write_page
from masthead.text.segmenting import UNSPACED

_CLUSTERS = 20
_VERSIONS = 4
_LEAST_ALIKE = 10
_LONGEST_COMPARED = 8000
"""In characters: marking differences can take quadratic time."""
_CONTEXT = 60
_PIECE = rf"[[\w]--[{UNSPACED}]]+|(?s:.)"


@dataclass(frozen=True)
class Version:
    row: int
    """The first with this text, counted from 1."""
    rows: int
    similarity: float
    parts: list[tuple[str, str]]
    """Runs that are `same`, `removed` from the kept text or `added` to it."""


@dataclass(frozen=True)
class Cluster:
    row: int | None
    """The kept row, or None if that is in the other archive."""
    text: str
    copies: int
    versions: list[Version]
    """The least alike of the copies that are not letter for letter the same."""
    more_versions: int


def write_report(
    path: str | os.PathLike[str],
    name: str,
    verdict: str,
    texts: pl.Series,
    copies: Copies,
    settled: int,
    order: NDArray[np.int64],
) -> None:
    """`texts` are `settled` rows of another archive, and then the archive's rows in this `order`."""
    numbers = np.concatenate([np.zeros(settled, np.int64), order + 1])
    table = pl.DataFrame(
        {"row": numbers, "text": texts, "kept": copies.cluster, "similarity": copies.similarity}
    )
    dropped = table.filter(~copies.kept & (numbers > 0))
    sizes = dropped.group_by("kept").len().sort("len", "kept", descending=[True, False])
    edited = dropped.filter(pl.col("similarity") < 1).sort("similarity", "row")

    def cluster(members: pl.DataFrame) -> Cluster:
        kept = members["kept"][0]
        return _cluster(int(numbers[kept]) or None, texts[kept], members)

    write_page(
        path,
        "copies.html",
        kind="Copies",
        title=name,
        verdict=verdict,
        rows=len(order),
        copies=len(dropped),
        edited=len(edited),
        clusters=len(sizes),
        largest=[cluster(dropped.filter(kept=kept)) for kept in sizes["kept"].head(_CLUSTERS)],
        least_alike=[cluster(edited[at]) for at in range(min(len(edited), _LEAST_ALIKE))],
    )


def _cluster(row: int | None, text: str, members: pl.DataFrame) -> Cluster:
    versions = (
        members.filter(pl.col("text") != text)
        .group_by("text")
        .agg(pl.min("row", "similarity"), pl.len())
        .sort("similarity", "row")
    )
    shown = [
        Version(first, rows, similarity, differences(text, version))
        for version, first, similarity, rows in versions.head(_VERSIONS).iter_rows()
    ]
    return Cluster(row, text, len(members), shown, len(versions) - len(shown))


def differences(kept: str, copy: str) -> list[tuple[str, str]]:
    """The copy as edits of the kept text, by words or by characters. Long runs are cut in the middle."""
    starts = pl.Series([excerpt(kept, _LONGEST_COMPARED), excerpt(copy, _LONGEST_COMPARED)])
    before, after = starts.str.extract_all(f"(?:{_PIECE}) ?").to_list()
    parts = []
    for change, first, last, new_first, new_last in SequenceMatcher(None, before, after, False).get_opcodes():
        old, new = "".join(before[first:last]), "".join(after[new_first:new_last])
        parts += [("same", old)] if change == "equal" else [("removed", old), ("added", new)]
    return [(kind, _shortened(run, _CONTEXT * (1 if kind == "same" else 3))) for kind, run in parts if run]


def _shortened(run: str, each_end: int) -> str:
    return re.sub(rf"^(.{{{each_end}}}).{{20,}}(.{{{each_end}}})$", r"\1 … \2", run)
