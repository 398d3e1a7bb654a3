import numpy as np
import pytest
from scipy.stats import entropy

from masthead.archive.executor import Work
from masthead.learners.bayes import ClassCounts
from masthead.learners.classes import Members
from masthead.learners.linear import Linear

CLASSES, COLUMNS = 18, 60


@pytest.fixture
def counted(class_problem):
    """The counts of some rows, and the same as a dense table by class and column."""
    dense, matrix, labels = class_problem(CLASSES)
    rows = np.arange(300)
    table = np.array([(dense[rows][labels[rows] == k] > 0).sum(axis=0) for k in range(CLASSES)])
    counts = ClassCounts.of(matrix, COLUMNS, Members.of(rows, labels[rows], CLASSES), Work(2))
    return counts, table, np.bincount(labels[rows]) / len(rows)


def test_divergence_is_kullback_leiblers_from_the_mix_of_classes(counted):
    counts, table, mix = counted
    np.testing.assert_array_equal(counts.totals, table.sum(axis=0))
    expected = entropy(table + 2 * mix[:, None], mix[:, None])
    np.testing.assert_allclose(counts.divergence(smoothing=2), expected, atol=1e-5)


def test_evidence_is_the_smoothed_log_odds_less_those_of_an_absent_term(counted):
    counts, table, _ = counted
    model, backwards = Linear.zeros(CLASSES, COLUMNS), np.arange(COLUMNS, dtype=np.uint32)[::-1]
    counts.add_evidence(model, backwards, Work(2), weight=0.5, smoothing=3)

    imagined, seen = 3 * table.sum(axis=1, keepdims=True) / table.sum(), table.sum(axis=0) + 3
    odds = np.log((table + imagined) / (seen - table)) - np.log(imagined / seen)
    np.testing.assert_allclose([model.of_class(k)[::-1] for k in range(CLASSES)], 0.5 * odds, atol=1e-5)
