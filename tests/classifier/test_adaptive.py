"""A-SVM in both forms, PMT-SVM and the deformable SVM."""

import cvxpy as cp
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tests.classifier.oracles import Hyperplane, assert_same_scores, hinge, minimum, two_classes
from vistransfer.classifier import (
    PMTSVM,
    SVM,
    AdaptiveSVM,
    AdaptiveWeightSVM,
    DeformableSVM,
    MultiSourceASVM,
)

TEMPLATE = np.array([3.0, 1, -1, 2, 0, 1, 2, 1])
UNIT = TEMPLATE / np.linalg.norm(TEMPLATE)


@pytest.fixture
def data(rng):
    return two_classes(rng, width=8, gap=0.3)


def fit(method, data, weights=TEMPLATE, **options):
    defaults = {"sources": [Hyperplane(weights, 0.4)], "C": 1, "tol": 1e-9}
    return method(**defaults | options).fit(*data)


def plain(data, C):
    return SVM(C=C, tol=1e-9).fit(*data)


def assert_optimal(model, objective, w, b, *constraints):
    best, expected = minimum(objective, *constraints), w.value
    w.value, b.value = model.coef_[0], model.intercept_[0]
    assert objective.value == pytest.approx(best, rel=1e-6)
    np.testing.assert_allclose(w.value, expected, atol=1e-3)


def test_function_form_matches_cvxpy(data):
    (X, y), v, b = data, cp.Variable(8), cp.Variable()
    scores = 0.7 * (X @ TEMPLATE + 0.4) + X @ v + b
    model = fit(AdaptiveSVM, data, transfer=0.7)
    assert_optimal(model.residual_, cp.sum_squares(v) / 2 + hinge(y, scores), v, b)
    np.testing.assert_allclose(model.decision_function(X), scores.value)


def test_weight_form_matches_cvxpy(data):
    (X, y), w, b = data, cp.Variable(8), cp.Variable()
    objective = cp.sum_squares(w - 2 * UNIT) + hinge(y, X @ w + b)
    assert_optimal(fit(AdaptiveWeightSVM, data, transfer=2), objective, w, b)


@pytest.mark.parametrize(
    ("method", "options", "cost"),
    [
        (AdaptiveSVM, {}, 1),
        (AdaptiveWeightSVM, {}, 0.5),
        (PMTSVM, {}, 0.5),
        (DeformableSVM, {"grid": (2, 2)}, 0.5),
    ],
)
def test_no_transfer_is_the_plain_svm(data, method, options, cost):
    assert_same_scores(fit(method, data, transfer=0, **options), plain(data, cost), data[0])


@pytest.mark.parametrize(("transfer", "expected"), [(2, 2 * UNIT), (None, TEMPLATE / 2)])
def test_a_tiny_cost_keeps_the_template(data, transfer, expected):
    model = fit(AdaptiveWeightSVM, data, transfer=transfer, C=1e-9)
    np.testing.assert_allclose(model.coef_[0], expected, atol=1e-6)


def test_a_source_with_a_full_margin_is_not_corrected(rng):
    model = fit(AdaptiveSVM, two_classes(rng, width=8, gap=3))
    assert not model.residual_.coef_.any()


@pytest.mark.parametrize("direction", [1, -1])
def test_pmt_matches_cvxpy(data, direction):
    (X, y), w, b, u = data, cp.Variable(8), cp.Variable(), direction * UNIT
    across = (np.eye(8) - np.outer(u, u)) @ w
    objective = cp.sum_squares(w) + 3 * cp.sum_squares(across) + hinge(y, X @ w + b)
    model = fit(PMTSVM, data, 40 * u, transfer=3)
    assert_optimal(model, objective, w, b, w @ u >= 0)
    assert (abs(model.coef_[0] @ u) < 1e-9) == (direction == -1)


def test_strong_pmt_keeps_the_direction(data):
    w = fit(PMTSVM, data, transfer=1e7).coef_[0]
    np.testing.assert_allclose(w / np.linalg.norm(w), UNIT, atol=1e-4)


def test_deformable_matches_cvxpy(data):
    (X, y), w, b, F = data, cp.Variable(8), cp.Variable(), cp.Variable((4, 4))
    places = [(0, 0), (0, 1), (1, 0), (1, 1)]
    D = cdist(places, places) + 0.5 * np.eye(4)
    moved = cp.vec(F @ UNIT.reshape(4, 2), order="C")
    bending = cp.sum(cp.multiply(D, cp.square(F - np.eye(4))))
    objective = cp.sum_squares(w - 1.5 * moved) + hinge(y, X @ w + b) + 0.2 * bending
    model = fit(DeformableSVM, data, grid=(2, 2), transfer=1.5, stiffness=0.2)
    assert_optimal(model, objective, w, b)
    np.testing.assert_allclose(model.flow_[0], F.value[tuple(model.moves_)], atol=1e-3)
    assert np.abs(F.value - np.eye(4)).max() > 0.1


def test_a_stiff_template_is_the_weight_form(data):
    stiff = fit(DeformableSVM, data, grid=(2, 2), stiffness=1e9)
    assert_same_scores(stiff, fit(AdaptiveWeightSVM, data), data[0])


@pytest.mark.parametrize("copies", [1, 3])
def test_copies_of_a_source_behave_as_one(data, copies):
    sources = [Hyperplane(TEMPLATE, 0.4)] * copies
    many = fit(MultiSourceASVM, data, sources=sources, source_rows=[data[0] + 1] * copies)
    assert_same_scores(many, fit(AdaptiveSVM, data), data[0])


@pytest.mark.parametrize("beta", [0, 5, None])
def test_source_weights_fall_with_the_discrepancy(data, beta):
    X, sources = data[0], [Hyperplane(TEMPLATE)] * 3
    rows = [X + 0.1, X + 2, X + 1]
    squared = cdist(X, X, "sqeuclidean")
    width = np.median(squared[squared > 0])

    def k(A, B):
        return np.exp(-cdist(A, B, "sqeuclidean") / width).mean()

    mmd = np.array([k(A, A) + k(X, X) - 2 * k(A, X) for A in rows])
    expected = np.exp(-mmd * (1 / np.median(mmd) if beta is None else beta))
    model = fit(MultiSourceASVM, data, sources=sources, source_rows=rows, beta=beta)
    np.testing.assert_allclose(model.source_weights_, expected / expected.sum())
