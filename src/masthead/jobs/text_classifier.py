"""Recipe `fast` behind scikit-learn's protocol."""

from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.archive.formats.values import to_series
from masthead.archive.reading import read_archive
from masthead.errors import MastheadError, unknown_name
from masthead.evaluation.calibration import softmax
from masthead.features.stories import ALL_TEXT
from masthead.tasks.applying import map_stories, outputs_of
from masthead.tasks.recipes import find_recipe
from masthead.tasks.recipes.recipe import Examples
from masthead.tasks.topic import MOST_LABELS, USUAL_SHARPNESS, Topic


class TextClassifier:
    """Plain texts to labels, in one fit, for pipelines and searches. scikit-learn itself is not needed.

    It holds no rows out, so `predict_proba` is not calibrated on your data as `masthead.train` is, and it
    gives a label even to a text that it knows nothing of.
    """

    def __init__(
        self,
        recipe: str = "fast",
        set: dict[str, Any] | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self.recipe, self.set, self.seed, self.threads = recipe, set, seed, threads

    def fit(self, X: Any, y: Any) -> Self:  # noqa: N803 - scikit-learn's names
        stories, (classes, truth) = _stories(X), _numbered(y)
        if len(stories) != len(truth):
            raise MastheadError(f"There are {len(stories):,} texts and {len(truth):,} labels.")
        if not 2 <= len(classes) <= MOST_LABELS:
            raise MastheadError(
                f"A model needs 2 to {MOST_LABELS:,} classes, and the labels have {len(classes):,}."
            )
        task = Topic(tuple(range(len(classes))), tuple(np.bincount(truth).tolist()))
        recipe = find_recipe("topic", self.recipe)
        fit = recipe.prepare(Examples(stories, truth, task), recipe.read_settings(self.set or {}), self._work)
        self.predictor_, self.classes_ = fit(np.arange(len(truth))), classes
        return self

    def predict(self, X: Any) -> NDArray[Any]:  # noqa: N803
        predictor = self._fitted
        best = map_stories(
            lambda chunk: predictor.outputs(chunk).values.argmax(axis=1),
            _stories(X),
            self._work,
            "",
            predictor,
        )
        return self.classes_.take(np.concatenate(best))

    def predict_proba(self, X: Any) -> NDArray[np.float64]:  # noqa: N803
        return softmax(self._scores(X).astype(np.float64), USUAL_SHARPNESS)

    def decision_function(self, X: Any) -> NDArray[np.float32]:  # noqa: N803
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:  # noqa: N803
        """Accuracy."""
        return float(np.average(self.predict(X) == np.asarray(y), weights=sample_weight))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"recipe": self.recipe, "set": self.set, "seed": self.seed, "threads": self.threads}

    def set_params(self, **parameters: Any) -> Self:
        for name, value in parameters.items():
            if name not in self.get_params():
                raise unknown_name("parameter", name, self.get_params())
            setattr(self, name, value)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        texts = InputTags(one_d_array=True, two_d_array=False, string=True)
        return Tags(
            "classifier", TargetTags(required=True), classifier_tags=ClassifierTags(), input_tags=texts
        )

    def __repr__(self) -> str:
        return (
            f"TextClassifier({', '.join(f'{name}={value!r}' for name, value in self.get_params().items())})"
        )

    @property
    def _work(self) -> Work:
        return Work(self.threads, self.seed)

    @property
    def _fitted(self) -> Any:
        if not hasattr(self, "predictor_"):
            raise MastheadError("This TextClassifier is not fitted yet. Call fit first.")
        return self.predictor_

    def _scores(self, texts: Any) -> NDArray[np.float32]:
        return outputs_of(self._fitted, _stories(texts), self._work).values


def _stories(texts: Any) -> pl.DataFrame:
    if isinstance(texts, str):
        raise MastheadError("Give a list of texts, not one string.")
    frame = read_archive(texts).frame
    if frame.width != 1:
        raise MastheadError(f"Give one column of texts, not {frame.width}. For a table, use masthead.train.")
    return frame.to_series().cast(pl.String).to_frame(ALL_TEXT)


def _numbered(labels: Any) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """The sorted classes, and each label's place among them."""
    column = (
        labels
        if isinstance(labels, pl.Series)
        else to_series(labels.tolist() if hasattr(labels, "tolist") else list(labels))
    )
    if column.dtype.is_nested() or (column.fill_nan(None) if column.dtype.is_float() else column).has_nulls():
        raise MastheadError("Give one label for each text, with none missing.")
    if isinstance(column.dtype, pl.Categorical | pl.Enum):
        column = column.cast(pl.String)
    classes = column.unique().sort()
    places = column.replace_strict(classes, pl.int_range(len(classes), dtype=pl.Int32, eager=True))
    return classes.to_numpy(), places.to_numpy()
