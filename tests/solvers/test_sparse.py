import numpy as np
import pytest
from sklearn.linear_model import orthogonal_mp

from vistransfer.solvers.linalg import unit_rows
from vistransfer.solvers.sparse import ksvd, lasso_codes, learn_lasso_dictionary, omp, stacked_ksvd


def test_omp_equals_scikit_learns_whatever_the_atoms_lengths(rng):
    Y, atoms = rng.normal(size=(20, 15)), unit_rows(rng.normal(size=(30, 15)))
    expected = orthogonal_mp(atoms.T, Y.T, n_nonzero_coefs=5).T
    lengths = rng.uniform(0.1, 5, 30)
    np.testing.assert_allclose(omp(Y, atoms * lengths[:, None], 5) * lengths, expected, atol=1e-9)


def test_omp_stops_at_zero_residual_and_skips_empty_or_repeated_atoms():
    atoms = np.array([[1.0, 0, 0], [1, 0, 0], [0, 0, 0], [0, 2, 0]])
    codes = omp(np.array([[3.0, 0, 0], [0, 0, 0], [1, 1, 1]]), atoms, 3)
    np.testing.assert_allclose(codes, [[3, 0, 0, 0], [0, 0, 0, 0], [1, 0, 0, 0.5]])


def test_ksvd_descends_and_recovers_planted_atoms(rng):
    planted = unit_rows(rng.normal(size=(30, 20)))
    codes = rng.permuted(np.c_[rng.normal(size=(900, 3)), np.zeros((900, 27))], axis=1)
    Y = codes @ planted
    found = ksvd(Y, 30, 3, n_rounds=40)
    assert (np.diff(found.objective) <= 1e-9).all()
    assert found.objective[-1] == pytest.approx(np.sum((Y - found.codes @ found.atoms) ** 2))
    assert np.mean(np.abs(planted @ found.atoms.T).max(axis=1) > 0.99) >= 0.8
    assert np.count_nonzero(found.codes, axis=1).max() == 3


def test_stacked_error_is_the_weighted_sum(rng):
    blocks, weights = [rng.normal(size=(40, width)) for width in (6, 3, 4)], [1, 4, 0]
    atoms, whole = stacked_ksvd(blocks, weights, 8, 2)
    errors = [np.sum((Y - whole.codes @ D) ** 2) for Y, D in zip(blocks, atoms, strict=True)]
    assert whole.objective[-1] == pytest.approx(np.dot(weights, errors))


@pytest.mark.parametrize("non_negative", [False, True])
def test_lasso_meets_its_optimality_conditions(rng, non_negative):
    Y, atoms = rng.normal(size=(15, 8)), unit_rows(rng.normal(size=(16, 8)))
    codes = lasso_codes(Y, atoms, 0.6, non_negative=non_negative, tol=1e-10)
    slopes = 2 * (Y - codes @ atoms) @ atoms.T
    assert (slopes if non_negative else np.abs(slopes)).max() <= 0.6 + 1e-6
    np.testing.assert_allclose(slopes[codes != 0], 0.6 * np.sign(codes[codes != 0]), atol=1e-6)
    assert (codes.min() >= 0) == non_negative


def test_lasso_on_orthonormal_atoms_is_soft_thresholding(rng):
    Y = rng.normal(size=(5, 6))
    expected = np.sign(Y) * np.maximum(np.abs(Y) - 0.4, 0)
    np.testing.assert_allclose(lasso_codes(Y, np.eye(6), 0.8), expected)


@pytest.mark.parametrize("non_negative", [False, True])
def test_lasso_dictionary_descends_within_its_constraints(rng, non_negative):
    Y = unit_rows(rng.normal(0.3, size=(60, 6)))
    found = learn_lasso_dictionary(Y, 12, 0.2, non_negative=non_negative)
    assert (np.diff(found.objective) <= 1e-9).all()
    assert found.objective[-1] < 0.97 * found.objective[0]
    assert np.linalg.norm(found.atoms, axis=1).max() <= 1 + 1e-12
    assert (min(found.atoms.min(), found.codes.min()) >= 0) == non_negative
