import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from scipy.stats import norm

from vistransfer.encoders._classical.coding import CODINGS, llc_codes, power_normalise
from vistransfer.encoders._classical.reservoir import sample_rows
from vistransfer.solvers import kmeans as kmeans_module
from vistransfer.solvers.kmeans import bag_of_words, kmeans
from vistransfer.solvers.mixture import Mixture


@pytest.fixture
def X(rng):
    return rng.normal(size=(300, 6))


@pytest.fixture
def words(rng):
    return rng.normal(size=(20, 6))


def test_kmeans_finds_separate_clusters_and_repeats_itself(rng):
    centres = 20 * np.eye(6)
    X = np.repeat(centres, 50, axis=0) + rng.normal(size=(300, 6)) / 4
    found = kmeans(X, 6, seed=1)
    assert cdist(centres, found).min(axis=1).max() < 0.3
    np.testing.assert_array_equal(found, kmeans(X, 6, seed=1))


def test_kmeans_gives_no_more_centres_than_distinct_rows(words):
    assert len(kmeans(np.repeat(words[:3], 10, axis=0), 8)) == 3
    assert len(kmeans(np.ones((10, 4)), 8)) == 1


def test_bag_of_words_is_brute_force_in_any_order_and_chunks(X, words, rng, monkeypatch):
    expected = np.bincount(cdist(X, words).argmin(axis=1), minlength=20) / 300
    np.testing.assert_array_equal(bag_of_words(X, words), expected)
    monkeypatch.setattr(kmeans_module, "_CHUNK_VALUES", 140)
    np.testing.assert_array_equal(bag_of_words(rng.permutation(X), words), expected)
    assert bag_of_words(X, words).sum() == pytest.approx(1)


def test_power_normalisation(X, rng):
    np.testing.assert_array_equal(power_normalise(X, 1), X)
    a, b = rng.dirichlet(np.ones(9), 2)
    assert np.linalg.norm(power_normalise(a, 0.5)) == pytest.approx(1)
    assert power_normalise(a, 0.5) @ power_normalise(b, 0.5) == pytest.approx(np.sqrt(a * b).sum())


def test_llc_equals_a_generic_constrained_solver(X, words):
    nearest, codes = llc_codes(X[:3], words)
    np.testing.assert_array_equal(nearest, cdist(X[:3], words).argsort(axis=1)[:, :5])
    np.testing.assert_allclose(codes.sum(axis=1), 1)
    for x, B, code in zip(X[:3], words[nearest], codes, strict=True):
        best = minimize(
            lambda c, x, B: np.sum((x - c @ B) ** 2) + 1e-4 * np.sum((B - x) ** 2) * c @ c,
            np.full(5, 0.2),
            args=(x, B),
            constraints={"type": "eq", "fun": lambda c: c.sum() - 1},
            tol=1e-13,
        )
        np.testing.assert_allclose(code, best.x, atol=1e-4)


def test_llc_with_one_neighbour_is_bag_of_words(X, words):
    nearest, codes = llc_codes(X, words, neighbours=1)
    pooled = np.bincount(nearest.ravel(), codes.ravel(), minlength=20) / len(X)
    np.testing.assert_allclose(pooled, bag_of_words(X, words))
    np.testing.assert_allclose(llc_codes(words, words, neighbours=1)[1], 1)


def test_fisher_vector_is_the_scaled_gradient_of_the_likelihood(X, rng):
    w, m, s = np.array([0.2, 0.3, 0.5]), rng.normal(size=(3, 6)), rng.uniform(0.7, 2, (3, 6))

    def likelihood(flat):
        densities = norm.logpdf(X[:, None], *flat.reshape(2, 3, 6)).sum(axis=2)
        return logsumexp(densities + np.log(w), axis=1).mean()

    slopes = approx_fprime(np.ravel([m, s]), likelihood, 1e-7).reshape(2, 3, 6)
    expected = slopes * s / np.sqrt([w, 2 * w])[..., None]
    np.testing.assert_allclose(Mixture(w, m, s).fisher_vector(X), expected.ravel(), atol=1e-5)


def test_fisher_vector_of_the_training_data_vanishes(X):
    X[:100] += 3
    mixture = Mixture.fit(X, 2, steps=100)
    assert np.abs(mixture.fisher_vector(X)).max() < 1e-6
    assert np.abs(mixture.fisher_vector(X[:100])).max() > 0.01


@pytest.mark.parametrize("coding", CODINGS.values(), ids=CODINGS)
def test_no_descriptors_give_zeros_and_identical_ones_are_harmless(coding, X):
    X = X.astype(np.float32)
    assert not coding.pool(X[:0], coding.learn(X, 4, 0)).any()
    assert np.isfinite(coding.pool(X, coding.learn(np.ones_like(X), 4, 0))).all()


def test_the_reservoir_is_uniform_and_ignores_batch_size():
    def sample(batches):
        parts = np.array_split(np.arange(20_000), batches)
        return sample_rows(({"a": part, "b": -part} for part in parts), 1000)

    kept = sample(3000)
    np.testing.assert_array_equal(kept["a"], sample(1)["a"])
    np.testing.assert_array_equal(kept["b"], -kept["a"])
    np.testing.assert_allclose(np.bincount(kept["a"] // 5000), 250, atol=45)
