import numpy as np
import pytest
from sklearn.svm import LinearSVC

from masthead.archive.executor import Work
from masthead.learners.classes import Members
from masthead.learners.svm import fit_svm


@pytest.mark.parametrize(("classes", "cost", "intercept"), [(3, 1.0, 1.0), (16, 0.3, 0.3), (19, 0.5, 1.0)])
def test_the_solver_reaches_liblinears_optimum_on_the_given_rows(class_problem, classes, cost, intercept):
    dense, matrix, labels = class_problem(classes)
    rows = np.flatnonzero(np.arange(len(labels)) % 4 < 3)
    members = Members.of(rows, labels[rows], classes)
    model = fit_svm(matrix, 60, rows, members, Work(1), cost=cost, passes=200, intercept=intercept)

    reference = LinearSVC(C=cost, intercept_scaling=intercept, tol=1e-8).fit(dense[rows], labels[rows])
    np.testing.assert_allclose([model.of_class(k) for k in range(classes)], reference.coef_, atol=1e-3)
    np.testing.assert_allclose(model.scores(matrix), reference.decision_function(dense), atol=1e-3)


def test_the_seed_changes_the_weights_and_threads_do_not(class_problem):
    _, matrix, labels = class_problem(40)
    rows = np.arange(len(labels))
    one, two, reseeded = (
        fit_svm(matrix, 60, rows, Members.of(rows, labels, 40), work, cost=1, passes=2).weights.tobytes()
        for work in (Work(1), Work(2), Work(1, seed=1))
    )
    assert one == two != reseeded
