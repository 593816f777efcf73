"""Oracles for the methods that match distributions."""

import cvxpy as cp
import numpy as np
import pytest
from scipy.linalg import eigh, subspace_angles
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import rbf_kernel

from vistransfer import representation as rep
from vistransfer import stack_domains
from vistransfer.exceptions import InputError, VistransferWarning
from vistransfer.representation._base import contrast
from vistransfer.solvers import components
from vistransfer.solvers.linalg import psd_power
from vistransfer.solvers.unfolding import connected_edges


def two(source, target):
    return stack_domains({"source": (source, None), "target": (target, None)})


def gram(Z):
    return Z @ Z.T


def tca_matrix(X, kernel):
    centred = X - X.mean(axis=0)
    return {"primal": centred, "linear": gram(centred), "gaussian": rbf_kernel(X, gamma=0.05)}[
        kernel
    ]


@pytest.mark.parametrize(
    ("kernel", "n_landmarks", "dense_width"),
    [
        ("primal", None, 1000),
        ("linear", None, 1000),
        ("gaussian", None, 1000),
        ("gaussian", None, 0),
        ("gaussian", 105, 1000),
    ],
)
def test_tca_equals_a_dense_eigensolver(shifted, monkeypatch, kernel, n_landmarks, dense_width):
    monkeypatch.setattr(components, "_DENSE_WIDTH", dense_width)
    X, _, domain = shifted
    K = tca_matrix(X, kernel)
    v, HK = contrast(domain == "target") @ K, K - K.mean(axis=0)
    values, W = eigh(HK.T @ HK, np.outer(v, v) + 0.1 * np.eye(len(v)))
    tca = rep.TCA(
        n_components=4, mu=0.1, kernel=kernel, bandwidth=20, n_landmarks=n_landmarks, whiten=True
    )
    Z = tca.fit_transform(X, domain=domain)
    np.testing.assert_allclose(tca.transform(X), Z, atol=1e-9)
    np.testing.assert_allclose(tca.eigenvalues_, values[::-1][:4], rtol=1e-6)
    np.testing.assert_allclose(Z.T @ Z, np.eye(4), atol=1e-6)
    assert subspace_angles(Z, HK @ W[:, -4:]).max() < 1e-5


def test_tca_tends_to_pca_of_the_kernels_rows_and_closes_the_gap_otherwise(shifted):
    X, _, domain = shifted
    tca = rep.TCA(n_components=3, kernel="gaussian", bandwidth=20)
    loose, tight = (tca.set_params(mu=mu).fit_transform(X, domain=domain) for mu in (1e9, 1e-6))
    assert subspace_angles(loose, PCA(3).fit_transform(tca_matrix(X, "gaussian"))).max() < 1e-6
    e = contrast(domain == "target")
    assert np.linalg.norm(e @ tight) < 1e-3 * np.linalg.norm(e @ loose)


def test_tca_without_a_gap_is_pca(rng):
    X = rng.normal(size=(20, 5))
    rows, _, domain = two(X, X)
    Z = rep.TCA(n_components=2, kernel="primal").fit(rows, domain=domain).transform(X)
    assert subspace_angles(Z, PCA(2).fit_transform(X)).max() < 1e-7


def test_exact_gaussian_tca_refuses_too_many_rows(rng):
    X, _, domain = two(*rng.normal(size=(2, 10_000, 2)))
    with pytest.raises(InputError, match="n_landmarks"):
        rep.TCA(kernel="gaussian", n_landmarks=None).fit(X, domain=domain)


def test_jda_starts_as_tca_and_then_closes_the_class_gaps(shifted):
    X, y, domain = shifted
    options = {"n_components": 3, "mu": 0.01}
    first = rep.JDA(n_rounds=1, **options).fit_transform(X, y, domain)
    np.testing.assert_allclose(first, rep.TCA(**options).fit_transform(X, y, domain))
    truth = np.r_[np.arange(60), np.arange(45)] % 3

    def class_gap(Z):
        gaps = [contrast(domain[truth == c] == "target") @ Z[truth == c] for c in range(3)]
        return np.linalg.norm(gaps) / Z.std()

    assert class_gap(rep.JDA(**options).fit_transform(X, truth, domain)) < 0.01 * class_gap(first)


def test_replicated_features_have_the_kernel_form(rng):
    X, domain = rng.normal(size=(12, 3)), rng.permutation(["a", "b", "target"] * 4)
    replication = rep.FeatureReplication(centre=False)
    Z = replication.fit_transform(X, domain=domain)
    np.testing.assert_allclose(gram(Z), gram(X) * (1 + (domain[:, None] == domain)))
    with pytest.raises(InputError, match="no domain 'c'"):
        replication.transform(X, "c")


def test_gfk_is_the_integral_along_the_geodesic(shifted):
    X, _, domain = shifted
    gfk = rep.GFK(n_components=3).fit(X, domain=domain)
    Ps, Pt = (PCA(3).fit(X[domain == name]).components_.T for name in ("source", "target"))
    # The Grassmann logarithm, which shares no step with the implementation.
    U, tangents, V = np.linalg.svd(Pt @ np.linalg.inv(Ps.T @ Pt) - Ps, full_matrices=False)
    angles = np.arctan(tangents)
    path = (
        Ps @ V.T * np.cos(t * angles) + U * np.sin(t * angles) for t in np.arange(0.5, 500) / 500
    )
    G = gram(gfk.components_.T)
    np.testing.assert_allclose(G, np.mean([gram(F) for F in path], axis=0), atol=1e-6)
    assert np.trace(G) == pytest.approx(3)
    swapped = rep.GFK(n_components=3, target="source").fit(X, domain=domain)
    np.testing.assert_allclose(gram(swapped.components_.T), G, atol=1e-12)


def test_equal_domains_give_pca(rng):
    rows = rng.normal(size=(30, 6)) + 4
    (X, _, domain), pca = two(rows, rows), PCA(2).fit(rows)
    gfk = rep.GFK(n_components=2).fit(X, domain=domain)
    np.testing.assert_allclose(gram(gfk.components_.T), gram(pca.components_.T), atol=1e-7)
    Z = rep.SubspaceAlignment(n_components=2).fit_transform(X, domain=domain)
    np.testing.assert_allclose(gram(Z), gram(pca.transform(X)), atol=1e-9)


@pytest.mark.parametrize("method", [rep.CORAL, rep.LinearOT])
def test_the_mapped_source_has_the_targets_moments(shifted, method):
    X, _, domain = shifted
    adapter = method(ridge=0)
    Z = adapter.fit_transform(X, domain=domain)
    np.testing.assert_array_equal(Z[60:], X[60:])
    np.testing.assert_allclose(Z[:60].mean(axis=0), X[60:].mean(axis=0))
    np.testing.assert_allclose(np.cov(Z[:60].T, bias=True), np.cov(X[60:].T, bias=True))
    if method is rep.LinearOT:
        np.testing.assert_allclose(adapter.map_, adapter.map_.T, atol=1e-12)
        assert np.linalg.eigvalsh(adapter.map_)[0] > 0


def test_coral_on_wide_rows_equals_the_dense_formula(rng):
    source, target, new = rng.normal(size=(3, 6, 30)) * np.array([1, 3, 1])[:, None, None]
    Cs, Ct = (np.cov(X.T, bias=True) + X.var(axis=0).mean() * np.eye(30) for X in (source, target))
    expected = (new - source.mean(0)) @ psd_power(Cs, -0.5) @ psd_power(Ct, 0.5) + target.mean(0)
    X, _, domain = two(source, target)
    np.testing.assert_allclose(rep.CORAL().fit(X, domain=domain).transform(new, "source"), expected)


@pytest.mark.parametrize(("kernel", "slack"), [("gaussian", 0.5), ("gaussian", 0), ("linear", 0.1)])
def test_kmm_equals_a_quadratic_program(shifted, kernel, slack):
    X, _, domain = shifted
    K = tca_matrix(X, kernel)
    ridge = 0.01 * np.diag(K)[:60].mean()
    Q, pull = K[:60, :60] + ridge * np.eye(60), K[:60, 60:].sum(axis=1) * 60 / 45
    b = cp.Variable(60)
    limits = [b >= 0, b <= 3, cp.abs(cp.mean(b) - 1) <= slack]
    best = cp.Problem(cp.Minimize(cp.quad_form(b, cp.psd_wrap(Q)) / 2 - pull @ b), limits).solve()
    kmm = rep.KMM(kernel=kernel, bandwidth=20, max_weight=3, slack=slack, ridge=0.01, tol=1e-7)
    weights = kmm.fit(X, domain=domain).weights_[:60]
    assert weights @ Q @ weights / 2 - pull @ weights == pytest.approx(best, rel=1e-5)
    e = contrast(domain == "target")
    assert (e * kmm.weights_) @ K @ (e * kmm.weights_) < e @ K @ e
    assert 1 < kmm.effective_size_ < 60


def test_kmm_leaves_equal_samples_alone(rng):
    rows = rng.normal(size=(25, 3))
    X, _, domain = two(rows, rows)
    np.testing.assert_allclose(rep.KMM(ridge=0).fit(X, domain=domain).weights_, 1)


def test_mmde_equals_the_semidefinite_program(rng):
    X, _, domain = two(rng.normal(size=(8, 4)), rng.normal(3, size=(7, 4)))
    e, (i, j) = contrast(domain == "target"), connected_edges(X, 3).T
    lengths = np.sum((X[i] - X[j]) ** 2, axis=1)
    K = cp.Variable((15, 15), PSD=True)
    limits = [cp.sum(K) == 0, cp.diag(K)[i] + cp.diag(K)[j] - 2 * K[i, j] == lengths]
    best = cp.Problem(cp.Minimize(e @ K @ e - 0.1 / 15 * cp.trace(K)), limits).solve()

    def objective(Z):
        return np.sum((e @ Z) ** 2) - 0.1 / 15 * np.sum((Z - Z.mean(axis=0)) ** 2)

    mmde = rep.MMDE(n_components=15, n_neighbors=3, tol=1e-4, max_iter=200)
    Z = mmde.fit_transform(X, domain=domain)
    np.testing.assert_allclose(np.sum((Z[i] - Z[j]) ** 2, axis=1), lengths, atol=0.01)
    assert objective(Z) == pytest.approx(best, abs=0.01)
    assert objective(Z) < objective(X)
    with pytest.warns(VistransferWarning, match="cannot map"):
        assert pdist(mmde.transform(X + 0.1)).max() <= pdist(Z).max()


def test_scl_links_features_that_accompany_the_same_pivots(rng):
    topic, in_target = rng.integers(4, size=800), np.arange(800) >= 400
    pivots = np.eye(4)[topic] * (rng.random((800, 4)) < 0.9)
    own = np.eye(4)[topic] * (rng.random((800, 4)) < 0.9)
    X = np.hstack([pivots, own * ~in_target[:, None], own * in_target[:, None]])
    scl = rep.SCL(n_pivots=4).fit(X, domain=np.where(in_target, "target", "source"))
    assert sorted(scl.pivots_) == [0, 1, 2, 3]
    cosines = 1 - pdist(scl.components_.T[[4, 8, 9]], "cosine")
    assert cosines[0] > 0.99
    assert abs(cosines[1]) < 0.1


def test_scl_can_choose_informative_pivots(shifted):
    X, y, domain = shifted
    scl = rep.SCL(n_pivots=3, selection="information").fit(X, y, domain)
    assert sorted(scl.pivots_) == [0, 1, 2]
