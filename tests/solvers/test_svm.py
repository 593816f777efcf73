import cvxpy as cp
import numpy as np
import pytest
from sklearn.svm import SVC, SVR

from vistransfer.solvers.svm import solve_kernel_svm, solve_kernel_svr, solve_linear_svm


@pytest.fixture
def problem(rng):
    signs = np.where(rng.random(60) < 0.4, 1.0, -1.0)
    X = rng.normal(size=(60, 5)) + 0.5 * signs[:, None] + 1
    cost = rng.uniform(0, 3, 60) * (rng.random(60) < 0.9)
    return X, signs, cost, rng.normal(0, 0.7, 60)


def primal(X, signs, cost, offset, w, b):
    return cp.sum_squares(w) / 2 + cost @ cp.pos(1 - cp.multiply(signs, offset + X @ w + b))


@pytest.mark.parametrize("warm", [False, True])
def test_smo_matches_cvxpy_and_closes_the_duality_gap(problem, rng, warm):
    X, signs, cost, offset = problem
    w, b = cp.Variable(5), cp.Variable()
    best = cp.Problem(cp.Minimize(primal(*problem, w, b))).solve()
    start = rng.uniform(-1, 4, 60) if warm else None
    alpha, bias, converged = solve_kernel_svm(
        X @ X.T, signs, cost, offset=offset, alpha=start, tol=1e-8
    )
    v = X.T @ (alpha * signs)
    assert converged
    assert primal(*problem, v, bias).value == pytest.approx(best, rel=1e-6)
    assert alpha @ (1 - signs * offset) - v @ v / 2 == pytest.approx(best, rel=1e-6)
    np.testing.assert_allclose(v, w.value, atol=1e-4)


@pytest.mark.parametrize("warm", [False, True])
def test_coordinate_descent_matches_cvxpy(problem, rng, warm):
    X, signs, cost, offset = problem
    centre, w, b = X.mean(axis=0), cp.Variable(5), cp.Variable()
    objective = primal(*problem, w, b) + cp.square((b + centre @ w) / 2) / 2
    best = cp.Problem(cp.Minimize(objective)).solve()
    start = rng.uniform(-1, 4, 60) if warm else None
    options = {"centre": centre, "bias_scale": 2, "tol": 1e-8, "max_iter": 100_000}
    w.value, b.value, _, converged = solve_linear_svm(
        X, signs, cost, offset=offset, alpha=start, **options
    )
    assert converged
    assert objective.value == pytest.approx(best, rel=1e-6)


def test_zero_offsets_give_libsvm_when_rows_are_set_aside(rng):
    X = rng.normal(size=(600, 4))
    signs = np.sign(X[:, 0] + rng.normal(size=600))
    K = (1 + X @ X.T / 4) ** 2
    alpha, bias, _ = solve_kernel_svm(K, signs, 2, tol=1e-6)
    expected = SVC(kernel="precomputed", C=2, tol=1e-6).fit(K, signs).decision_function(K)
    np.testing.assert_allclose(K @ (alpha * signs) + bias, expected, atol=1e-2)


def test_regression_gives_libsvm(problem):
    X, _, _, targets = problem
    K = X @ X.T + np.eye(60)
    coefficients, bias, _ = solve_kernel_svr(K, targets, 0.5, 0.1, tol=1e-8)
    expected = SVR(kernel="precomputed", C=0.5, tol=1e-8).fit(K, targets).predict(K)
    np.testing.assert_allclose(K @ coefficients + bias, expected, atol=1e-4)


def test_a_warm_start_at_the_optimum_needs_no_step(problem):
    X, signs, cost, _ = problem
    alpha = solve_kernel_svm(X @ X.T, signs, cost, tol=1e-6).alpha
    assert solve_kernel_svm(X @ X.T, signs, cost, alpha=alpha, max_iter=0).converged
    assert not solve_kernel_svm(X @ X.T, signs, cost, max_iter=1).converged
    assert not solve_linear_svm(X, signs, cost, max_iter=1).converged


def test_one_class_is_put_on_its_margin():
    alpha, bias, converged = solve_kernel_svm(np.eye(3), -np.ones(3), 1)
    assert (alpha.tolist(), bias, converged) == ([0, 0, 0], -1, True)
