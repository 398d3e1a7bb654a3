"""Bringing each batch's texts together from the parts where they lie, and comparing them there."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.archive.spill import Held, Spill
from masthead.mining.copies.candidates import OPTIONS, Sketched, sorting
from masthead.mining.copies.clustering import Rules, cluster_batch
from masthead.mining.copies.grouping import BATCH_BYTES, Groups

_MOST_BATCHES = 128
"""In a shipment, which is one task."""
_SHIPMENTS_A_THREAD = 8
_ROOM_A_BYTE = 6
_ROW, _RANK, _BATCH, _GUEST, _OPTIONS = range(5)
"""The columns of a manifest, which lists the rows that a part must send."""


class Verdicts(NamedTuple):
    """On the rows that were found to be copies."""

    ranks: NDArray[np.int32]
    kept: NDArray[np.int32]
    similarity: NDArray[np.float64]


class _Parcel(NamedTuple):
    """Rows of one part."""

    manifest: Held[NDArray[Any]]
    places: Held[NDArray[Any]]
    texts: Held[pl.DataFrame]


def compare_batches(
    texts: Sequence[Held[pl.DataFrame]],
    column: str,
    sketched: Sequence[Sketched],
    manifests: Sequence[Held[NDArray[Any]]],
    batches: int,
    rules: Rules,
    work: Work,
    spill: Spill,
) -> Iterator[Verdicts]:
    """How batches are shared among shipments changes no verdict."""
    threads = work.workers if work.cluster is None else work.cluster.threads
    each = min(1 + batches // (_SHIPMENTS_A_THREAD * threads), _MOST_BATCHES)
    memory = _ROOM_A_BYTE * _MOST_BATCHES * BATCH_BYTES
    parts = [_Parcel(*part) for part in zip(manifests, (s.places for s in sketched), texts, strict=True)]
    shipments: dict[int, list[_Parcel]] = defaultdict(list)
    files: list[Held[Any]] = []
    for parcels in work.spread(partial(_pack, column, each, spill), parts, "Gathering alike texts", memory):
        for number, parcel in parcels:
            shipments[number].append(parcel)
        files += parcels[0][1] if parcels else []
    for part in parts:
        part.manifest.discard()
        part.places.discard()
    yield from work.spread(
        partial(_compare, rules), list(shipments.values()), "Comparing alike texts", memory
    )
    for held in files:
        held.discard()


def manifests_of(
    sizes: Sequence[int], ranks: NDArray[np.int32], options: NDArray[np.int32], groups: Groups, spill: Spill
) -> list[Held[NDArray[Any]]]:
    """For parts of these sizes. A guest's one option is the root of its tree."""
    visiting = np.zeros(len(ranks), np.bool_)
    visiting[groups.guests] = True
    visitors = pl.DataFrame({"rank": groups.guests, "host": groups.hosts})
    manifests = []
    for first, last in pairwise(np.cumsum([0, *sizes])):
        own = ranks[first:last]
        rows = np.flatnonzero(groups.batches[own] >= 0)
        sent = own[rows]
        manifest = np.zeros((len(rows), _OPTIONS + OPTIONS), np.int32)
        manifest[:, _ROW], manifest[:, _RANK], manifest[:, _BATCH] = rows, sent, groups.batches[sent]
        manifest[:, _OPTIONS:] = options[sent]
        if len(away := np.flatnonzero(visiting[sent])):
            visits = pl.DataFrame({"at": away, "rank": sent[away]}).join(visitors, on="rank")
            guests = manifest[visits["at"].to_numpy()]
            roots = groups.roots[guests[:, _RANK]]
            guests[:, _BATCH], guests[:, _GUEST], guests[:, _OPTIONS:] = visits["host"].to_numpy(), 1, -1
            guests[:, _OPTIONS] = np.where(roots == guests[:, _RANK], -1, roots)
            manifest = np.concatenate([manifest, guests])
        manifests.append(spill.hold(manifest))
    return manifests


def _pack(column: str, each: int, spill: Spill, part: _Parcel, _: Work) -> list[tuple[int, _Parcel]]:
    """The part's parcel for each shipment of `each` batches."""
    manifest = part.manifest.load()
    manifest = manifest[sorting(manifest[:, _BATCH])]
    rows, numbers = manifest[:, _ROW], manifest[:, _BATCH] // each
    held = (
        spill.hold(manifest),
        spill.hold(part.places.load(rows)),
        spill.hold(part.texts.load(rows, [column])),
    )
    return [
        (int(numbers[span[0]]), _Parcel(held[0].within(*span), held[1].within(*span), held[2].within(*span)))
        for span in _runs(numbers)
    ]


def _compare(rules: Rules, parcels: Sequence[_Parcel], _: Work) -> Verdicts:
    manifest = np.concatenate([parcel.manifest.load() for parcel in parcels])
    places = np.concatenate([parcel.places.load() for parcel in parcels])
    texts = pl.concat([parcel.texts.load().to_series() for parcel in parcels], rechunk=True)
    order = sorting(manifest[:, _RANK])
    order = order[sorting(manifest[order, _BATCH])]
    manifest, places, texts = manifest[order], places[order], texts.gather(order)
    ranks = manifest[:, _RANK].copy()
    kept, similarity = ranks.copy(), np.ones(len(ranks))
    for first, last in _runs(manifest[:, _BATCH]):
        own, options = ranks[first:last], manifest[first:last, _OPTIONS:]
        leaders, similarity[first:last] = cluster_batch(
            rules, texts[first:last], places[first:last], own, options
        )
        kept[first:last] = own[leaders]
    # A guest's own batch decides about it, but every link counts in a chain.
    copies = (kept != ranks) & (rules.chained | (manifest[:, _GUEST] == 0))
    return Verdicts(ranks[copies], kept[copies], similarity[copies])


def _runs(values: NDArray[np.int32]) -> Iterator[tuple[int, int]]:
    return pairwise(np.flatnonzero(np.diff(values, prepend=-1, append=-1)).tolist())
