"""The checks that every estimator passes. Each family lists its own in ``tests/*/cases*.py``."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils import estimator_checks

from tests.common.problem import CLASSES, N_FEATURES
from tests.common.suite import CASES, PROBLEM, QUIET, fitted, for_cases, outputs
from vistransfer.selection import list_methods

pytestmark = QUIET


def classifies(case):
    return is_classifier(case.build(PROBLEM))


def accuracy(case, estimator, problem):
    X, y = case.test_set(problem)
    return np.mean(estimator.predict(X) == y)


def test_every_method_in_the_table_has_a_case():
    covered = {type(case.build(PROBLEM)) for case in CASES}
    assert [m.name for m in list_methods() if m.estimator_class not in covered] == []


@for_cases("options")
def test_options_follow_scikit_learn(case):
    estimator = case.build(PROBLEM)
    estimator_checks.check_no_attributes_set_in_init(case.name, estimator)
    estimator_checks.check_estimator_repr(case.name, estimator)
    assert estimator.__doc__


@for_cases("unfitted")
def test_unfitted_use_is_refused(case):
    with pytest.raises(NotFittedError):
        outputs(case, case.build(PROBLEM))


@for_cases("accuracy", classifies)
def test_solves_an_easy_problem(case):
    assert accuracy(case, fitted(case), PROBLEM) >= 0.85


@for_cases("probabilities", classifies)
def test_probabilities_agree_with_predictions(case):
    estimator, (X, _) = fitted(case), case.test_set(PROBLEM)
    probabilities = estimator.predict_proba(X)
    assert probabilities.min() >= 0
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert list(estimator.classes_[probabilities.argmax(axis=1)]) == list(estimator.predict(X))


@for_cases("shuffle")
def test_row_order_changes_nothing(case, rng):
    shuffled = PROBLEM.take(rng.permutation(len(PROBLEM.X)))
    expected = outputs(case, fitted(case))
    actual = outputs(case, case.fit(shuffled))
    np.testing.assert_allclose(actual, expected, atol=1e-3 * np.abs(expected).max())


@for_cases("labels", lambda case: classifies(case) and not case.takes_pairs)
def test_a_class_may_be_called_minus_one(case):
    number = np.vectorize(dict(zip(CLASSES, (-1, 0, 7), strict=True)).get)
    numbered = replace(PROBLEM, y=number(PROBLEM.y), y_test=number(PROBLEM.y_test))
    X, _ = case.test_set(PROBLEM)
    assert list(case.fit(numbered).predict(X)) == list(number(fitted(case).predict(X)))


def with_duplicates(problem):
    return replace(problem, X=problem.X[problem.row_id // 6 * 6 + problem.row_id % 3])


def with_constant_columns(problem):
    return problem.map_features(lambda X: np.where(np.arange(N_FEATURES) % 4, X, 1.0))


def with_few_rows(problem):
    return problem.take(np.r_[0:4, 36:38, 72:75, 87:89])


def with_a_single_example(problem):
    return problem.take((problem.y != CLASSES[0]) | (problem.row_id == 72))


@for_cases("degenerate")
@pytest.mark.parametrize(
    "spoil", [with_duplicates, with_constant_columns, with_few_rows, with_a_single_example]
)
def test_degenerate_data_gives_finite_outputs(case, spoil):
    problem = spoil(PROBLEM)
    assert np.isfinite(outputs(case, case.fit(problem), problem)).all()


@for_cases("units", classifies)
@pytest.mark.parametrize(("scale", "shift"), [(1e3, 0), (1e-3, 0), (1, 100)])
def test_units_do_not_wreck_the_defaults(case, scale, shift):
    problem = PROBLEM.map_features(lambda X: scale * X + shift)
    assert accuracy(case, case.fit(problem), problem) >= 0.8


@for_cases("cap", lambda case: "max_iter" in case.build(PROBLEM).get_params(deep=False))
def test_reaching_the_iteration_cap_warns(case):
    with pytest.warns(ConvergenceWarning):
        case.fit(PROBLEM, max_iter=1)


@for_cases("bad input")
def test_bad_input_is_refused(case):
    with pytest.raises(ValueError, match="NaN"):
        case.fit(PROBLEM.map_features(lambda X: np.where(np.arange(N_FEATURES), X, np.nan)))
    with pytest.raises(ValueError, match="features"):
        outputs(case, fitted(case), PROBLEM.map_features(lambda X: X[:, 1:]))
