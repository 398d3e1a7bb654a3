"""How work on rows is spread over threads or a cluster, reported and cancelled."""

import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from masthead import notes
from masthead.errors import MastheadError

if TYPE_CHECKING:
    from masthead.archive.cluster import Cluster

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[str, int, int], None]
"""Called with what is being done, the steps finished and the steps in all."""

DEFAULT_BUDGET = 4 * 10**9
_THREAD_NAME = "masthead-worker"


@dataclass(frozen=True)
class Work:
    """What every job is run with. Only the seed may change a result."""

    threads: int | None = None
    seed: int = 0
    progress: Progress | None = None
    cancelled: Callable[[], bool] | None = None
    """Asked between steps; once it is true the job raises `concurrent.futures.CancelledError`."""
    memory: int | None = None
    """The user's budget in bytes; on a cluster, for each task."""
    cluster: "Cluster | None" = None

    def __post_init__(self) -> None:
        if self.threads is not None and self.threads < 1:
            raise MastheadError(f"--threads must be at least 1, not {self.threads}.")
        if not 0 <= self.seed < 2**32:
            raise MastheadError(f"--seed must lie between 0 and {2**32 - 1}, not {self.seed}.")

    @property
    def workers(self) -> int:
        if self.threads is not None:
            return self.threads
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

    @property
    def budget(self) -> int:
        return self.memory or DEFAULT_BUDGET

    def report(self, doing: str, done: int, total: int) -> None:
        if self.cancelled is not None and self.cancelled():
            raise CancelledError
        if self.progress is not None and doing:
            self.progress(doing, done, total)

    def map(self, task: Callable[[Item], Result], items: Sequence[Item], doing: str = "") -> Iterator[Result]:
        """The task's result for each item, in order."""
        return self._reported(self._results(task, items, 4 * self.workers), len(items), doing)

    def run(self, task: Callable[[Item], object], items: Sequence[Item], doing: str = "") -> None:
        """Like `map`, for a task that fills its own part of an array."""
        deque(self.map(task, items, doing), maxlen=0)

    def spread(
        self, task: "Callable[[Item, Work], Result]", items: Sequence[Item], doing: str = "", memory: int = 0
    ) -> Iterator[Result]:
        """Like `map`, for large tasks, which run on the cluster if there is one.

        So tasks, items and results must pickle and share nothing, and a task may be run twice. Each is given
        a `Work` of its own. No more run at once than the budget has room for, at `memory` bytes each.
        Their notes are added up and said at the end.
        """
        said = notes.Tallies()
        for result, tallies in self._reported(self._spread(task, items, memory), len(items), doing):
            notes.add_up(said, tallies)
            yield result
        notes.say(said)

    def check_shared(self, paths: list[Path]) -> None:
        if self.cluster is not None:
            self.cluster.check_shared(paths)

    def _spread(
        self, task: "Callable[[Item, Work], Result]", items: Sequence[Item], memory: int
    ) -> Generator[tuple[Result, notes.Tallies]]:
        alone = Work(1, self.seed, memory=self.memory)
        if self.cluster is not None:
            with self.cluster.running(partial(_noted, task, alone)) as submit:
                yield from _in_order(submit, items, ahead=3 * self.cluster.threads)
            return
        # Half of the budget is left to whoever collects the results.
        room = min(self.budget // 2 // max(memory, 1), 2 * self.workers)
        if len(items) < self.workers or room < 2:  # the threads then work within each task
            inner = self if len(items) == 1 else replace(self, progress=None)
            yield from map(partial(_noted, task, inner), items)
        else:
            inner = replace(alone, cancelled=self.cancelled)
            yield from self._results(partial(_noted, task, inner), items, ahead=room - 1)

    def _reported(self, results: Generator[Result], total: int, doing: str) -> Iterator[Result]:
        self.report(doing, 0, total)
        with closing(results):  # which stops the tasks that are ahead
            for done, result in enumerate(results, start=1):
                self.report(doing, done, total)
                yield result

    def _results(
        self, task: Callable[[Item], Result], items: Sequence[Item], ahead: int
    ) -> Generator[Result]:
        # A task that waited for tasks of its own could leave no thread to run them.
        if min(self.workers, len(items)) <= 1 or threading.current_thread().name.startswith(_THREAD_NAME):
            return (task(item) for item in items)
        pool = _pool(self.workers, os.getpid())
        return _in_order(lambda item: pool.submit(task, item), items, ahead)


def _noted(task: Callable[[Item, Work], Result], work: Work, item: Item) -> tuple[Result, notes.Tallies]:
    with notes.gathered() as tallies:
        return task(item, work), tallies


@functools.cache
def _pool(workers: int, process: int) -> Executor:
    """Kept, as new threads cost as much as predicting thousands of rows. A forked process has its own."""
    return ThreadPoolExecutor(workers, _THREAD_NAME)


def _first_result(pending: deque[Future[Result]]) -> Result:
    """It stays pending while it is awaited, since Ctrl-C most likely comes then."""
    result = pending[0].result()
    pending.popleft()
    return result


def _in_order(
    submit: Callable[[Item], Future[Result]], items: Sequence[Item], ahead: int
) -> Generator[Result]:
    """`Executor.map`, except that only `ahead` results ever wait in memory."""
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(submit(item))
            if len(pending) > ahead:
                yield _first_result(pending)
        while pending:
            yield _first_result(pending)
    finally:
        # After an error or a cancel, no task may still be at work when the caller cleans up.
        wait([future for future in pending if not future.cancel()])
