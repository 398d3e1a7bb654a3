"""A trained model: everything that `predict` and `evaluate` need."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead import notes
from masthead.archive.reading import Source
from masthead.archive.table import Archive
from masthead.errors import MastheadError
from masthead.evaluation.result import Evaluation
from masthead.evaluation.splits import among
from masthead.features.stories import ALL_TEXT, StoryReader
from masthead.tasks.applying import answers_of
from masthead.tasks.labelled import Labelled, without
from masthead.tasks.model_file import read_model_file, write_model_file
from masthead.tasks.options import Options, archive_or_texts, given_roles, listed, open_archive, work_of
from masthead.tasks.recipes.recipe import Setting
from masthead.tasks.task import Asking, Predictor, Task
from masthead.tasks.training import try_on
from masthead.text.folding import fingerprints


@dataclass(frozen=True, eq=False)
class Model:
    task: Task
    target: str
    missing: tuple[str, ...]
    """Values of the target that mean there is none."""
    recipe: str
    settings: dict[str, Setting]
    reader: StoryReader
    evaluation: Evaluation
    predictor: Predictor
    seen: NDArray[np.uint64]
    """Hashes of the training texts, sorted."""

    def __post_init__(self) -> None:
        if self.task.width != self.predictor.width:
            raise ValueError("the predictor does not fit the task")

    def predict(
        self,
        archive: Source | None = None,
        *,
        say: str | Iterable[str] | None = None,
        explain: bool = False,
        probabilities: bool = False,
        min_confidence: float | None = None,
        prefix: str = "",
        **options: Unpack[Options],
    ) -> Any:
        """Every row and column of the archive, in order, plus the model's answers.

        `say` is one text or several, in place of an archive; so is a list of strings. `explain` adds the
        words behind each answer, and `probabilities` a column for each label. Answers under `min_confidence`
        are withheld. `prefix` goes before the added columns' names.

        Returns polars, or pandas with its index for pandas.
        """
        source = archive_or_texts(archive, say, options)
        asking = Asking(explain, probabilities, min_confidence)
        return source.with_added(self.answer(source, asking, prefix, options))

    def answer(self, archive: Archive, asking: Asking, prefix: str, options: Options) -> pl.DataFrame:
        """Only the columns that `predict` adds."""
        work, stories = work_of(options), self._stories(archive, options)
        added = answers_of(self.predictor, self.task, stories, asking, work).rename(
            lambda name: prefix + name
        )
        if taken := [name for name in added.columns if name in archive.frame.columns]:
            raise MastheadError(
                f"There is already a column {taken[0]!r} in {archive.name}. "
                "Put a word before the new columns' names, as in --prefix new_."
            )
        if seen := int(among(fingerprints(stories[ALL_TEXT].drop_nulls(), work), self.seen).sum()):
            notes.warn(
                f"The model trained on the text of {seen:,} of these {notes.counted(len(stories), 'row')}."
            )
        return added

    def evaluate(
        self, archive: Source, *, target: str | None = None, **options: Unpack[Options]
    ) -> Evaluation:
        """Scores on the archive's labelled rows, without those whose text the model trained on."""
        work, source = work_of(options), open_archive(archive, options)
        try:
            column = source.frame[source.column(target or self.target)]
        except MastheadError as error:
            raise MastheadError(f"{error} Name the column of right answers with --target.") from None
        stories = self._stories(source, options, reserved=[column.name])
        rows = Labelled.of(stories, self.task.read_target(without(column, self.missing)), work)
        trial = try_on(self.task, self.predictor, self.seen, rows, work)
        return trial.evaluation(self.task, column.name, self.evaluation.training_rows)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, whole or not at all."""
        write_model_file(self, Path(path))

    def _stories(
        self, archive: Archive, options: Mapping[str, Any], reserved: Iterable[str] = ()
    ) -> pl.DataFrame:
        if archive.bare_texts:
            reader = self.reader.for_bare_texts(archive.frame.columns[0])
        else:
            reader = self.reader.for_archive(
                archive, given_roles(options), [*reserved, *listed(options.get("ignore"))]
            )
        return reader.read(archive, options.get("date_format"))

    def _title(self) -> str:
        rows = notes.counted(self.evaluation.training_rows, "row")
        return f"A {self.task.name} model for {self.target!r}: recipe {self.recipe}, trained on {rows}."

    def __repr__(self) -> str:
        return f"{self._title()}\n{self.evaluation!r}"

    def _repr_html_(self) -> str:
        return f"<p><b>{escape(self._title())}</b></p>{self.evaluation._repr_html_()}"


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model file. It holds only JSON and arrays, so loading runs no code."""
    return read_model_file(Path(path), Model)


ModelSource = Model | str | os.PathLike[str]


def open_model(model: ModelSource) -> Model:
    return model if isinstance(model, Model) else load(model)
