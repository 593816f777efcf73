import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics.pairwise import rbf_kernel

from vistransfer.exceptions import InputError
from vistransfer.solvers import kernels


def test_gaussian_kernel_is_exact_far_from_the_origin(rng):
    A, B = rng.normal(size=(7, 3)), rng.normal(size=(5, 3))
    K = kernels.kernel_matrix(A + 1e7, B + 1e7, "gaussian", 2.0)
    np.testing.assert_allclose(K, rbf_kernel(A, B, gamma=0.5), atol=1e-7)


@pytest.mark.parametrize("kernel", kernels.KERNELS)
def test_blocks_give_the_whole_product(rng, monkeypatch, kernel):
    monkeypatch.setattr(kernels, "_BLOCK_ENTRIES", 20)
    A, B, V = rng.normal(size=(11, 3)), rng.normal(size=(6, 3)), rng.normal(size=(6, 2))
    whole = kernels.kernel_matrix(A, B, kernel) @ V
    np.testing.assert_allclose(kernels.kernel_product(A, B, V, kernel), whole)
    np.testing.assert_array_equal(kernels.nearest_rows(A, B, 3), cdist(A, B).argsort()[:, :3])


def test_median_ignores_duplicates_and_row_order(rng):
    X = rng.normal(size=(1200, 3))
    median = np.median(pdist(X[:9], "sqeuclidean"))
    assert kernels.median_squared_distance(np.tile(X[:9], (20, 1))) == pytest.approx(median)
    assert kernels.median_squared_distance(X) == kernels.median_squared_distance(X[::-1])
    assert kernels.median_squared_distance(np.ones((4, 2))) == 1


def test_nystrom_features_are_exact_when_every_row_is_a_landmark(rng):
    X = rng.normal(size=(30, 4))
    features = kernels.kernel_product(X, *kernels.nystrom_basis(X, 99, 3.0), "gaussian", 3.0)
    np.testing.assert_allclose(features @ features.T, rbf_kernel(X, gamma=1 / 3), atol=1e-7)


def test_a_huge_gram_matrix_is_refused():
    X = np.zeros((100_000, 1))
    with pytest.raises(InputError, match=r"74\.5 GiB.*linear"):
        kernels.kernel_matrix(X, X)
