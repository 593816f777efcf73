import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from sklearn.naive_bayes import GaussianNB

from vistransfer import stack_domains
from vistransfer.classifier import BlackBoxShift, LabelShiftEM, LogisticClassifier
from vistransfer.solvers.shares import calibrate, em_shares, nearest_mixture

METHODS = pytest.mark.parametrize("method", [LabelShiftEM, BlackBoxShift])


def rows(rng, counts):
    y = np.repeat(range(len(counts)), counts)
    return 1.6 * np.eye(3)[y] + rng.normal(size=(len(y), 3)), y


def test_em_finds_the_shares_of_greatest_likelihood(rng):
    log_odds, prior = rng.normal([1, 0], 2, (200, 2)), np.array([0.3, 0.7])
    ratios = softmax(log_odds, axis=1) / prior
    best = minimize_scalar(lambda q: -np.log(ratios @ [q, 1 - q]).sum(), bounds=(0, 1)).x
    shares, settled = em_shares(log_odds, prior, tol=1e-9, max_iter=5000)
    assert settled
    assert shares[0] == pytest.approx(best, abs=1e-4)


def test_a_mixture_is_recovered_and_stays_among_shares(rng):
    means = rng.normal(size=(3, 5))
    np.testing.assert_allclose(nearest_mixture(means, [0.2, 0.5, 0.3] @ means), [0.2, 0.5, 0.3])
    np.testing.assert_allclose(nearest_mixture(np.eye(2), np.array([3, -1])), [1, 0], atol=1e-6)


def test_calibration_undoes_a_known_slope_and_bias(rng):
    log_odds = rng.normal(0, 2, (4000, 3))
    codes = (log_odds + rng.gumbel(size=log_odds.shape)).argmax(axis=1)
    slope, biases = calibrate((log_odds - [1, 0, -1]) / 5, codes)
    assert slope == pytest.approx(5, rel=0.06)
    np.testing.assert_allclose(biases - biases.mean(), [1, 0, -1], atol=0.12)


@METHODS
@pytest.mark.parametrize("estimator", [None, GaussianNB(), LogisticClassifier(C=1e-4)])
def test_the_shares_are_found_even_from_flat_probabilities(rng, method, estimator):
    source, (X, y) = rows(rng, [400] * 3), rows(rng, [800, 150, 50])
    model = method(estimator=estimator).fit(*stack_domains({"s": source, "target": (X, None)}))
    np.testing.assert_allclose(model.class_shares_, [0.8, 0.15, 0.05], atol=0.06)
    assert model.score(X, y) > model.estimator_.score(X, y) + 0.05


@METHODS
def test_a_class_of_one_row_is_kept(rng, method):
    domains = {"s": rows(rng, [5, 1]), "target": (np.eye(3), None)}
    assert method().fit(*stack_domains(domains)).class_shares_.shape == (2,)
