"""DAM and DSM."""

from itertools import combinations

import cvxpy as cp
import numpy as np
import pytest
from sklearn.linear_model import Ridge

from tests.classifier.oracles import Hyperplane, assert_same_scores, minimum, two_classes
from vistransfer.classifier import DAM, DSM
from vistransfer.solvers.svm_guided import GuidedProblem, select_sources

TEMPLATES = np.array([[1, 1, 0.8, 1], [0.8, 1, 1, 1.2], [2, -2, 1, -1]])
SOURCES = list(map(Hyperplane, TEMPLATES))


@pytest.fixture
def data(rng):
    """Rows of unit variance, which the linear kernel's scaling leaves alone, and their labels."""
    X, y = two_classes(rng)
    return X / np.sqrt(X.var(axis=0).sum()), y


def first_labels(y, count):
    return np.where(np.arange(len(y)) < count, y, None)


def published(X, labels, F, g, use_scores):
    """The objective, with a cost of 2 and a label weight of 3, and the scores."""
    w, b, beta, t = cp.Variable(X.shape[1]), cp.Variable(), cp.Variable(len(g)), cp.Variable(len(X))
    f, n = X @ w + b + (F * use_scores * (g > 0)) @ beta, len(labels)
    objective = (cp.sum_squares(w) + cp.sum_squares(beta)) / 2
    objective += 2 * cp.sum(cp.pos(cp.abs(f - t) - 0.1))
    objective += 1.5 * cp.sum_squares(t[:n] - labels) if n else 0
    objective += sum(g[s] / 2 * cp.sum_squares(t[n:] - F[n:, s]) for s in range(len(g)))
    return minimum(objective), f.value


@pytest.mark.parametrize("n_labels", [0, 6])
def test_dam_matches_cvxpy(data, n_labels):
    (X, y), options = data, {"C": 2, "label_weight": 3, "source_weight": 0.7, "tol": 1e-9}
    model = DAM(sources=SOURCES, source_rows=[X, X + 0.3, X + 1], **options)
    model.fit(X, first_labels(y, n_labels))
    best, scores = published(X, y[:n_labels], X @ TEMPLATES.T, 0.7 * model.source_weights_, False)
    assert model.objective_[0] == pytest.approx(best, rel=1e-6)
    np.testing.assert_allclose(model.decision_function(X), scores, atol=1e-3)


def test_dam_without_a_tube_is_ridge_regression(data):
    X, y = data
    model = DAM(sources=SOURCES[:1], epsilon=0, C=1e6, source_weight=0.2, tol=1e-9)
    known = np.arange(len(X)) < 6
    ridge = Ridge().fit(X, np.where(known, y, X @ TEMPLATES[0]), np.where(known, 1, 0.2))
    scores = model.fit(X, first_labels(y, 6)).decision_function(X)
    np.testing.assert_allclose(scores, ridge.predict(X), atol=1e-6)


def test_splitting_a_source_changes_nothing(data):
    whole, halves = (DAM(sources=SOURCES[:1] * copies).fit(data[0]) for copies in (1, 2))
    assert_same_scores(whole, halves, data[0])


@pytest.mark.parametrize("use_scores", [True, False])
@pytest.mark.parametrize("n_labels", [0, 6])
def test_dsm_finds_cvxpys_best_subset(data, use_scores, n_labels):
    (X, y), options = data, {"C": 2, "label_weight": 3, "source_weight": 0.7, "tol": 1e-9}
    model = DSM(sources=SOURCES, use_scores=use_scores, min_sources=1, standardize=False, **options)
    model.fit(X, first_labels(y, n_labels))
    masks = [np.isin(range(3), subset) for k in (1, 2, 3) for subset in combinations(range(3), k)]
    values, scores = zip(
        *(published(X, y[:n_labels], X @ TEMPLATES.T, 0.7 * mask, use_scores) for mask in masks),
        strict=True,
    )
    best = np.argmin(values)
    assert list(model.selected_[0]) == list(masks[best])
    assert model.objective_[0] == pytest.approx(values[best], rel=1e-6)
    np.testing.assert_allclose(model.decision_function(X), scores[best], atol=1e-3)


def test_the_agreeing_pair_is_chosen(data):
    assert DSM(sources=SOURCES).fit(data[0]).source_weights_.tolist() == [0.5, 0.5, 0]


def test_dsm_sim_on_a_fixed_subset_is_dam(data):
    options = {"sources": SOURCES[:2], "tol": 1e-9}
    fixed = DSM(use_scores=False, standardize=False, source_weight=0.4, **options).fit(data[0])
    assert_same_scores(fixed, DAM(source_weight=0.8, **options).fit(data[0]), data[0])


def test_greedy_search_finds_the_agreeing_three_among_twelve(data, rng):
    X, y = data
    F = rng.normal(size=(len(X), 12))
    F[:, [2, 5, 11]] = y[:, None] + rng.normal(0, 0.1, (len(X), 3))
    problem = GuidedProblem(X @ X.T, np.zeros(len(X)), F, 1, 0.1, 1, use_scores=True)
    assert np.flatnonzero(select_sources(problem, list(range(12)), 1, 3)[0]).tolist() == [2, 5, 11]


@pytest.mark.parametrize(("use_scores", "reads_them"), [(True, True), (False, False)])
def test_the_sources_may_score_other_features(rng, use_scores, reads_them):
    X, y = two_classes(rng, 100, 10, gap=1)
    model = DSM(sources=SOURCES, source_features=4, use_scores=use_scores).fit(X)
    assert model.machine_.n_features_in_ == 6
    assert model.score(X, y) > 0.9
    blanked = model.decision_function(X * (np.arange(10) >= 4))
    assert np.allclose(blanked, model.decision_function(X)) != reads_them
