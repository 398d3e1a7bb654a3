"""Decision trees, by XGBoost. Nothing else imports it, and this module only when trees are used.

    trees = Trees.fit(matrix, target, rounds=200, parameters={"max_depth": 6, "eta": 0.05}, work=work)
    trees.predict(matrix); trees.contributions(matrix); trees.gains()

A fit runs on one thread, because XGBoost's sums depend on how many it has. It releases the GIL, so run
independent fits side by side with `Work.map`.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from masthead.archive.executor import Work
from masthead.errors import MastheadError

Matrix = Any
"""A dense array, where NaN is missing, or one of SciPy's sparse ones, where every absent entry is."""

_PATIENCE = 10


class Watched(NamedTuple):
    """Rows that are not fitted. The fit keeps the rounds up to their least loss."""

    matrix: Matrix
    target: NDArray[Any]
    start: NDArray[Any] | None = None


@dataclass(frozen=True)
class Trees:
    native: NDArray[np.uint8]
    """The model in XGBoost's own binary JSON."""
    columns: int

    @classmethod
    def fit(
        cls,
        matrix: Matrix,
        target: NDArray[Any],
        *,
        rounds: int,
        parameters: Mapping[str, Any],
        work: Work,
        weights: NDArray[Any] | None = None,
        start: NDArray[Any] | None = None,
        column_weights: NDArray[Any] | None = None,
        watched: Watched | None = None,
    ) -> Self:
        """`parameters` are XGBoost's. `start` is each row's margin before the first tree; a model that was
        fitted with one needs one to predict. `column_weights` are each column's odds of being sampled."""
        xgboost = _library()
        rows = xgboost.DMatrix(
            matrix, target, weight=weights, base_margin=start, feature_weights=column_weights, nthread=1
        )
        held = watched and xgboost.DMatrix(
            watched.matrix, watched.target, base_margin=watched.start, nthread=1
        )
        # The booster keeps the margins of the matrices that it is given here, so a round adds only its trees.
        cached = [rows, held] if watched else [rows]
        booster = xgboost.Booster({"seed": work.seed, **parameters, "nthread": 1, "verbosity": 0}, cached)
        least, kept = math.inf, 1
        for done in range(rounds):
            work.report("", done, rounds)
            booster.update(rows, done)
            if watched:
                if (loss := float(booster.eval(held).rpartition(":")[2])) < least:
                    least, kept = loss, done + 1
                elif done + 1 - kept >= _PATIENCE:
                    break
        booster = booster[:kept] if watched else booster
        return cls(np.frombuffer(booster.save_raw("ubj"), np.uint8), matrix.shape[1])

    def predict(self, matrix: Matrix, start: NDArray[Any] | None = None) -> NDArray[np.float32]:
        """By row, and by class if there are several."""
        if not isinstance(matrix, np.ndarray):
            from scipy.sparse import csr_matrix

            matrix = csr_matrix(matrix)  # XGBoost refuses the newer `csr_array` here
        return np.asarray(self._booster.inplace_predict(matrix, base_margin=start), np.float32)

    def contributions(self, matrix: Matrix) -> NDArray[np.float32]:
        """How far each column moves each row's margin, by row, class if there are several, and column.

        Each split on a row's path is credited to its column. The result is dense: pass wide rows in batches.
        """
        rows = _library().DMatrix(matrix, nthread=1)
        moves = self._booster.predict(rows, pred_contribs=True, approx_contribs=True)
        return np.asarray(moves[..., :-1], np.float32)

    def gains(self) -> NDArray[np.float64]:
        """By column, the loss that its splits removed in training."""
        gains = np.zeros(self.columns)
        for name, gain in self._booster.get_score(importance_type="total_gain").items():
            gains[int(name.removeprefix("f"))] = gain
        return gains

    def nodes(self) -> list[dict[str, Any]]:
        """Each tree in XGBoost's JSON schema."""
        model = json.loads(self._booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
        return list(model["trees"])

    @cached_property
    def _booster(self) -> Any:
        xgboost = _library()
        try:
            booster = xgboost.Booster({"nthread": 1}, model_file=bytearray(self.native.data))
        except xgboost.core.XGBoostError as error:
            raise MastheadError("The model's trees are damaged. Train it again.") from error
        if booster.num_features() != self.columns:
            raise MastheadError("The model's trees do not fit its features. Train it again.")
        return booster


def _library() -> Any:
    import xgboost

    return xgboost
