import cvxpy as cp
import numpy as np
import pytest
from sklearn.linear_model import Ridge

from tests.classifier.oracles import Hyperplane, minimum, two_classes
from vistransfer.classifier import SVM, LSSVMAdaptation, MultiKT
from vistransfer.solvers.svm_least_squares import solve_kernel_lssvm, solve_linear_lssvm


def balance(y):
    return np.array([len(y) / (2 * np.sum(y == label)) for label in y])


def refitted_residuals(X, targets, cost):
    """Each row's residual under a ridge regression that did not see it."""
    models = (Ridge().fit(X, targets, cost * keep) for keep in 1 - np.eye(len(X)))
    return targets - [model.predict(X)[i] for i, model in enumerate(models)]


def test_leave_one_out_equals_actual_refits(rng):
    X, targets, cost = rng.normal(size=(15, 4)), rng.normal(size=(15, 2)), rng.uniform(1, 3, 15)
    expected = refitted_residuals(X, targets, cost)
    np.testing.assert_allclose(solve_linear_lssvm(X, targets, cost).left_out, expected)
    np.testing.assert_allclose(solve_kernel_lssvm(X @ X.T, targets, cost).left_out, expected)


@pytest.mark.parametrize("width", [8, 40])
def test_multi_kt_matches_cvxpy(rng, width):
    X, y = two_classes(rng, 20, width, gap=0.3)
    templates = rng.normal([0.1, 0.05, -0.1], 0.1, (width, 3))
    model = MultiKT(sources=list(map(Hyperplane, templates.T)), C=0.5).fit(X, y)
    z, theta = balance(y), cp.Variable(3, nonneg=True)

    left_out = refitted_residuals(X, np.column_stack([y, X @ templates]), 0.5 * z)
    predicted = y - left_out[:, 0] + left_out[:, 1:] @ theta
    loss = z @ cp.pos(1 - cp.multiply(y, predicted))
    best = minimum(loss, cp.norm(theta) <= 1)
    theta.value = model.theta_[0]
    assert 0 < np.linalg.norm(theta.value) <= 1 + 1e-12
    assert loss.value == pytest.approx(best, rel=1e-3)

    w, b = cp.Variable(width), cp.Variable()
    minimum(cp.sum_squares(w - templates @ theta.value) + 0.5 * z @ cp.square(y - X @ w - b))
    np.testing.assert_allclose(model.decision_function(X), (X @ w + b).value, atol=1e-5)


def test_a_reversed_source_leaves_the_weighted_least_squares_svm(rng):
    X, y = two_classes(rng, 12, 30)
    model = LSSVMAdaptation(sources=[Hyperplane(-np.ones(30) / 10)], C=0.1).fit(X, y)
    assert model.source_weights_.tolist() == [0]
    expected = Ridge().fit(X, y, 0.1 * balance(y)).predict(X)
    np.testing.assert_allclose(model.decision_function(X), expected)


def test_all_priors_let_other_classes_teach(rng):
    centres, codes = rng.normal(0, 0.5, (3, 60)), np.arange(300) % 3
    X = centres[codes] + rng.normal(size=(300, 60))
    noise = SVM().fit(rng.normal(size=(30, 60)), np.array(list("uvw"))[codes[:30]])
    related = SVM().fit(X[150:], np.array(list("zxy"))[codes[150:]])
    model = MultiKT(sources=[noise, related], priors="all").fit(X[:9], codes[:9])
    assert model.theta_.argmax(axis=1).tolist() == [5, 3, 4]
    assert model.source_weights_.argmax() == 1
