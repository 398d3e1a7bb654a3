import numpy as np
import pytest

from masthead.features.presence import keep_columns, presence_rows
from masthead.features.sparse import SparseRows


def test_rows_drop_weightless_terms_and_are_scaled_by_their_padded_length():
    starts, columns = np.array([0, 3, 3, 4, 5]), np.array([2, 0, 1, 0, 1], np.uint32)
    rows = presence_rows(starts, columns, np.array([0, 3, 12], np.float32), padding=16)
    assert rows.starts.tolist() == [0, 2, 2, 2, 3]
    assert rows.columns.tolist() == [2, 1, 1]
    assert rows.values == pytest.approx([12 / 13, 3 / 13, 3 / 5])


def test_kept_columns_are_numbered_anew():
    rows = SparseRows(np.array([0, 3, 3, 4, 5]), np.array([3, 0, 1, 2, 1], np.uint32), np.ones(5, np.float32))
    kept = keep_columns(rows, np.array([False, True, False, True]))
    assert (kept.starts.tolist(), kept.columns.tolist()) == ([0, 2, 2, 2, 3], [1, 0, 0])
