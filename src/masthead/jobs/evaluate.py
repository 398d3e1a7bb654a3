"""`evaluate`: a model's scores."""

from typing import Unpack

from masthead.archive.reading import Source
from masthead.evaluation.result import Evaluation
from masthead.tasks.model import ModelSource, open_model
from masthead.tasks.options import Options


def evaluate(
    model: ModelSource,
    archive: Source | None = None,
    *,
    target: str | None = None,
    **options: Unpack[Options],
) -> Evaluation:
    """Scores on the archive's labelled rows, or without an archive the model's own test.

    `target` names the column of right answers, if it is not called as it was in training.
    """
    opened = open_model(model)
    return opened.evaluation if archive is None else opened.evaluate(archive, target=target, **options)
