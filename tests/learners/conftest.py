import numpy as np
import pytest
from scipy.sparse import csr_array

from masthead.features.sparse import SparseRows


@pytest.fixture
def class_problem():
    """Dense rows, the same rows as kernels take them, and labels that some columns give away."""

    def make(classes, rows=400, columns=60):
        random = np.random.default_rng(classes)
        labels = random.integers(classes, size=rows).astype(np.int32)
        dense = random.random((rows, columns)) * (random.random((rows, columns)) < 0.1)
        dense[np.arange(rows), labels] += random.random(rows) < 0.6
        dense[0] = 0
        sparse = csr_array(dense.astype(np.float32))
        matrix = SparseRows(sparse.indptr.astype(np.int64), sparse.indices.astype(np.uint32), sparse.data)
        return dense, matrix, labels

    return make
