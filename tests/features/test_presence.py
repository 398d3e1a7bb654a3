import numpy as np
import pytest

from masthead.features.presence import presence_rows


def test_rows_drop_weightless_terms_and_are_scaled_by_their_padded_length():
    starts, columns = np.array([0, 3, 3, 4, 5]), np.array([2, 0, 1, 0, 1], np.uint32)
    rows = presence_rows(starts, columns, np.array([0, 3, 12], np.float32), padding=16)
    assert rows.starts.tolist() == [0, 2, 2, 2, 3]
    assert rows.columns.tolist() == [2, 1, 1]
    assert rows.values == pytest.approx([12 / 13, 3 / 13, 3 / 5])
