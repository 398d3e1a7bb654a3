"""What every job costs before its input matters."""

import os
import shutil
from functools import partial
from typing import Any
from unittest.mock import patch

import polars as pl

import masthead
from benchmarks.bench import MASTHEAD, Bench, Table, seconds, timed, timed_command
from masthead.jobs.demo import SAMPLE


def start_up(bench: Bench) -> Table:
    """On the bundled sample: ten stories for `predict`, `dedup`, `evaluate` and `check`, and else all 421
    stories or 120 posts. A first run starts with no compiled kernel at all; jobs share most of them, so only
    one job pays this in full. Later runs are the best of three."""
    folder = shutil.copytree(SAMPLE, bench.scratch / "sample")
    stories, posts, ten, model = (
        folder / name for name in ("stories.csv", "posts.csv", "ten.csv", "m.masthead")
    )
    rows = pl.read_csv(stories)
    rows.tail(10).write_csv(ten)
    masthead.train(rows.head(300), "section", output=model)
    jobs: list[tuple[str, list[Any], dict[str, Any]]] = [
        ("train", [stories], {"target": "section", "output": folder / "new.masthead"}),
        ("predict", [model, ten], {}),
        ("evaluate", [model, ten], {}),
        ("compare", [stories], {"target": "comments"}),
        ("check", [ten], {"target": "section"}),
        ("dedup", [ten], {}),
        ("words", [stories], {}),
        ("hashtags", [posts], {}),
        ("portraits", [model, posts], {}),
        ("recommend", [stories], {"history": folder / "readers.csv"}),
        ("demo", [], {"output": folder / "demo"}),
    ]
    table = []
    for name, arguments, options in jobs:
        words = [MASTHEAD, name, *arguments, *(f"--{key}={value}" for key, value in options.items())]
        with patch.dict(os.environ, NUMBA_CACHE_DIR=str(bench.scratch / name)):
            first, later = timed_command(*words, repeats=1), timed_command(*words)
        in_python, _ = timed(partial(getattr(masthead, name), *arguments, **options))
        table.append([f"`{name}`", *map(seconds, (first.seconds, later.seconds, in_python))])
    return Table("Small inputs, and the first run", ["Job", "First run", "Later runs", "Python, warm"], table)


CASES = [start_up]
