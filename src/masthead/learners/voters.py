"""The committee's five learners. Each fits a bootstrap sample, and is tuned on the rows that it missed."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from masthead.archive.executor import Work
from masthead.features.ngrams import sparse_rows
from masthead.kernels.lanes import LANES
from masthead.learners.classes import Members
from masthead.learners.linear import Linear
from masthead.learners.ridge import fit_ridge
from masthead.learners.svm import fit_svm
from masthead.learners.trees import Trees, Watched

_PASSES = 8
_NEVER = -20.0
"""The score of a class that has no rows."""
_MOST_TREE_WORDS = 3000
_TREES = {
    "tree_method": "exact",
    "eta": 0.5,
    "max_depth": 8,
    "min_child_weight": 0.1,
    "colsample_bytree": 0.3,
}


class Sample(NamedTuple):
    matrix: csr_array
    labels: NDArray[np.int32]
    classes: int

    def bootstrap(self, random: np.random.Generator) -> tuple[Self, Self]:
        """Rows drawn with replacement within each class, so that none is lost, and the rows never drawn."""
        rows = np.arange(len(self.labels))
        members = Members.of(rows, self.labels, self.classes)
        drawn = members.rows[random.integers(members.starts[self.labels], members.starts[self.labels + 1])]
        missed = np.setdiff1d(rows, drawn)
        return self._take(drawn), self._take(missed if len(missed) else rows)

    def _take(self, rows: NDArray[np.int64]) -> Self:
        return self._replace(matrix=self.matrix[rows], labels=self.labels[rows])


def _sgd(drawn: Sample, penalty: float, work: Work) -> Linear:
    return _descended(drawn, work, loss="modified_huber", alpha=penalty / len(drawn.labels))


def _passive_aggressive(drawn: Sample, largest_step: float, work: Work) -> Linear:
    return _descended(drawn, work, loss="hinge", penalty=None, learning_rate="pa1", eta0=largest_step)


def _descended(drawn: Sample, work: Work, **parameters: Any) -> Linear:
    from sklearn.linear_model import SGDClassifier

    model, present = Linear.zeros(drawn.classes, drawn.matrix.shape[1]), np.unique(drawn.labels)
    model.bias[:] = _NEVER
    model.bias.flat[present] = 0
    if len(present) > 1:
        learner = SGDClassifier(max_iter=_PASSES, tol=None, random_state=work.seed, **parameters)
        learner.fit(drawn.matrix, drawn.labels)
        # With two classes, scikit-learn keeps only the second one's margin.
        signs = np.array([-1, 1]) if len(present) == 2 else 1
        model.weights[present // LANES, :, present % LANES] = (learner.coef_.T * signs).T
        model.bias.flat[present] = learner.intercept_ * signs
    return model


def _svc(drawn: Sample, cost: float, work: Work) -> Linear:
    rows = np.arange(len(drawn.labels))
    members = Members.of(rows, drawn.labels, drawn.classes)
    return fit_svm(
        sparse_rows(drawn.matrix), drawn.matrix.shape[1], rows, members, work, cost=cost, passes=_PASSES
    )


def _ridge(drawn: Sample, penalty: float, work: Work) -> Linear:
    matrix, rows = sparse_rows(drawn.matrix), np.arange(len(drawn.labels))
    model = Linear.zeros(drawn.classes, drawn.matrix.shape[1])
    for block in range(model.blocks):
        signs = np.where(drawn.labels[:, np.newaxis] == model.classes_in(block), 1, -1).astype(np.float32)
        costs = np.full_like(signs, 1 / penalty)
        part = fit_ridge(matrix, model.columns, rows, signs, costs, work, passes=_PASSES)
        model.weights[block], model.bias[block] = part.weights[0], part.bias[0]
    return model


_LINEAR: dict[str, tuple[Callable[[Sample, float, Work], Linear], tuple[float, ...]]] = {
    "sgd": (_sgd, (3.0, 1.0, 10.0)),
    "passive-aggressive": (_passive_aggressive, (0.1, 0.3, 1.0)),
    "svc": (_svc, (0.3, 0.1, 1.0, 3.0)),
    "ridge": (_ridge, (2.0, 1.0, 4.0, 0.3)),
}
"""Each with the values to try for its one setting. The earlier wins a tie."""
BOOSTING = "boosting"
LEARNERS = (*_LINEAR, BOOSTING)


def fit_linear(name: str, drawn: Sample, missed: Sample, work: Work) -> Linear:
    fit, values = _LINEAR[name]
    rows = sparse_rows(missed.matrix)
    return max(
        (fit(drawn, value, work) for value in work.map(float, values)),
        key=lambda model: int((model.scores(rows).argmax(axis=1) == missed.labels).sum()),
    )


def fit_boosting(drawn: Sample, missed: Sample, rounds: int, work: Work) -> Trees:
    """On the first columns only, since a tree can ask about few words. Tuning picks the number of rounds."""
    return Trees.fit(
        presence(drawn.matrix, _MOST_TREE_WORDS),
        drawn.labels,
        rounds=rounds,
        parameters={"objective": "multi:softprob", "num_class": drawn.classes, **_TREES},
        work=work,
        watched=Watched(presence(missed.matrix, _MOST_TREE_WORDS), missed.labels),
    )


def presence(matrix: csr_array, columns: int) -> csr_array:
    return matrix[:, :columns].sign()
