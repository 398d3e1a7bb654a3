"""Finding copies."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import masthead
from benchmarks.bench import THREADS, Bench, Table, seconds, timed, times_as_fast

_HASHES = 128
_THRESHOLD = 0.8
_POSTS_TO_A_SKETCHED_ONE = 25


def _character_shingles(text: str) -> list[str]:
    return [text[at : at + 3] for at in range(max(len(text) - 2, 1))]


def _word_shingles(text: str) -> list[str]:
    words = re.findall(r"\w+", text)
    return [" ".join(words[at : at + 3]) for at in range(max(len(words) - 2, 1))]


def _clusters(rows: int, pairs: Iterable[tuple[int, int]]) -> NDArray[Any]:
    ends = np.array(list(pairs), np.int64).reshape(-1, 2).T
    graph = coo_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(rows, rows))
    return np.asarray(connected_components(graph, directed=False)[1])


def _rensa(shingles: Iterable[list[str]], bands: int, least: float) -> NDArray[Any]:
    from rensa import RMinHash, RMinHashLSH

    sketches = RMinHash.from_token_sets(shingles, _HASHES, 0)
    index = RMinHashLSH(_THRESHOLD, _HASHES, bands)
    index.insert_many(sketches)
    pairs = (
        (row, other)
        for row, others in enumerate(index.query_all(sketches))
        for other in others
        if other < row and sketches[row].jaccard(sketches[other]) >= least
    )
    return _clusters(len(sketches), pairs)


def _rensa_flags(texts: Sequence[str]) -> Any:
    from rensa import RMinHash, RMinHashLSH

    matrix = RMinHash.digest_matrix_from_token_sets_rho(map(_character_shingles, texts), _HASHES, 0)
    return RMinHashLSH(_THRESHOLD, _HASHES, 8).query_duplicate_flags_matrix_one_shot(matrix)


def _datasketch(texts: Sequence[str]) -> NDArray[Any]:
    from datasketch import MinHash, MinHashLSH

    shingles = ([each.encode() for each in _character_shingles(text)] for text in texts)
    index, pairs = MinHashLSH(_THRESHOLD, _HASHES), []
    for row, sketch in enumerate(MinHash.generator(shingles, num_perm=_HASHES)):
        pairs += [(row, other) for other in index.query(sketch)[:1]]
        index.insert(row, sketch, check_duplication=False)
    return _clusters(len(texts), pairs)


def _pair_scores(groups: pl.Series, clusters: Any) -> tuple[float, float, float]:
    def pairs(*keys: Any) -> int:
        sizes = np.unique(np.column_stack(keys), axis=0, return_counts=True)[1]
        return int((sizes * (sizes - 1) // 2).sum())

    found, true, right = pairs(clusters), pairs(groups), pairs(groups, clusters)
    return right / found, right / true, 2 * right / (found + true)


def accuracy(bench: Bench) -> Table:
    """Pairs of rows that share a cluster, against the pairs planted in planted_copies. Masthead has its
    defaults. Its rules were written while reading the misses among the even-numbered groups, so the last
    column scores the odd-numbered ones alone. rensa has 128 hashes of three characters (posts) or three
    words (articles) of folded text, and merges rows that share one of 16 bands. Tuned, it has 64 bands
    and merges sketches that are 0.35 alike. This data has no different stories that look alike, which so
    low a threshold would merge.
    """
    rows = []
    for (kind,), planted in bench.read("planted_copies").group_by("kind", maintain_order=True):
        texts, groups = planted["text"], planted["group"]
        cut = _character_shingles if kind == "post" else _word_shingles
        shingles = [cut(re.sub(r"\W+", " ", unicodedata.normalize("NFKC", text).lower())) for text in texts]
        found = {
            f"`{method}`": masthead.dedup(texts, method=method, threads=THREADS)["cluster"].to_numpy()
            for method in ("minhash", "simhash")
        }
        found |= {"rensa": _rensa(shingles, 16, 0), "rensa, tuned": _rensa(shingles, 64, 0.35)}
        odd = groups % 2 == 1
        for name, clusters in found.items():
            unseen = _pair_scores(groups.filter(odd), clusters[odd.to_numpy()])[2]
            rows.append([f"{kind}s", name, *_pair_scores(groups, clusters), unseen])
    return Table("Copies: accuracy", ["Texts", "Method", "Precision", "Recall", "F1", "F1, odd groups"], rows)


def speed(bench: Bench) -> Table:
    """From the texts of weibo_posts, in memory, to the answer. The peers' time includes cutting shingles in
    Python, since they take no text. rensa takes its quickest batch path, which samples shingles and only
    flags the rows that share a band: it verifies nothing and gives no clusters. datasketch is run on every
    25th post and its time multiplied by 25, which favours it. Masthead's is the best of three runs.
    """
    texts = bench.read("weibo_posts")["text"].drop_nulls()
    listed = texts.to_list()
    ours = timed(partial(masthead.dedup, texts, threads=THREADS))[0]
    simhash = timed(partial(masthead.dedup, texts, method="simhash", threads=THREADS), repeats=1)[0]
    rensa = timed(partial(_rensa_flags, listed), repeats=2)[0]
    datasketch = timed(partial(_datasketch, listed[::_POSTS_TO_A_SKETCHED_ONE]), repeats=1)[0]
    datasketch *= _POSTS_TO_A_SKETCHED_ONE
    rows = [
        ["`minhash`", seconds(ours), ""],
        ["`simhash`", seconds(simhash), ""],
        ["rensa", seconds(rensa), times_as_fast(ours, rensa)],
        ["datasketch", seconds(datasketch), times_as_fast(ours, datasketch)],
    ]
    return Table("Copies: speed", ["Method", "Time", "`minhash` is faster"], rows)


CASES = [accuracy, speed]
