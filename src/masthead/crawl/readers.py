"""Reading saved pages on every core.

Extraction holds the interpreter's lock, so it takes processes. These are not multiprocessing's, which
on macOS and Windows run the user's script again, and which outlive a parent that is killed.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Generator
from contextlib import ExitStack, closing, suppress
from queue import SimpleQueue
from typing import TYPE_CHECKING

from masthead.crawl.documents import reason_of
from masthead.crawl.story import Story

if TYPE_CHECKING:
    from masthead.archive.executor import Work
    from masthead.crawl.selecting import Selection

_PAGES_WORTH_A_PROCESS = 16
_MOST_SECONDS_A_PAGE = 60
_DOING = "Reading pages"


def read_pages(paths: list[str], selection: "Selection", work: "Work") -> Generator[Story | str]:
    """For each path in order, its story or the reason that it has none."""
    count = min(work.workers, len(paths) // _PAGES_WORTH_A_PROCESS)
    if count < 2:
        yield from work.map(lambda path: _outcome(path, selection), paths, _DOING)
        return
    idle: SimpleQueue[_Reader] = SimpleQueue()

    def read(path: str) -> Story | str:
        reader = idle.get()
        try:
            return reader.read(path, selection)
        finally:
            idle.put(reader)

    with ExitStack() as readers:
        for _ in range(count):
            idle.put(readers.enter_context(closing(_Reader())))
        yield from work.map(read, paths, _DOING)


class _Reader:
    """A process that reads one page at a time. It ends when its input does."""

    def __init__(self) -> None:
        self._start()

    def _start(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )

    def read(self, path: str, selection: "Selection") -> Story | str:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests
        assert replies
        timer = threading.Timer(_MOST_SECONDS_A_PAGE, self._process.kill)
        timer.start()
        try:
            pickle.dump((path, selection), requests)
            requests.flush()
            outcome: Story | str = pickle.load(replies)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.close()
            self._start()
            return f"reading it crashed, or took more than {_MOST_SECONDS_A_PAGE} seconds"
        finally:
            timer.cancel()
        return outcome

    def close(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()


def _outcome(path: str, selection: "Selection") -> Story | str:
    from masthead.crawl.pages import read_page_file

    try:
        return read_page_file(path, selection)
    except Exception as error:  # whatever a parser raises on one page must not end the run
        return reason_of(error)


def _serve() -> None:
    # trafilatura loads this optional library, and NumPy with it, for a language check that is not used here.
    sys.modules["py3langid"] = None  # type: ignore[assignment]
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    with suppress(EOFError):
        while True:
            pickle.dump(_outcome(*pickle.load(sys.stdin.buffer)), replies)
            replies.flush()


if __name__ == "__main__":
    _serve()
