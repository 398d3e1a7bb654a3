"""What cases measure with."""

import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import polars as pl

Result = TypeVar("Result")

THREADS = 2
MASTHEAD = str(Path(sysconfig.get_path("scripts")) / "masthead")

# A child counts its parent's memory at the fork, so commands are started from this small process.
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
memory = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - start, memory, usage.ru_utime + usage.ru_stime)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Bench:
    data: Path
    scratch: Path
    """An empty folder that is removed after the case."""

    def read(self, name: str) -> pl.DataFrame:
        return pl.read_parquet(self.data / f"{name}.parquet")

    def train_and_test(self, name: str, split: str = "split") -> tuple[pl.DataFrame, pl.DataFrame]:
        rows = self.read(name)
        return rows.filter(pl.col(split) == "train"), rows.filter(pl.col(split) == "test")


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    """A float is shown to three places; give other forms as text."""

    def markdown(self) -> str:
        cells = [
            [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in self.rows
        ]
        return "\n".join(
            f"| {' | '.join(line)} |" for line in [self.header, ["---"] * len(self.header), *cells]
        )


@dataclass(frozen=True)
class Usage:
    seconds: float
    megabytes: float
    """Peak resident memory."""
    processor_seconds: float


def timed(work: Callable[[], Result], repeats: int = 3) -> tuple[float, Result]:
    """The shortest of several runs, in seconds, and the last one's result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def timed_command(*words: object, repeats: int = 3) -> Usage:
    """The quickest of several runs of a whole command, start-up included."""
    runs = []
    for _ in range(repeats):
        done = subprocess.run(
            [sys.executable, "-c", _LAUNCHER, *map(str, words)], capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(f"{words} failed:\n{done.stderr}")
        elapsed, memory, processor = map(float, done.stdout.split())
        runs.append(Usage(elapsed, memory / 1e6, processor))
    return min(runs, key=lambda run: run.seconds)


def seconds(value: float) -> str:
    return f"{value:.3g} s" if value < 1000 else f"{value:,.0f} s"


def times_as_fast(ours: float, theirs: float) -> str:
    return f"**{theirs / ours:.1f}x**"
