"""Millions of posts: time, memory, growth, and a cluster."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import polars as pl
import psutil

import masthead
from benchmarks.bench import MASTHEAD, Bench, Table, Usage, seconds, timed_command
from benchmarks.splicing import spliced_headlines, write_posts

_STREAMED = ("predict", "hashtags", "portraits", "words", "dedup")
_CHAIN = ("dedup", "words", "portraits")


class _Commands:
    """Runs commands on files of the scratch folder, once their kernels are compiled."""

    def __init__(self, bench: Bench) -> None:
        self.folder, self.real = bench.scratch, bench.read("weibo_posts")
        self.model = self.folder / "topics.masthead"
        masthead.train(bench.train_and_test("weibo_topics")[0], "label", output=self.model)
        (self.folder / "spill").mkdir()
        warm = self.posts(20_000)
        for name in _STREAMED:
            self.streamed(name, warm)

    def posts(self, rows: int, joined: int = 1) -> Path:
        return write_posts(self.real, rows, self.folder / f"posts-{rows}-{joined}.parquet", joined=joined)

    def streamed(self, name: str, posts: Path, *flags: object) -> Usage:
        model = [self.model] * (name in ("predict", "portraits"))
        return self.run(
            name, *model, posts, "-o", self.folder / "out.parquet", "--scratch", self.folder / "spill", *flags
        )

    def run(self, *words: object) -> Usage:
        return timed_command(MASTHEAD, *words, repeats=1)


def _gigabytes(usage: Usage) -> str:
    return f"{usage.megabytes / 1000:.1f} GB"


@contextmanager
def _largest_size(folder: Path) -> Iterator[list[int]]:
    largest, over = [0], threading.Event()

    def watch() -> None:
        while not over.wait(0.5):
            with suppress(OSError):  # a file that has just gone
                largest[0] = max(largest[0], sum(path.stat().st_size for path in folder.glob("*/*")))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield largest
    finally:
        over.set()
        watcher.join()


def twenty_million(bench: Bench) -> Table:
    """Whole commands with their defaults, Parquet in and out, one run each. Each post is spliced from a third
    each of three weibo_posts of about the same time, and there is a user for every 200 posts."""
    commands = _Commands(bench)
    posts, rows, total = commands.posts(20_000_000), [], 0.0
    for name in _CHAIN:
        with _largest_size(commands.folder / "spill") as disk:
            usage = commands.streamed(name, posts)
        total += usage.seconds
        rows.append([f"`{name}`", seconds(usage.seconds), _gigabytes(usage), f"{disk[0] / 1e9:.1f} GB"])
    rows.append(["All three", f"**{total / 60:.1f} minutes**", "", ""])
    return Table("Scale: twenty million posts", ["Command", "Time", "Peak memory", "Temporary files"], rows)


def growth(bench: Bench) -> Table:
    """Whole commands, start-up included, one run each, on spliced posts or spliced tnews_headlines. More
    labels are made by splitting each at random. `recommend` has 20 reads a reader among 20,000 articles."""
    commands, real, rows = _Commands(bench), bench.read("tnews_headlines"), []
    folder = commands.folder

    def grow(name: str, what: str, run: Callable[[Path], Usage], files: list[Path]) -> None:
        small, large = map(run, files)
        ratio = f"{large.seconds / small.seconds:.1f}x"
        rows.append(
            [f"`{name}`", what, seconds(small.seconds), seconds(large.seconds), ratio, _gigabytes(large)]
        )

    def saved(table: pl.DataFrame) -> Path:
        table.write_parquet(path := folder / f"{len(list(folder.iterdir()))}.parquet")
        return path

    def headlines(count: int, split: int = 1) -> Path:
        return saved(spliced_headlines(real["title"], real["label"], count, split=split))

    def learn(name: str, *flags: object) -> Callable[[Path], Usage]:
        return lambda path: commands.run(name, path, "--target", "label", *flags)

    same = pl.read_parquet(commands.posts(1_000_000)).with_columns(text=pl.col("text").first())
    for what, files in {
        "400,000 to 4 million posts": [commands.posts(400_000), commands.posts(4_000_000)],
        "100,000 posts, ten times as long": [commands.posts(100_000), commands.posts(100_000, joined=10)],
        "100,000 to a million identical posts": [saved(same.head(100_000)), saved(same)],
    }.items():
        for name in _STREAMED:
            grow(name, what, lambda path, name=name: commands.streamed(name, path), files)  # type: ignore[misc]

    train, some = learn("train", "-o", folder / "m.masthead"), [headlines(50_000), headlines(500_000)]
    grow("train", "500,000 to 5 million headlines", train, [some[1], headlines(5_000_000)])
    grow("train", "200,000 headlines, 15 to 150 labels", train, [headlines(200_000), headlines(200_000, 10)])
    masthead.train(real.head(10_000), "label", output=commands.model)
    for name, run in {
        "check": learn("check"),
        "compare": learn("compare"),
        "evaluate": lambda path: commands.run("evaluate", commands.model, path),
    }.items():
        grow(name, "50,000 to 500,000 headlines", run, some)

    articles, random = (
        saved(real.head(20_000).with_columns(id=pl.int_range(20_000))),
        np.random.default_rng(0),
    )
    histories = [
        saved(
            pl.DataFrame(
                {"user": np.arange(20 * readers) // 20, "id": random.integers(20_000, size=20 * readers)}
            )
        )
        for readers in (2000, 20_000)
    ]
    output = ["-o", folder / "out.parquet"]
    grow(
        "recommend",
        "2,000 to 20,000 readers",
        lambda path: commands.run("recommend", articles, "--history", path, *output),
        histories,
    )
    header = ["Command", "Input", "Time before", "Time after", "Ratio", "Peak memory after"]
    return Table("Scale: ten times the input", header, rows)


def workers(bench: Bench) -> Table:
    """Whole commands on 2 million spliced posts, with a scheduler and workers of one thread on loopback.
    The command itself shares the same two cores. Its own processor time, less that of a run on 20,000
    posts, is taken as the serial part. Bytes moved are the peak of temporary files and the traffic on
    loopback. The last column is an estimate, not a measurement: 500 times the serial part, plus 500 times
    the rest of the one-worker time over 50. It assumes storage that keeps up, and no limit of memory."""
    from distributed import LocalCluster

    commands = _Commands(bench)
    posts, warm, usages = commands.posts(2_000_000), commands.posts(20_000), {}
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    for count in (1, 2):
        with LocalCluster(
            n_workers=count,
            threads_per_worker=1,
            host="127.0.0.1",
            scheduler_kwargs=quiet,
            memory_limit=0,
            silence_logs=50,
            env={"POLARS_MAX_THREADS": "1"},
        ) as local:
            flags = ["--cluster", local.scheduler_address]
            for name in (*_CHAIN, "predict"):
                idle = [commands.streamed(name, warm, *flags) for _ in range(count)][-1]
                sent = psutil.net_io_counters().bytes_sent
                with _largest_size(commands.folder / "spill") as disk:
                    usage = commands.streamed(name, posts, *flags)
                moved = disk[0] + psutil.net_io_counters().bytes_sent - sent
                usages[name, count] = usage.seconds, usage.processor_seconds - idle.processor_seconds, moved
    rows = []
    for name in (*_CHAIN, "predict"):
        (one, serial, moved), (two, _, _) = usages[name, 1], usages[name, 2]
        estimate = 500 * (serial + (one - serial) / 50) / 60
        rows.append(
            [
                f"`{name}`",
                seconds(one),
                seconds(two),
                f"**{one / two:.2f}x**",
                f"{serial / one:.0%}",
                f"{moved / 2e6:.0f}",
                f"{estimate:.0f} minutes",
            ]
        )
    header = [
        "Command",
        "One worker",
        "Two",
        "Speed-up",
        "Serial share",
        "Bytes moved a post",
        "A billion posts on 50 (estimate)",
    ]
    return Table("Scale: Dask workers", header, rows)


CASES = [twenty_million, growth, workers]
