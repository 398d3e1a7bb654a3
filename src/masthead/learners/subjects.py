"""Rough subjects of stories, from the words that each repeats, by k-means on the unit sphere."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

_MOST_SUBJECTS = 32
_STORIES_A_SUBJECT = 200
_LEAST_STORIES_A_WORD = 5
_ROUNDS = 4


def subjects_of(repeats: csr_array, seed: int) -> NDArray[np.int64]:
    """A number for each story. `repeats` has, by story and word, the counts that are over 1."""
    stories = repeats.shape[0]
    subjects = min(_MOST_SUBJECTS, stories // _STORIES_A_SUBJECT)
    stories_with = np.bincount(repeats.indices, minlength=repeats.shape[1])
    words = np.flatnonzero((stories_with >= _LEAST_STORIES_A_WORD) & (stories_with < stories))
    if subjects < 2 or not len(words):
        return np.zeros(stories, np.int64)
    rows = repeats[:, words]
    rows.data = np.log(rows.data) * np.log(stories / stories_with[words], dtype=np.float32)[rows.indices]
    rows.data /= np.repeat(np.sqrt(rows.power(2).sum(axis=1)), np.diff(rows.indptr))

    firsts = np.random.default_rng(seed).permutation(np.flatnonzero(np.diff(rows.indptr)))[:subjects]
    found: NDArray[np.int64] = (rows @ rows[firsts].toarray().T).argmax(axis=1)
    for _ in range(_ROUNDS):
        centres = rows.T @ np.eye(subjects, dtype=np.float32)[found]
        centres /= np.linalg.norm(centres, axis=0).clip(min=1e-9)
        found = (rows @ centres).argmax(axis=1)
    return found
