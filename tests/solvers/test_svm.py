import cvxpy as cp
import numpy as np
import pytest
from sklearn.svm import SVC, SVR

from vistransfer.solvers.kernels import kernel_matrix
from vistransfer.solvers.svm import (
    solve_kernel_svm,
    solve_kernel_svr,
    solve_linear_svm,
    solve_simplex_qp,
)
from vistransfer.solvers.svm_chunks import solve_in_chunks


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


def test_the_simplex_programme_matches_cvxpy(problem):
    X, _, _, linear = problem
    g, converged = solve_simplex_qp(X @ X.T, linear, tol=1e-9)
    free = cp.Variable(60, nonneg=True)
    objective = cp.sum_squares(X.T @ free) / 2 - linear @ free
    best = cp.Problem(cp.Minimize(objective), [cp.sum(free) == 1]).solve()
    free.value = g
    assert converged
    assert g.sum() == pytest.approx(1)
    assert objective.value == pytest.approx(best, rel=1e-6)


@pytest.mark.parametrize(("gap", "few_support_vectors"), [(8, True), (1, False)])
def test_chunks_reach_the_optimum_or_give_up_early(rng, gap, few_support_vectors):
    codes = np.arange(1000) % 3
    X = rng.normal(size=(1000, 3)) + gap * np.eye(3)[codes]
    K, signs = kernel_matrix(X, X, bandwidth=50), 2 * np.eye(3)[codes] - 1
    cost, offsets, asked = rng.choice([0.0, 5, 10], 1000), rng.normal(0, 0.1, (1000, 3)), []
    dual, bias, optimal = solve_in_chunks(
        lambda rows: asked.extend(rows) or K[rows], signs, cost, offsets, 1e-7
    )
    assert optimal == few_support_vectors
    assert len(asked) == len(set(asked)) <= 200
    for k in range(3 * optimal):
        whole = solve_kernel_svm(K, signs[:, k], cost, offset=offsets[:, k], tol=1e-7)
        expected = K @ (whole.alpha * signs[:, k]) + whole.bias
        np.testing.assert_allclose(K @ dual[:, k] + bias[k], expected, atol=1e-4)
