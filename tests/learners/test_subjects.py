import numpy as np
import pytest
from scipy.sparse import csr_array

from masthead.learners.subjects import subjects_of


def test_stories_that_repeat_different_words_get_different_subjects():
    truth = np.arange(2000) % 2
    counts = (np.random.default_rng(0).random((2000, 40)) < 0.4) * (np.arange(40) % 2 == truth[:, None]) * 3
    found = subjects_of(csr_array(counts.astype(np.float32)), seed=0)
    assert not set(found[truth == 0]) & set(found[truth == 1])


@pytest.mark.parametrize(
    "counts",
    [np.zeros((500, 3)), np.zeros((500, 0)), np.full((500, 3), 2), 2 * np.eye(3)[np.arange(399) % 3]],
)
def test_few_stories_or_no_telling_word_make_one_subject(counts):
    assert subjects_of(csr_array(counts.astype(np.float32)), seed=0).tolist() == [0] * len(counts)
