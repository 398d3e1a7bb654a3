"""What can be asked of the desk, and the library call behind each."""

from concurrent.futures import CancelledError
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

import polars as pl
from pydantic import BaseModel, ConfigDict, Field

from masthead.archive.table import Archive
from masthead.jobs.desk.archives import Upload
from masthead.jobs.desk.matching import model_for, with_roles_of
from masthead.tasks.model import named_apart
from masthead.tasks.options import Options
from masthead.tasks.task import Asking

if TYPE_CHECKING:
    from masthead.jobs.desk.home import Desk

Word = Annotated[str, Field(min_length=1, max_length=500)]


class Asked(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    archive: Word = Field(description="The id of an archive.")
    date_format: Word | None = Field(None, description="Such as `%d/%m/%Y`, where dates are ambiguous.")

    def run(self, desk: "Desk", report: Path, options: dict[str, Any]) -> pl.DataFrame | None:
        upload = desk.archives.get(self.archive)
        options = options | {"date_format": self.date_format}
        table = self._call(desk, upload, desk.archives.open(upload.id), report=report, **options)
        return cast(pl.DataFrame | None, table)

    def _call(self, desk: "Desk", upload: Upload, archive: Archive, **options: Any) -> Any:
        raise NotImplementedError


class Learning(Asked):
    """How to read the column to learn."""

    task: Literal["topic", "lean", "count"] | None = None
    separator: Word | None = Field(None, description="What stands between a story's tags.")
    missing: Word | None = Field(None, description="A label that means none.")

    def _choices(self) -> dict[str, Any]:
        return {"task": self.task, "separator": self.separator, "missing": self.missing}


class Check(Learning):
    job: Literal["check"]
    target: Word | None = None

    def _call(self, desk: "Desk", upload: Upload, archive: Archive, **options: Any) -> Any:
        from masthead.jobs.check import check

        targets = [archive.column(self.target)] if self.target else []
        return check(archive, targets, **self._choices(), **upload.options(targets), **options).lines()


class Train(Learning):
    job: Literal["train"]
    target: Word
    finer: Word | None = Field(None, description="A second target: a finer level under the first.")
    name: Word | None = Field(None, description="The model's name. By default, a free one like the target's.")
    replace: bool = Field(False, description="Whether a model of that name may be replaced.")
    holdout: Word | None = None
    use_dictionary: bool = Field(False, description="Keep the words of the desk's dictionary whole.")

    def _call(self, desk: "Desk", upload: Upload, archive: Archive, **options: Any) -> None:
        from masthead.jobs.train import train

        targets = [archive.column(name) for name in (self.target, self.finer) if name]
        if self.use_dictionary:
            options["dictionary"] = desk.dictionary.words() or None
        model = train(
            archive, targets, holdout=self.holdout, **self._choices(), **upload.options(targets), **options
        )
        if options["cancelled"]():
            raise CancelledError
        desk.models.put(str(self.name), model)


class Predict(Asked):
    job: Literal["predict"]
    model: Word
    explain: bool = False
    prefix: Annotated[str, Field(max_length=40)] = ""

    def _call(self, desk: "Desk", upload: Upload, archive: Archive, **options: Any) -> Any:
        del options["report"]
        model = model_for(desk.models.get(self.model), upload)
        completed, roles = with_roles_of(model, upload, archive)
        answers = model.answer(completed, Asking(explain=self.explain), cast(Options, roles | options))
        return archive.with_added(named_apart(answers, archive, self.prefix))


class Dedup(Asked):
    job: Literal["dedup"]
    threshold: float | None = None
    drop: bool = False
    prefix: Annotated[str, Field(max_length=40)] = ""

    def _call(self, desk: "Desk", upload: Upload, archive: Archive, **options: Any) -> Any:
        from masthead.jobs.dedup import dedup

        options |= self.model_dump(include={"threshold", "drop", "prefix"})
        return dedup(archive, **upload.options(), **options)


class Words(Asked):
    job: Literal["words"]
    since: Word | None = None
    top: Annotated[int, Field(ge=1, le=500)] = 30
    hide_known: bool = Field(False, description="Leave out the words of the desk's dictionary.")

    def _call(self, desk: "Desk", upload: Upload, archive: Archive, **options: Any) -> Any:
        from masthead.jobs.words import words

        known = (desk.dictionary.words() or None) if self.hide_known else None
        return words(archive, since=self.since, top=self.top, known=known, **upload.options(), **options)


class Portraits(Asked):
    job: Literal["portraits"]
    model: Word
    half_life: float | None = None

    def _call(self, desk: "Desk", upload: Upload, archive: Archive, **options: Any) -> Any:
        from masthead.jobs.portraits import portraits

        model = model_for(desk.models.get(self.model), upload)
        return portraits(model, archive, half_life=self.half_life, **upload.options(), **options)


class Recommend(Asked):
    job: Literal["recommend"]
    history: Word = Field(description="The id of an archive of who read what.")
    top: Annotated[int, Field(ge=1, le=100)] = 5

    def _call(self, desk: "Desk", upload: Upload, archive: Archive, **options: Any) -> Any:
        from masthead.jobs.recommend import recommend

        del options["report"]
        log, roles = desk.archives.open(self.history), desk.archives.get(self.history).roles
        reads = pl.DataFrame(
            {role: log.frame[roles[role]] for role in ("user", "id", "time") if role in roles}
        )
        history = Archive(reads, log.name)
        return recommend(archive, history=history, top=self.top, **upload.options(), **options)


AnyJob = Annotated[
    Check | Train | Predict | Dedup | Words | Portraits | Recommend, Field(discriminator="job")
]
