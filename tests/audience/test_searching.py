import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from masthead.audience.searching import Search, _keep_best

VALUES = st.sampled_from([0.0, 0.25, -1.0]) | st.floats(-1e6, 1e6, width=32)


@given(st.lists(VALUES, max_size=60), st.integers(1, 40))
def test_the_best_are_those_that_a_stable_sort_puts_first(values, wanted):
    search = Search.of(len(values), 0, 1)
    search.offered.items[:-1], search.offered.values[:-1] = range(len(values)), values
    kept = search.kept[: _keep_best(search, len(values), wanted)]
    assert sorted(kept) == sorted(np.argsort(-np.array(values), kind="stable")[:wanted])
