"""A trained model: everything that `predict` and `evaluate` need."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead import notes
from masthead.archive.executor import Work
from masthead.archive.reading import Source
from masthead.archive.table import Archive
from masthead.errors import MastheadError
from masthead.evaluation.result import Evaluation
from masthead.evaluation.splits import among
from masthead.features.stories import ALL_TEXT, StoryReader
from masthead.tasks.applying import answers_of
from masthead.tasks.diagnosis import Diagnosis
from masthead.tasks.labelled import Labelled
from masthead.tasks.model_file import read_model_file, write_model_file
from masthead.tasks.options import Options, archive_or_texts, given_roles, listed, open_archive, work_of
from masthead.tasks.recipes.recipe import Setting
from masthead.tasks.targets import target_column
from masthead.tasks.task import Asking, Choices, Predictor, Task
from masthead.text.folding import fingerprints


@dataclass(frozen=True, eq=False)
class Model:
    task: Task
    targets: tuple[str, ...]
    """The columns that it learnt: one, a coarse and a fine one, or none if outlets were rated."""
    choices: Choices
    recipe: str
    settings: dict[str, Setting]
    reader: StoryReader
    evaluation: Evaluation
    diagnosis: Diagnosis
    predictor: Predictor
    seen: NDArray[np.uint64]
    """Hashes of the training texts, sorted."""

    def __post_init__(self) -> None:
        if self.task.width != self.predictor.width:
            raise ValueError("the predictor does not fit the task")

    @property
    def target(self) -> str:
        """What to call the thing that it predicts."""
        return self.evaluation.target

    def predict(
        self,
        archive: Source | None = None,
        *,
        say: str | Iterable[str] | None = None,
        explain: bool = False,
        probabilities: bool = False,
        min_confidence: float | None = None,
        busy: float | None = None,
        prefix: str = "",
        **options: Unpack[Options],
    ) -> Any:
        """Every row and column of the archive, in order, plus the model's answers.

        `say` is one text or several, in place of an archive; so is a list of strings. `explain` adds the
        words behind each answer, and `probabilities` a column for each label. Answers under `min_confidence`
        are withheld. `busy` is the count whose chance `p_busy` gives. `prefix` goes before the added
        columns' names.

        Returns polars, or pandas with its index for pandas.
        """
        source = open_archive(archive_or_texts(archive, say), options)
        asking = Asking(explain, probabilities, min_confidence, busy)
        return source.with_added(named_apart(self.answer(source, asking, options), source, prefix))

    def answer(self, archive: Archive, asking: Asking, options: Options) -> pl.DataFrame:
        """Only the columns that `predict` adds."""
        return self.answer_stories(self.stories(archive, options), asking, work_of(options))

    def answer_stories(self, stories: pl.DataFrame, asking: Asking, work: Work) -> pl.DataFrame:
        if seen := int(among(fingerprints(stories[ALL_TEXT].drop_nulls(), work), self.seen).sum()):
            notes.tally("seen", seen, _seen_sentence, is_warning=True)
        return answers_of(self.predictor, self.task, stories, asking, work)

    def stories(self, archive: Archive, options: Options, reserved: Iterable[str] = ()) -> pl.DataFrame:
        """The archive as this model reads it. The columns `reserved` cannot stand in for a text."""
        return self.reader_for(archive, options, reserved).read(archive, options.get("date_format"))

    def reader_for(self, archive: Archive, options: Options, reserved: Iterable[str] = ()) -> StoryReader:
        barred = [name for name in reserved if name in archive.frame.columns] + listed(options.get("ignore"))
        return self.reader.for_archive(archive, given_roles(options), barred)

    def labelled(
        self, archive: Archive, targets: Sequence[str], ratings: Source | None, options: Options, work: Work
    ) -> Labelled:
        """The archive's rows on which this model can be scored."""
        if ratings is None and len(targets) != max(len(self.targets), 1):
            raise MastheadError(
                f"This model is scored on {notes.counted(max(len(self.targets), 1), '--target column')}."
            )
        column = target_column(archive, targets, ratings, self.choices, options)
        stories = self.stories(archive, options, targets)
        return self.task.usable(Labelled.of(stories, self.task.read_target(column), work))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, whole or not at all."""
        write_model_file(self, Path(path))

    def _title(self) -> str:
        rows = notes.counted(self.evaluation.training_rows, "row")
        return f"A {self.task.name} model for {self.target!r}: recipe {self.recipe}, trained on {rows}."

    def __repr__(self) -> str:
        return f"{self._title()}\n{self.evaluation!r}"

    def _repr_html_(self) -> str:
        return f"<p><b>{escape(self._title())}</b></p>{self.evaluation._repr_html_()}"


def _seen_sentence(rows: int) -> str:
    return f"The model trained on the text of {notes.counted(rows, 'row')}."


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model file. It holds only JSON and arrays, so loading runs no code."""
    return read_model_file(Path(os.path.expanduser(path)), Model)  # noqa: PTH111 - Path's own fails on `~draft`


ModelSource = Model | str | os.PathLike[str]


def open_model(model: ModelSource) -> Model:
    return model if isinstance(model, Model) else load(model)


def model_name(model: ModelSource | None, otherwise: str) -> str:
    """What to call a model: its file's name, if it has one."""
    return Path(model).name if isinstance(model, str | os.PathLike) else otherwise


def named_apart(added: pl.DataFrame, archive: Archive, prefix: str) -> pl.DataFrame:
    """The columns to add to an archive, with the prefix. None may take the name of one of its own."""
    added = added.rename(lambda name: prefix + name)
    if taken := [name for name in added.columns if name in archive.frame.columns]:
        raise MastheadError(
            f"There is already a column {taken[0]!r} in {archive.name}. "
            "Put a word before the new columns' names, as in --prefix new_."
        )
    return added
