import cvxpy as cp
import numpy as np
import pytest
from scipy.spatial import distance

from vistransfer.exceptions import InputError
from vistransfer.metric import TML, MultiSourceLogDet, SimilaritySVM
from vistransfer.metric._aslan import MEASURES, similarities
from vistransfer.metric._tml import best_task_covariance, hinge_metric

GOOD, BAD = np.diag([4.0, 1, 0.1]), np.diag([0.1, 1, 4.0])


@pytest.fixture
def data(rng):
    """Pairs whose differences have a mean squared length of 1; the first axis tells most."""
    same = np.arange(60) % 2 == 0
    V = rng.normal(size=(60, 3)) * np.where(same[:, None], [0.3, 0.8, 1.5], 1.5)
    V /= np.sqrt(np.square(V).sum(axis=1).mean())
    return np.stack([V, np.zeros_like(V)], axis=1), same, V


def mean_hinge(V, same, M):
    distances = cp.sum(cp.multiply(V @ M, V), axis=1)
    return cp.mean(cp.pos(1 - cp.multiply(np.where(same, 1, -1), 1 - distances)))


def test_tml_trace_term_is_the_squared_nuclear_norm_for_one_source():
    A = np.c_[GOOD.ravel(), BAD.ravel()]
    value = best_task_covariance(BAD, GOOD[None])[0]
    assert value == pytest.approx(np.linalg.norm(A, "nuc") ** 2)


def test_tml_metric_step_equals_a_convex_solver(data):
    _, same, V = data
    centre, M = np.diag([1.0, 0.5, -0.5]), cp.Variable((3, 3), PSD=True)
    objective = mean_hinge(V, same, M) + 0.05 * cp.sum_squares(M - centre)
    cp.Problem(cp.Minimize(objective)).solve(cp.CLARABEL)
    found, _ = hinge_metric(V, np.where(same, 1, -1), centre, 0.1, np.zeros(len(V)), 1e-12)
    np.testing.assert_allclose(found, M.value, atol=1e-3)


def test_tml_falls_to_the_joint_optimum(data):
    pairs, same, V = data
    tml = TML(sources=[GOOD, BAD], tol=1e-10, max_iter=500).fit(pairs, same)
    sources = np.array([M.ravel() / np.trace(M @ V.T @ V / len(V)) for M in (GOOD, BAD)])
    M, omega = cp.Variable((3, 3), PSD=True), cp.Variable((3, 3), PSD=True)
    tasks = cp.vstack([sources, cp.reshape(M, (1, 9), order="C")])
    # cvxpy 1.7 silently drops sum_squares of a bare PSD variable, so M enters as its row.
    penalty = cp.sum_squares(tasks[2]) + cp.matrix_frac(tasks, omega)
    structure = [cp.trace(omega) == 1, omega[0, 1] == 0, omega[0, 0] == omega[1, 1]]
    problem = cp.Problem(cp.Minimize(mean_hinge(V, same, M) + 0.005 * penalty), structure)
    assert tml.objective_[-1] == pytest.approx(problem.solve(cp.CLARABEL), rel=1e-5)
    np.testing.assert_allclose(tml.task_covariance_, omega.value, atol=2e-3)
    assert (np.diff(tml.objective_) <= 0).all()
    assert tml.source_coef_[0] > tml.source_coef_[1]


def test_tml_without_transfer_ignores_its_sources(data):
    fits = [TML(sources=[M], transfer=0).fit(*data[:2]) for M in (GOOD, BAD)]
    np.testing.assert_allclose(*(fit.get_mahalanobis_matrix() for fit in fits))


def test_log_det_returns_a_lone_source_when_pairs_have_no_weight(data):
    M = MultiSourceLogDet(sources=[GOOD], pull=0).fit(*data[:2]).get_mahalanobis_matrix()
    np.testing.assert_allclose(M / M[1, 1], GOOD, atol=1e-9)


def test_log_det_weights_go_from_even_to_the_better_source(data):
    def weights(evenness):
        return MultiSourceLogDet(sources=[GOOD, BAD], evenness=evenness).fit(*data[:2])

    np.testing.assert_allclose(weights(1e6).source_weights_, 0.5, atol=1e-4)
    np.testing.assert_allclose(weights(0.01).source_weights_, [1, 0])


def test_log_det_metric_step_equals_a_convex_solver(data):
    pairs, same, V = data
    V = V * np.sqrt(3)
    fit = MultiSourceLogDet(sources=[GOOD, BAD], push=0.1, evenness=5).fit(pairs * np.sqrt(3), same)
    inverses, M = np.linalg.inv([GOOD, BAD]) * np.cbrt(0.4), cp.Variable((3, 3), PSD=True)
    divergences = cp.hstack([cp.trace(M @ inverse) - cp.log_det(M) for inverse in inverses])
    distances = cp.sum(cp.multiply(V @ M, V), axis=1)
    data_term = cp.mean(distances[same]) - 0.1 * cp.mean(distances[~same])
    cp.Problem(cp.Minimize(fit.source_weights_ @ divergences + data_term)).solve(cp.CLARABEL)
    np.testing.assert_allclose(fit.get_mahalanobis_matrix(), M.value, atol=1e-3)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (TML(), "needs the sources' metrics"),
        (TML(sources=[np.eye(2)]), "must have shape"),
        (MultiSourceLogDet(sources=[GOOD], push=50), "push must be under"),
        (SimilaritySVM(n_channels=2), "not 2 equal channels"),
    ],
)
def test_unusable_options_are_refused(data, estimator, message):
    with pytest.raises(InputError, match=message):
        estimator.fit(*data[:2])


def test_the_twelve_measures(rng):
    pairs = rng.random((20, 2, 5000)) * (rng.random((20, 2, 5000)) < 0.3)
    pairs /= pairs.sum(axis=2, keepdims=True)
    m = dict(zip(MEASURES, similarities(pairs).T, strict=True))
    np.testing.assert_allclose(similarities(pairs[:, ::-1]), similarities(pairs))
    np.testing.assert_allclose(similarities(pairs[:, [0, 0]])[:, [4, 5, 6, 7, 8, 11]], 0, atol=1e-9)
    np.testing.assert_allclose(m["intersection"], 1 - m["manhattan"] / 2)
    np.testing.assert_allclose(m["hellinger"] ** 2, 2 - 2 * m["root-bhattacharyya"] ** 2)
    a, b = pairs[-1]
    assert m["jensen-shannon"][-1] == pytest.approx(distance.jensenshannon(a, b) ** 2)
    assert m["cosine"][-1] == pytest.approx(1 - distance.cosine(a, b))
    assert not similarities(np.zeros((1, 2, 4))).any()


def test_signed_vectors_keep_their_manhattan_distance(rng):
    pairs = rng.normal(size=(5, 2, 8))
    manhattan = similarities(pairs)[:, MEASURES.index("manhattan")]
    np.testing.assert_allclose(manhattan, np.abs(pairs[:, 0] - pairs[:, 1]).sum(axis=1))
