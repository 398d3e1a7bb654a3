import numpy as np
import pytest
from scipy.stats import chi2_contingency

from masthead.learners.bayes import ClassCounts
from masthead.learners.classes import Members
from masthead.learners.house_style import HouseStyle

SIZES = np.array([200, 400, 400, 100])
SIDES = np.array([0, 0, 0, 1])
TEXTS_WITH = np.array([[40, 180, 0], [80, 10, 0], [80, 9, 0], [0, 0, 90]], np.float32)
"""By outlet: a term of the whole first side, one of its first outlet, and one of a side's only outlet."""


@pytest.fixture(scope="module")
def style():
    members = Members(np.cumsum([0, *SIZES]), np.arange(SIZES.sum()))
    present = [np.flatnonzero(row).astype(np.uint32) for row in TEXTS_WITH]
    return HouseStyle.of(ClassCounts(3, members, present, [row[row > 0] for row in TEXTS_WITH]), SIDES)


def test_unevenness_is_chi_squared_within_a_side_for_each_degree_of_freedom(style):
    test = chi2_contingency([TEXTS_WITH[:3, 1], SIZES[:3] - TEXTS_WITH[:3, 1]])
    assert style.unevenness == pytest.approx([0, test.statistic / test.dof, 0], rel=0.01, abs=1e-3)


def test_excess_compares_an_outlet_with_all_others_unless_its_side_shares_the_term(style):
    assert style.excess == pytest.approx([0, 180 / (20 * 200 / 900 + 1), 0])
