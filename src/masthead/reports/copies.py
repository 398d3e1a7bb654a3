"""The page of `dedup`: the largest clusters and the least alike copies, with their differences marked."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.spill import Held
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


@dataclass(frozen=True)
class _Texts:
    """Read a part at a time, since a cluster may have millions of rows."""

    parts: Sequence[Held[pl.DataFrame]]

    def at(self, places: pl.Series, *, hashed: bool = False) -> pl.Series:
        """The texts at these ascending places, or only their hashes."""
        rows, first, found = places.to_numpy(), 0, []
        for part in self.parts:
            own = rows[slice(*rows.searchsorted([first, first + len(part)]))] - first
            if len(own):
                texts = part.load(own).to_series()
                found.append(texts.hash() if hashed else texts)
            first += len(part)
        return pl.concat(found) if found else pl.Series(dtype=pl.UInt64 if hashed else pl.String)

    def one(self, place: int) -> str:
        return str(self.at(pl.Series([place]))[0])


def write_report(
    path: str | os.PathLike[str],
    name: str,
    verdict: str,
    parts: Sequence[Held[pl.DataFrame]],
    copies: Copies,
    settled: int,
    order: NDArray[np.int64],
) -> None:
    """The `parts` hold `settled` texts of another archive, then the archive's. `copies` are in `order`."""
    ranks, texts = np.flatnonzero(~copies.kept & (order >= settled)), _Texts(parts)
    dropped = pl.DataFrame(
        {"place": order[ranks], "kept": order[copies.cluster[ranks]], "similarity": copies.similarity[ranks]}
    )
    sizes = dropped.group_by("kept").len()
    largest = sizes.sort("len", "kept", descending=[True, False])["kept"].head(_CLUSTERS)
    edited = dropped.filter(pl.col("similarity") < 1)
    closest = edited.bottom_k(_LEAST_ALIKE, by=["similarity", "place"]).sort("similarity", "place")
    members = dropped.filter(pl.col("kept").is_in(largest.implode())).sort("place")
    members = members.with_columns(hash=texts.at(members["place"], hashed=True))
    write_page(
        path,
        "copies.html",
        kind="Copies",
        title=name,
        verdict=verdict,
        rows=len(order) - settled,
        copies=len(dropped),
        edited=len(edited),
        clusters=len(sizes),
        largest=[_cluster(members.filter(kept=kept), texts, settled) for kept in largest],
        least_alike=[
            _cluster(each.with_columns(hash=pl.lit(None, pl.UInt64)), texts, settled)
            for each in closest.iter_slices(1)
        ],
    )


def _cluster(members: pl.DataFrame, texts: _Texts, settled: int) -> Cluster:
    kept = members["kept"][0]
    text = texts.one(kept)
    versions = (
        members.filter(pl.col("hash").ne_missing(pl.lit(pl.Series([text]).hash()[0], pl.UInt64)))
        .group_by("hash")
        .agg(pl.min("place", "similarity"), pl.len())
        .sort("similarity", "place")
    )
    shown = [
        Version(place - settled + 1, rows, similarity, differences(text, texts.one(place)))
        for _, place, similarity, rows in versions.head(_VERSIONS).iter_rows()
    ]
    row = kept - settled + 1 if kept >= settled else None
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
