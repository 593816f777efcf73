"""Small problems, and the pieces from which the tests state objectives in CVXPY."""

import cvxpy as cp
import numpy as np
from sklearn.base import BaseEstimator


class Hyperplane(BaseEstimator):
    """A source model of the classes -1 and 1, with given weights."""

    def __init__(self, weights, bias=0.0):
        self.weights, self.bias = weights, bias
        self.coef_, self.classes_ = np.atleast_2d(weights), np.array([-1, 1])

    def decision_function(self, X):
        return X @ self.weights + self.bias


def two_classes(rng, n_rows=30, width=4, gap=0.5):
    """Unequal classes -1 and 1, off the origin, which differ along the diagonal."""
    y = np.where(np.arange(n_rows) % 5 < 2, 1, -1)
    return rng.normal(size=(n_rows, width)) + gap * y[:, None] + 0.3, y


def hinge(y, scores):
    return cp.sum(cp.pos(1 - cp.multiply(y, scores)))


def minimum(objective, *constraints):
    problem = cp.Problem(cp.Minimize(objective), list(constraints))
    problem.solve(solver=cp.CLARABEL)
    return problem.solution.opt_val


def features_of(K):
    """Rows whose Gram matrix is K."""
    values, vectors = np.linalg.eigh(K)
    return vectors * np.sqrt(np.maximum(values, 0))


def assert_same_scores(first, second, X, atol=1e-4):
    np.testing.assert_allclose(first.decision_function(X), second.decision_function(X), atol=atol)
