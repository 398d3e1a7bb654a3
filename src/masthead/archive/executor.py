"""How work on rows is spread over threads, reported and cancelled."""

import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import TypeVar

from masthead.errors import MastheadError

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[str, int, int], None]
"""Called with what is being done, the steps finished and the steps in all."""

_THREAD_NAME = "masthead-worker"


@dataclass(frozen=True)
class Work:
    """What every job is run with. Only the seed may change a result."""

    threads: int | None = None
    seed: int = 0
    progress: Progress | None = None
    cancelled: Callable[[], bool] | None = None
    """Asked between steps; once it is true the job raises `concurrent.futures.CancelledError`."""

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

    def report(self, doing: str, done: int, total: int) -> None:
        if self.cancelled is not None and self.cancelled():
            raise CancelledError
        if self.progress is not None and doing:
            self.progress(doing, done, total)

    def map(self, task: Callable[[Item], Result], items: Sequence[Item], doing: str = "") -> Iterator[Result]:
        """The task's result for each item, in order."""
        self.report(doing, 0, len(items))
        for done, result in enumerate(self._results(task, items), start=1):
            self.report(doing, done, len(items))
            yield result

    def run(self, task: Callable[[Item], object], items: Sequence[Item], doing: str = "") -> None:
        """Like `map`, for a task that fills its own part of an array."""
        deque(self.map(task, items, doing), maxlen=0)

    def _results(self, task: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        # A task that waited for tasks of its own could leave no thread to run them.
        if min(self.workers, len(items)) <= 1 or threading.current_thread().name.startswith(_THREAD_NAME):
            return map(task, items)
        return _in_order(_pool(self.workers, os.getpid()), task, items, ahead=4 * self.workers)


@functools.cache
def _pool(workers: int, process: int) -> Executor:
    """Kept, as new threads cost as much as predicting thousands of rows. A forked process has its own."""
    return ThreadPoolExecutor(workers, _THREAD_NAME)


def _in_order(
    executor: Executor, task: Callable[[Item], Result], items: Sequence[Item], ahead: int
) -> Iterator[Result]:
    """`Executor.map`, except that only `ahead` results ever wait in memory."""
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(task, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        # After an error or a cancel, no task may still be at work when the caller cleans up.
        wait([future for future in pending if not future.cancel()])
