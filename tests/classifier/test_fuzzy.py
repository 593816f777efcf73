import cvxpy as cp
import numpy as np
import pytest
from scipy.stats import norm
from sklearn.linear_model import LinearRegression

from tests.classifier.oracles import minimum
from vistransfer.classifier import MamdaniLarsenRegressor, TSKRegressor


def wave(rng, n_rows, low=-3, high=3):
    X = rng.uniform(low, high, (n_rows, 1))
    return X, np.sin(X[:, 0]) + rng.normal(0, 0.1, n_rows)


def rule_features(model, X):
    z = (X - model.mean_) / model.scale_
    memberships = np.exp(-((z - model.centres_.T) ** 2) / (2 * model.variances_.T))
    memberships /= memberships.sum(axis=1, keepdims=True)
    return np.hstack([mu[:, None] * np.c_[np.ones(len(z)), z] for mu in memberships.T])


@pytest.mark.parametrize("leverage", [0, 2])
@pytest.mark.parametrize(("n_rows", "scale"), [(6, 1), (40, 1), (40, 30)])
def test_tsk_matches_cvxpy(rng, leverage, n_rows, scale):
    source, (X, y) = TSKRegressor().fit(*wave(rng, 80)), wave(rng, n_rows)
    model = TSKRegressor(sources=[source], leverage=leverage, tau=0.05).fit(X, scale * y)
    G, p, eps = rule_features(source, X), cp.Variable(10), cp.Variable(nonneg=True)
    excess = cp.sum_squares(cp.pos(cp.abs(scale * y - G @ p) - eps))
    pull = leverage * cp.sum_squares(p - source.consequents_.ravel())
    objective = (excess / n_rows + 2 * eps) / 0.05 + cp.sum_squares(p) / 2 + pull
    best = minimum(objective)
    p.value, eps.value = model.consequents_.ravel(), model.epsilon_
    assert objective.value == pytest.approx(best, rel=1e-6)
    assert (model.epsilon_ > 0) == (scale > 1)
    np.testing.assert_allclose(model.predict(X), G @ p.value)


def test_one_rule_is_linear_regression(rng):
    X, y = wave(rng, 40)
    expected = LinearRegression().fit(X, y).predict(X)
    np.testing.assert_allclose(TSKRegressor(n_rules=1, tau=1e-10).fit(X, y).predict(X), expected)


@pytest.mark.parametrize("with_source", [False, True])
def test_mamdani_larsen_minimises_the_numerical_integrals(rng, with_source):
    source, (X, y) = MamdaniLarsenRegressor(width=0.5).fit(*wave(rng, 30)), wave(rng, 12)
    sources = [source] if with_source else None
    model = MamdaniLarsenRegressor(sources=sources, leverage=2, width=0.3).fit(X, y)
    Z = (np.c_[X, y] - model.mean_) / model.scale_
    grid = np.mgrid[-5:5:0.15, -5:5:0.15].reshape(2, -1).T

    def densities(points, centres, width):
        return norm.pdf(points[:, None], centres, width).prod(axis=2)

    candidates = np.r_[Z, source.centres_] if with_source else Z
    g = cp.Variable(len(candidates), nonneg=True)
    q = densities(grid, candidates, 0.3) @ g
    objective = 0.15**2 * cp.sum_squares(q) - 2 * densities(Z, candidates, 0.3).mean(axis=0) @ g
    if with_source:
        inherited = densities(grid, source.centres_, 0.5) @ source.weights_
        objective += 2 * 0.15**2 * cp.sum_squares(q - inherited)
    best = minimum(objective, cp.sum(g) == 1)
    g.value = np.isclose(candidates[:, None], model.centres_).all(axis=2) @ model.weights_
    assert objective.value == pytest.approx(best, abs=1e-6)

    firing = densities(Z[:, :1], candidates[:, :1], 0.3) * g.value
    mean = firing @ candidates[:, 1] / firing.sum(axis=1)
    np.testing.assert_allclose(model.predict(X), mean * model.scale_[1] + model.mean_[1])


@pytest.mark.parametrize("method", [TSKRegressor, MamdaniLarsenRegressor])
def test_great_leverage_reproduces_the_source(rng, method):
    X, y = wave(rng, 60)
    source = method().fit(X, y)
    model = method(sources=[source], leverage=1e9).fit(X[:10] + 0.3, -y[:10])
    np.testing.assert_allclose(model.predict(X), source.predict(X), atol=1e-2)


@pytest.mark.parametrize("method", [TSKRegressor, MamdaniLarsenRegressor])
def test_the_source_covers_where_the_target_has_no_rows(rng, method):
    source, half, unseen = method().fit(*wave(rng, 200)), wave(rng, 15, high=0), wave(rng, 50, 0)
    helped, alone = (method(sources=given).fit(*half).score(*unseen) for given in ([source], None))
    assert helped > alone + 1
