"""Oracles for virtual views, the continuous aspect model and the fusion of source views."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from tests.crossview.scenes import camera, performances, rotation
from vistransfer import stack_domains
from vistransfer.classifier import SVM, Pooled, SourceOnly
from vistransfer.crossview import (
    ContinuousAspect,
    CrossViewClassifier,
    EnsembleFusion,
    RidgeCCA,
    ScoreFusion,
    VirtualViews,
)
from vistransfer.crossview._virtual_path import ascend, information, virtual_path
from vistransfer.exceptions import InputError

SHORT_PATH = VirtualViews(n_components=3, n_views=1, n_steps=5)
WEIGHTS = np.array([1, -0.3, -0.7, -1])


@pytest.fixture
def ends(rng):
    return np.stack([rotation(rng, 9)[:, :2] for _ in range(2)])


@pytest.fixture
def covariances(rng):
    return np.array([np.cov(rng.normal(size=(9, 20))) for _ in WEIGHTS])


def test_the_path_joins_its_ends_and_adds_no_rank(ends, rng):
    path = virtual_path(ends, 5)
    np.testing.assert_allclose(path[[0, -1]], ends)
    np.testing.assert_allclose(np.linalg.norm(path, axis=1), 1)
    assert np.linalg.matrix_rank(rng.normal(size=(50, 9)) @ np.hstack(list(path))) == 4


def test_the_gradient_matches_finite_differences(ends, covariances, rng):
    step = 1e-6 * rng.normal(size=ends.shape)
    above, below = (information(ends + s, covariances, WEIGHTS, 0.1)[0] for s in (step, -step))
    gradient = information(ends, covariances, WEIGHTS, 0.1)[1]
    assert np.sum(gradient * step) == pytest.approx((above - below) / 2, rel=1e-5)


def test_every_step_ascends_and_keeps_the_ends_orthonormal(ends, covariances):
    found, values = ascend(ends, covariances, WEIGHTS, 0.1, 15)
    assert len(values) > 5
    assert (np.diff(values) > 0).all()
    assert values[-1] == pytest.approx(information(found, covariances, WEIGHTS, 0.1)[0])
    np.testing.assert_allclose(found.mT @ found, [np.eye(2)] * 2, atol=1e-10)


def two_domains(rng):
    X, y = performances(rng, 3, 30, noise=1.5)
    return stack_domains({"source": (X[:60], y[:60]), "target": (X[60:] + 1, y[60:])})


def test_without_aspects_the_model_is_logistic_regression(rng):
    X, y, domain = two_domains(rng)
    model = ContinuousAspect(n_aspects=0, penalty=2.0).fit(X, y, domain)
    rows = (X - model.centre_) * model.scale_
    peers = [LogisticRegression(C=1 / 4, tol=1e-10).fit(rows, y == c) for c in range(3)]
    expected = np.column_stack([peer.decision_function(rows) for peer in peers])
    np.testing.assert_allclose(model.decision_function(X), expected, atol=5e-3)


def test_the_aspect_objective_never_rises(rng):
    objective = ContinuousAspect().fit(*two_domains(rng)).objective_
    assert (np.diff(objective) <= 1e-9).all()
    assert objective[-1] < objective[0]


def test_an_aspect_lets_a_feature_mean_opposite_things_in_two_views(rng):
    y, view = np.arange(200) % 2, np.arange(200) // 2 % 2
    X = np.c_[np.where(y == view, 1, -1), 2 * view] + rng.normal(0, 0.2, (200, 2))
    domain = np.array(["source", "target"])[view]
    plain, varying = (
        ContinuousAspect(n_aspects=q).fit(X[:120], y[:120], domain[:120]).score(X[120:], y[120:])
        for q in (0, 1)
    )
    assert plain < 0.8 < 0.95 < varying


@pytest.fixture
def views(rng):
    """Two source views, their pairs with the target, the target's rows, and a test set."""
    latent, y = performances(rng, 3, 40)
    a, b, target = (camera(rng, latent, width) for width in (10, 14, 12))
    sources = {"a": (a[:45], y[:45]), "b": (b[:45], y[:45])}
    pairs = {"a": (a[45:90], target[45:90]), "b": (b[45:90], target[45:90])}
    return sources, pairs, (target[45:90], None), (target[90:], y[90:])


def test_fusing_one_view_gives_that_view(views):
    sources, pairs, target, (X, _) = views
    alone = CrossViewClassifier(SHORT_PATH).fit(*sources["a"], pairs["a"], target)
    fused = ScoreFusion(SHORT_PATH).fit({"a": sources["a"]}, {"a": pairs["a"]}, target)
    np.testing.assert_allclose(fused.decision_function(X), alone.decision_function(X))


@pytest.mark.parametrize("fusion", [ScoreFusion(SHORT_PATH), EnsembleFusion(RidgeCCA())])
def test_neither_the_order_of_views_nor_doubling_them_matters(views, fusion):
    sources, pairs, target, (X, y) = views
    expected = fusion.fit(sources, pairs, target).predict_proba(X)
    assert fusion.score(X, y) > 0.9
    for origins in ("ba", "abab"):
        renamed = ({str(i): d[name] for i, name in enumerate(origins)} for d in (sources, pairs))
        actual = fusion.fit(*renamed, target).predict_proba(X)
        np.testing.assert_allclose(actual, expected, atol=1e-8)


def test_the_ensemble_draws_less_from_a_view_whose_pairs_are_wrong(views, rng):
    sources, pairs, target, _ = views
    pairs["b"] = rng.permutation(pairs["b"][0]), pairs["b"][1]
    good, bad = EnsembleFusion(RidgeCCA()).fit(sources, pairs, target).source_weights_
    assert good > bad


def test_the_union_without_target_labels_is_no_transfer(rng):
    X, y = performances(rng)
    rows = X[:100], y[:100], None, (X[100:], None)
    union, alone = (
        CrossViewClassifier(b(estimator=SVM())).fit(*rows) for b in (Pooled, SourceOnly)
    )
    np.testing.assert_allclose(union.decision_function(X), alone.decision_function(X))


def test_a_view_that_nothing_links_is_refused(views):
    sources, _, target, _ = views
    with pytest.raises(InputError, match="needs correspondences, or labelled target rows"):
        CrossViewClassifier().fit(*sources["a"], target=target)
    with pytest.raises(InputError, match="keyed by the sources' names"):
        ScoreFusion().fit(sources, {"c": sources["a"]}, target)
