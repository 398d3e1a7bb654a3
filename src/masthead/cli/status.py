"""Notes and the progress bar, on stderr."""

import logging
import sys
from typing import TYPE_CHECKING

from masthead import notes

if TYPE_CHECKING:
    from rich.progress import Progress

    from masthead.archive.executor import Progress as Report


class _Status(logging.Handler):
    """Prints notes while it is entered, and on a terminal draws a bar under them."""

    _bar: "Progress | None" = None

    @property
    def progress(self) -> "Report | None":
        return self._report if sys.stderr.isatty() else None

    def __enter__(self) -> None:
        self._said: set[str] = set()
        notes.logger.addHandler(self)
        # Why a run is slow matters only to someone who waits for it.
        notes.logger.setLevel(logging.DEBUG if sys.stderr.isatty() else logging.INFO)

    def __exit__(self, *_: object) -> None:
        self.clear()
        notes.logger.removeHandler(self)
        notes.logger.setLevel(logging.NOTSET)

    def emit(self, record: logging.LogRecord) -> None:
        # Every fold and every contender would say the same again.
        if (message := record.getMessage()) not in self._said:
            self._said.add(message)
            self.clear()
            print(message, file=sys.stderr)

    def silence_notes(self) -> None:
        notes.logger.setLevel(logging.ERROR)

    def clear(self) -> None:
        """Take the bar away, before anything else is written."""
        if self._bar is not None:
            self._bar.stop()
            self._bar = None

    def _report(self, doing: str, done: int, total: int) -> None:
        self.acquire()  # as for a note, which may come from another thread and takes the bar away
        try:
            self._draw(doing, done, total)
        finally:
            self.release()

    def _draw(self, doing: str, done: int, total: int) -> None:
        if self._bar is None:
            from rich import progress
            from rich.console import Console

            columns = (
                progress.SpinnerColumn(),
                "{task.description}",
                progress.BarColumn(),
                progress.TaskProgressColumn(),
            )
            self._bar = progress.Progress(
                *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._bar.add_task(doing)
            self._bar.start()
        self._bar.reset(self._bar.task_ids[0], description=doing, completed=done, total=total)


status = _Status()
