"""Long jobs, run one at a time in the background, with their progress, notes and results kept."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import polars as pl

from masthead.archive.reading import read_archive
from masthead.archive.writing import write_table
from masthead.errors import MastheadError
from masthead.jobs.desk.hearing import heard
from masthead.jobs.desk.records import AbsentError, Record, Records

MOST_WAITING = 20
CRASHED = "Masthead failed. The server's log says where."
_TABLE, _REPORT = "table.parquet", "report.html"


@dataclass(frozen=True)
class Run(Record):
    job: str
    archive: str
    asked: dict[str, Any]
    state: Literal["waiting", "running", "done", "failed", "cancelled", "interrupted"] = "waiting"
    doing: str = ""
    share: float | None = None
    """How much of `doing` is done."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: str | None = None
    rows: int | None = None
    """Of its table, if it made one."""
    has_report: bool = False

    @property
    def is_active(self) -> bool:
        return self.state in ("waiting", "running")


Job = Callable[[Path, dict[str, Any]], pl.DataFrame | None]
"""Called with the path for its report, and the options `progress` and `cancelled`."""


class Runs(Records[Run]):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, Run, "run")
        self._worker, self._lock = ThreadPoolExecutor(1, "masthead-run"), threading.RLock()
        for run in self.active():
            self.remember(replace(run, state="interrupted"))

    def active(self) -> list[Run]:
        return [run for run in self.newest_first() if run.is_active]

    def latest(self, job: str, archive: str) -> Run | None:
        return next((run for run in self.newest_first() if (run.job, run.archive) == (job, archive)), None)

    def start(self, name: str, archive: str, asked: dict[str, Any], job: Job) -> Run:
        if len(self.active()) >= MOST_WAITING:
            raise MastheadError(f"{MOST_WAITING} runs are waiting already. Wait for one, or cancel one.")
        run = self.save(Run(self.new_id(), time.time(), name, archive, asked))
        self._worker.submit(self._carry_out, run.id, job)
        return run

    def cancel(self, id: str) -> Run:
        """The run is cancelled at once. Its thread stops at the job's next step."""
        self._change(self.get(id).id, state="cancelled")
        return self.get(id)

    def delete(self, id: str) -> None:
        with self._lock:
            super().delete(id)

    def close(self) -> None:
        for run in self.active():
            self._change(run.id, state="interrupted")
        self._worker.shutdown(cancel_futures=True)

    def table(self, id: str) -> pl.DataFrame:
        if self.get(id).rows is None:
            raise AbsentError(f"Run {id!r} has no table.")
        return read_archive(self.folder(id) / _TABLE).frame

    def report(self, id: str) -> Path:
        if not self.get(id).has_report:
            raise AbsentError(f"Run {id!r} has no report.")
        return self.folder(id) / _REPORT

    def _is_over(self, id: str) -> bool:
        return id not in self._kept or not self._kept[id].is_active

    def _change(self, id: str, **changes: Any) -> None:
        with self._lock:
            if not self._is_over(id):
                self.remember(run := replace(self.get(id), **changes))
                if "state" in changes:
                    self.save(run)

    def _carry_out(self, id: str, job: Job) -> None:
        def progress(doing: str, done: int, total: int) -> None:
            self._change(id, doing=doing, share=done / total if total > 1 else None)

        if self._is_over(id):
            return
        report = self.folder(id) / _REPORT
        outcome: dict[str, Any]
        with heard() as said:
            try:
                self._change(id, state="running", doing="Reading")
                table = job(report, {"progress": progress, "cancelled": lambda: self._is_over(id)})
                outcome = {"state": "done", "has_report": report.exists()}
                if table is not None:
                    write_table(table, self.folder(id) / _TABLE)
                    outcome["rows"] = len(table)
            except CancelledError:
                return
            except MastheadError as error:
                outcome = {"state": "failed", "error": str(error)}
            except MemoryError:
                outcome = {"state": "failed", "error": "This machine has too little free memory for that."}
            except (Exception, pl.exceptions.PanicException):  # or the run would seem to go on for ever
                logging.getLogger(__name__).exception("Run %s failed.", id)
                outcome = {"state": "failed", "error": CRASHED}
        notes = [note for note in said.notes if str(report) not in note]
        self._change(id, notes=notes, warnings=said.warnings, **outcome)
