"""The desk: its models, archives, runs and dictionary, all kept in one folder."""

import threading
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import polars as pl

from masthead import notes
from masthead.archive.executor import Progress
from masthead.archive.writing import write_table
from masthead.jobs.desk.archives import Archives, Upload
from masthead.jobs.desk.asking import AnyJob, Portraits, Predict, Recommend, Train
from masthead.jobs.desk.hearing import heard
from masthead.jobs.desk.models import SUFFIX, Served, Shelf
from masthead.jobs.desk.records import make_folder
from masthead.jobs.desk.runs import Run, Runs
from masthead.jobs.desk.similar import Neighbours
from masthead.text.dictionary import read_dictionary

_SAMPLE_FILES = ("readers.csv", "posts.csv", "stories.csv")
_SAMPLE_TARGETS = ("section", "comments", "lean")


class Dictionary:
    """The words that editors approved, as a table that `--dictionary` and `--known` read."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()

    def words(self) -> list[str]:
        return list(read_dictionary(self._path)) if self._path.exists() else []

    def table(self) -> pl.DataFrame:
        return pl.DataFrame({"word": self.words()}, schema={"word": pl.String})

    def change(self, add: Iterable[str], remove: Iterable[str]) -> list[str]:
        with self._lock:
            words = sorted({*self.words(), *(" ".join(word.split()) for word in add)} - {*remove, ""})
            make_folder(self._path.parent)
            if words:
                write_table(pl.DataFrame({"word": words}), self._path)
            else:
                self._path.unlink(missing_ok=True)
            return words


class Desk:
    def __init__(self, home: Path, models: Sequence[Path] = ()) -> None:
        """Nothing is written until there is something to keep. Given `models` hide the sample's."""
        self.home = home
        self.models = Shelf(models, home / "models", None if models else home / "sample")
        self.archives = Archives(home / "archives")
        self.runs = Runs(home / "runs")
        self.dictionary = Dictionary(home / "dictionary.jsonl")
        self.neighbours = Neighbours(self.archives)
        self._naming = threading.Lock()

    def offer_sample(self, progress: Progress | None = None) -> None:
        """Unless the desk has the user's own models, bring in what it lacks of the sample and its models."""
        from masthead.jobs.demo import SAMPLE
        from masthead.jobs.train import train

        folder = self.home / "sample"
        if any(path.parent != folder for path in self.models.paths().values()):
            return
        learnt = {served.model.target for served in self.models.all()}
        if not (untrained := [target for target in _SAMPLE_TARGETS if target not in learnt]):
            return
        notes.tell("No models yet, so training three on the sample of invented stories.")
        present = {upload.name for upload in self.archives.newest_first() if upload.sample}
        for name in (name for name in _SAMPLE_FILES if name not in present):
            self.archives.admit(self.archives.new_id(), SAMPLE / name, name, {}, sample=True)
        with heard():
            for target in untrained:
                output = make_folder(folder) / f"sample-{target}{SUFFIX}"
                train(SAMPLE / "stories.csv", target, output=output, progress=progress)

    def start(self, asked: AnyJob) -> Run:
        """What is named is looked up now, so that a slip is refused before it has waited its turn."""
        self.archives.get(asked.archive)
        if isinstance(asked, Predict | Portraits):
            self.models.get(asked.model)
        if isinstance(asked, Recommend):
            self.archives.get(asked.history)
        with self._naming:
            if isinstance(asked, Train):
                promised = [run.asked["name"] for run in self.runs.active() if run.job == "train"]
                name = asked.name or self.models.free_name(asked.target, promised)
                self.models.check_name(name, promised, replacing=asked.replace)
                asked = asked.model_copy(update={"name": name})
            return self.runs.start(asked.job, asked.archive, asked.model_dump(), partial(asked.run, self))

    def delete_archive(self, upload: Upload) -> None:
        """With the tables and reports that quote it. Its models stay: they hold none of its text."""
        for run in self.runs.newest_first():
            if upload.id in (run.archive, run.asked.get("history")):
                self.runs.delete(run.id)
        self.archives.delete(upload.id)

    def model_report(self, served: Served) -> Path:
        from masthead.reports.model import write_model_report

        path = make_folder(self.home / "reports") / f"{served.version}.html"
        if not path.exists():
            write_model_report(path, served.model)
        return path
