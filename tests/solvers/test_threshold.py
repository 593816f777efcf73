import numpy as np
import pytest
from scipy.special import expit
from sklearn.svm import SVC

from vistransfer.solvers.threshold import best_cut, fit_sigmoid, svm_1d, svm_threshold


@pytest.mark.parametrize("cost", [0.01, 1.0, 50.0])
@pytest.mark.parametrize("n_positive", [8, 30])
def test_svm_1d_reaches_libsvm_objective(rng, cost, n_positive):
    positive = np.arange(60) < n_positive
    scores, signs = rng.normal(size=60) + 2.5 * positive, np.where(positive, 1, -1)
    peer = SVC(kernel="linear", C=cost, tol=1e-8).fit(scores[:, None], positive)

    def objective(w, b):
        return w**2 / 2 + cost * np.maximum(0, 1 - signs * (w * scores + b)).sum()

    expected = objective(peer.coef_.item(), peer.intercept_.item())
    assert objective(*svm_1d(scores, positive, cost)) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("scale", [1e-6, 1.0, 1e6])
def test_separable_scores_are_cut_in_the_middle_of_the_gap(scale):
    scores = scale * np.array([0.0, 1, 2, 6, 9, 20])
    assert svm_threshold(scores, scores > 3 * scale, cost=1e6) == pytest.approx(4 * scale)


def test_best_cut_never_splits_a_tie():
    assert best_cut(np.array([0.0, 1, 1, 1, 2]), np.array([0, 0, 1, 1, 1], bool)) == 0.5


def test_sigmoid_recovers_the_true_curve(rng):
    scores = rng.normal(3, 2, size=50_000)
    positive = rng.random(len(scores)) < expit(1.5 * (scores - 3))
    assert fit_sigmoid(scores, positive) == pytest.approx((1.5, 3), rel=0.03)


def test_sigmoid_ignores_how_common_each_outcome_is(rng):
    positive = np.arange(50_000) < 5000
    _, centre = fit_sigmoid(rng.normal(size=len(positive)) + 2 * positive, positive)
    assert centre == pytest.approx(1, abs=0.05)
