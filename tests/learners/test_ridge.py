import numpy as np
import pytest
import scipy.sparse

from masthead.archive.executor import Work
from masthead.features.sparse import SparseRows
from masthead.learners.ridge import fit_ridge, products, rows_with_column

RANDOM = np.random.default_rng(0)
DENSE = (RANDOM.random((80, 30)) * (RANDOM.random((80, 30)) < 0.2)).astype(np.float32)
_CSR = scipy.sparse.csr_array(DENSE)
MATRIX = SparseRows(_CSR.indptr.astype(np.int64), _CSR.indices.astype(np.uint32), _CSR.data)
ROWS = np.arange(10, 70)


def test_each_problem_reaches_its_closed_form():
    targets = RANDOM.normal(size=(60, 3)).astype(np.float32)
    costs = RANDOM.choice([0, 0.5, 2], (60, 3)).astype(np.float32)
    scores = fit_ridge(MATRIX, 30, ROWS, targets, costs, Work(), passes=100).scores(MATRIX)
    full = np.column_stack([DENSE, np.full(80, 0.5)])
    for problem in range(3):
        weighted = full[ROWS].T * costs[:, problem]
        weights = np.linalg.solve(weighted @ full[ROWS] + np.eye(31), weighted @ targets[:, problem])
        assert scores[:, problem] == pytest.approx(full @ weights, abs=1e-4)


def test_products_and_tallies_agree_with_numpy():
    weights = np.arange(30, dtype=np.float32)
    assert products(MATRIX, weights) == pytest.approx(DENSE @ weights, rel=1e-5)
    assert (rows_with_column(MATRIX, 30, ROWS) == (DENSE[ROWS] != 0).sum(axis=0)).all()
