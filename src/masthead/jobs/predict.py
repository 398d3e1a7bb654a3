"""`predict`: a model's answers for every row of an archive."""

import os
from collections.abc import Iterable
from typing import Any, Unpack

from masthead.archive.reading import Source
from masthead.jobs.writing import TableOutput
from masthead.tasks.model import ModelSource, open_model
from masthead.tasks.options import Options, archive_or_texts
from masthead.tasks.task import Asking


def predict(
    model: ModelSource,
    archive: Source | None = None,
    *,
    say: str | Iterable[str] | None = None,
    explain: bool = False,
    probabilities: bool = False,
    min_confidence: float | None = None,
    prefix: str = "",
    output: str | os.PathLike[str] | None = None,
    **options: Unpack[Options],
) -> Any:
    """`Model.predict`, for a model or its file. With `output`, the table is also written there."""
    asking = Asking(explain, probabilities, min_confidence)
    source = archive_or_texts(archive, say, options)
    destination = TableOutput(output, [*source.paths, model])
    added = open_model(model).answer(source, asking, prefix, options)
    destination.write(source.frame.hstack(added))
    return source.with_added(added)
