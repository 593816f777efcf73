"""SimpleMKL, DT-SVM, A-MKL and MKTL."""

import cvxpy as cp
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.svm import SVC, LinearSVC

from tests.classifier.oracles import (
    Hyperplane,
    assert_same_scores,
    features_of,
    hinge,
    minimum,
    two_classes,
)
from vistransfer import stack_domains
from vistransfer.classifier import DTSVM, MKTL, AdaptiveMKL, SimpleMKL
from vistransfer.solvers.mkl import solve_mixed_svm, solve_mkl
from vistransfer.solvers.svm_groups import solve_group_svm


def gaussian(X, bandwidth):
    return np.exp(-cdist(X, X, "sqeuclidean") / bandwidth)


@pytest.fixture
def problem(rng):
    """Kernels on two useful features and a useless one, and the signs as a column."""
    X, y = two_classes(rng, 25, 2, gap=2)
    X[::2, 0] = X[1::2, 1] = 0  # each feature tells half of the rows
    columns = [*X.T, rng.normal(size=25)]
    return np.array([gaussian(x[:, None], 4) for x in columns]), y[:, None].astype(float)


@pytest.fixture
def domains(rng):
    (source, labels), (target, known) = two_classes(rng), two_classes(rng)
    source[:, :2] += 3  # the first two features differ between the domains
    known = np.where(np.arange(30) < 8, known, None)
    return stack_domains({"source": (source, labels), "target": (target, known)})


@pytest.mark.filterwarnings("ignore:divide by zero")  # CVXPY, at a kernel weight of 0
@pytest.mark.parametrize("method", ["simple-mkl", "dt-svm", "a-mkl"])
def test_the_loop_matches_cvxpy(problem, rng, method):
    kernels, signs = problem
    h = np.array([0.9, 0.3, 0.5]) * (method != "simple-mkl")
    F = (signs + rng.normal(size=(25, 2))) * (method == "a-mkl")
    d, v, beta = cp.Variable(3, nonneg=True), cp.Variable((3, 25)), cp.Variable(2)
    scores = sum(features_of(K) @ v[m] for m, K in enumerate(kernels)) + F @ beta + cp.Variable()
    norms = sum(cp.quad_over_lin(v[m], d[m]) for m in range(3)) + cp.sum_squares(beta)
    J = norms / 2 + hinge(signs[:, 0], scores)
    best = minimum(cp.square(h @ d) / 2 + 0.3 * J, cp.sum(d) == 1)
    found = solve_mkl(kernels, signs, 1, discrepancy=h, theta=0.3, extra=F[None], tol=1e-5)
    assert found.converged
    assert (h @ found.weights) ** 2 / 2 + 0.3 * found.svm.value == pytest.approx(best, rel=1e-4)
    np.testing.assert_allclose(found.weights, d.value, atol=1e-2)
    np.testing.assert_allclose(found.svm.dual[:, 0] @ F, beta.value, atol=1e-2)


def test_the_gradient_matches_finite_differences(problem):
    (kernels, signs), d = problem, np.array([0.5, 0.3, 0.2])

    def solve(weights):
        return solve_mixed_svm(kernels, weights, signs, 1, tol=1e-10)

    slopes = [(solve(d + step).value - solve(d - step).value) / 2e-5 for step in 1e-5 * np.eye(3)]
    np.testing.assert_allclose(solve(d).gradient, slopes, rtol=1e-3)


def test_the_kernels_in_use_have_the_steepest_gradient(problem):
    found = solve_mkl(*problem, 1, tol=1e-5)
    assert list(found.weights > 0) == [True, True, False]
    np.testing.assert_allclose(found.svm.gradient[:2], found.svm.gradient.min(), rtol=1e-2)


@pytest.mark.parametrize("method", [SimpleMKL, DTSVM])
@pytest.mark.parametrize("factors", [[1], [1, 1]])
def test_one_kernel_gives_the_svm_on_all_labels(domains, method, factors):
    model = method(bandwidth_factors=factors, C=2, tol=1e-5).fit(*domains)
    X, y = domains[0][:38], domains[1][:38].astype(int)
    K = gaussian(X, model.bandwidths_[0])
    K /= 1 - K.mean()
    expected = SVC(kernel="precomputed", C=2, tol=1e-7).fit(K, y).decision_function(K)
    np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-3)


def test_theta_leads_from_the_least_discrepancy_to_simple_mkl(domains):
    options = {"feature_groups": (2, 2), "bandwidth_factors": [1], "tol": 1e-5}
    low, high = (DTSVM(theta=theta, **options).fit(*domains) for theta in (1e-9, 1e9))
    assert low.discrepancies_.argmin() == 1
    np.testing.assert_allclose(low.kernel_weights_, [0, 1], atol=1e-6)
    assert_same_scores(high, SimpleMKL(**options).fit(*domains), domains[0], atol=1e-2)


def test_costly_priors_give_dt_svm(domains):
    model = AdaptiveMKL(prior_penalty=1e12, tol=1e-4).fit(*domains)
    assert_same_scores(model, DTSVM(tol=1e-4).fit(*domains), domains[0], atol=1e-2)


def test_a_mkl_adds_its_prior_to_the_kernel_machine(rng):
    # With one kernel and one source, the prior is the pooled SVM, and the rest is a kernel
    # expansion whose weights sum to 0 and lie within the cost.
    source, target = two_classes(rng), two_classes(rng, 10)
    X, y, domain = stack_domains({"source": source, "target": target})
    options = {"bandwidth_factors": [1], "C": 1, "tol": 1e-5}
    model, prior = (method(**options).fit(X, y, domain) for method in (AdaptiveMKL, SimpleMKL))
    assert abs(model.beta_.item()) > 0.1
    rest = model.decision_function(X) - model.beta_.item() * prior.decision_function(X)
    K = gaussian(X, model.bandwidths_[0])
    system = np.block([[K / (1 - K.mean()), np.ones((40, 1))], [np.ones(40), 0]])
    alpha = np.linalg.solve(system, np.append(rest, 0))[:40] * y.astype(float)
    assert -0.05 < alpha.min() < alpha.max() < 1.05


@pytest.fixture
def three_classes(rng):
    codes = np.arange(24) % 3
    X, priors = (np.eye(3)[codes] + rng.normal(0, 0.8, (24, 3)) for _ in range(2))
    return X, priors, codes


@pytest.mark.parametrize("p", [1.25, 2])
def test_mktl_descends_to_cvxpys_value(three_classes, p):
    X, priors, codes = three_classes
    W, B, r, own = cp.Variable((3, 3)), cp.Variable((3, 3)), cp.Variable(10), np.eye(3)[codes]
    scores = X @ W + priors @ B
    loss = cp.sum(cp.max(scores + 1 - own, axis=1)) - cp.sum(cp.multiply(own, scores))
    groups = r[0] >= cp.norm(W, "fro"), r[1:] >= cp.abs(cp.vec(B, order="C"))
    best = minimum(cp.square(cp.pnorm(r, p)) / 2 + loss, *groups)
    found = solve_group_svm(X @ X.T, priors, codes, 1, p, tol=1e-7, max_iter=200)
    assert found.converged
    assert found.objectives[-1] == pytest.approx(best, rel=1e-5)
    assert np.diff(found.objectives).max() < 1e-5
    np.testing.assert_allclose(found.prior_weights, B.value, atol=1e-2)


@pytest.mark.filterwarnings("ignore:Liblinear failed")  # it creeps, well within our tolerance
def test_mktl_at_p_2_is_the_svm_on_features_and_scores(three_classes):
    X, priors, codes = three_classes
    sources, both = list(map(Hyperplane, np.eye(3))), np.hstack([priors, X])
    model = MKTL(sources=sources, p=2, source_features=3, tol=1e-7).fit(both, codes)
    scale = np.append(priors.std(axis=0), [np.sqrt(X.var(axis=0).sum())] * 3)
    joined = (both - both.mean(axis=0)) / scale
    peer = LinearSVC(multi_class="crammer_singer", tol=1e-5, random_state=0).fit(joined, codes)
    expected = peer.decision_function(joined)
    np.testing.assert_allclose(model.decision_function(both), expected, atol=1e-3)
