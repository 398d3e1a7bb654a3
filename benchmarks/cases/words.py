"""Rising and fading words."""

import re
from collections import Counter
from datetime import date
from functools import partial

import polars as pl

import masthead
from benchmarks.bench import MASTHEAD, THREADS, Bench, Table, seconds, timed, timed_command, times_as_fast

_METHODS = ["burst", "support", "pmi", "segmented"]
_FIRST = (100, 200, 300)
_START, _SINCE = date(2024, 6, 1), date(2025, 1, 1)
_POSTS_TO_A_COUNTED_ONE = 5


def precision(bench: Bench) -> Table:
    """The first rising words of weibo_searches from 2024-06-01, with `--since 2025-01-01`. A hit is in
    Sogou's list of new internet words, and in at least five times as large a share of the searches as before.
    That list lacks most true finds, and nearly all names of people. The default's settings were chosen on
    searches up to 2024-05-31.
    """
    searches = bench.read("weibo_searches").filter(pl.col("date") >= _START)
    before, since = (
        searches.filter(side)["title"] for side in (pl.col("date") < _SINCE, pl.col("date") >= _SINCE)
    )
    key = set(bench.read("known_new_words")["word"])

    def share(word: str, titles: pl.Series) -> float:
        return int(titles.str.contains(word, literal=True).sum()) / len(titles)

    rows = []
    for method in _METHODS:
        found = masthead.words(searches, since=_SINCE, top=max(_FIRST), method=method, threads=THREADS)
        rising = found.filter(trend="rising")["word"]
        hits = [word in key and share(word, since) >= 5 * share(word, before) for word in rising]
        rows.append([f"`{method}`", *(sum(hits[:first]) / first for first in _FIRST)])
    return Table("Words: precision", ["Method", *(f"First {first}" for first in _FIRST)], rows)


def _count_strings(texts: list[str]) -> int:
    counts: Counter[str] = Counter()
    for text in texts:
        for run in re.findall(r"\w+", text):
            counts.update(
                [run[at : at + length] for length in range(2, 8) for at in range(len(run) - length + 1)]
            )
    return len(counts)


def speed(bench: Bench) -> Table:
    """Whole commands on all of weibo_posts, from reading the file and leaving out copies to writing the
    table, the best of two runs. `Counter` only counts the strings of 2 to 7 characters between punctuation,
    in one process, on texts already in memory. It is run on every fifth post, to fit in memory, and its time
    is multiplied by five, which favours it.
    """
    texts = bench.read("weibo_posts")["text"].drop_nulls().gather_every(_POSTS_TO_A_COUNTED_ONE).to_list()
    peer = timed(partial(_count_strings, texts), repeats=1)[0] * _POSTS_TO_A_COUNTED_ONE
    command = [MASTHEAD, "words", bench.data / "weibo_posts.parquet", "-o", bench.scratch / "words.csv"]
    rows = []
    for method in _METHODS:
        use = timed_command(*command, "--method", method, "--threads", THREADS, repeats=2)
        rows.append(
            [
                f"`{method}`",
                seconds(use.seconds),
                f"{use.megabytes:,.0f} MB",
                times_as_fast(use.seconds, peer),
            ]
        )
    rows.append(["`collections.Counter`", seconds(peer), "", ""])
    return Table("Words: speed", ["Method", "Time", "Peak memory", "Faster"], rows)


CASES = [precision, speed]
