import numpy as np
import pytest
from scipy.stats import kstest
from sklearn.metrics.pairwise import rbf_kernel

from vistransfer.exceptions import InputError
from vistransfer.representation import mmd, mmd_test


@pytest.fixture
def samples(rng):
    return rng.normal(size=(40, 3)), rng.normal(0.8, size=(25, 3))


def test_linear_kernel_gives_the_distance_between_means(samples):
    A, B = samples
    expected = np.sum((A.mean(axis=0) - B.mean(axis=0)) ** 2)
    assert mmd(A, B, kernel="linear") == pytest.approx(expected)
    assert mmd_test(A, B, kernel="linear").statistic == pytest.approx(expected)


@pytest.mark.parametrize("n_landmarks", [None, 65])
def test_estimates_match_their_formulas(samples, n_landmarks):
    A, B = samples
    options = {"bandwidth": 4.0, "n_landmarks": n_landmarks}
    within = [rbf_kernel(X, gamma=0.25) for X in samples]
    across = 2 * rbf_kernel(A, B, gamma=0.25).mean()
    biased = sum(K.mean() for K in within) - across
    unbiased = sum(K[~np.eye(len(K), dtype=bool)].mean() for K in within) - across
    assert mmd(A, B, **options) == pytest.approx(biased)
    assert mmd_test(A, B, **options).statistic == pytest.approx(biased)
    assert mmd(A, B, estimate="unbiased", **options) == pytest.approx(unbiased)


def test_identical_samples(samples):
    A, _ = samples
    assert mmd(A, A) == pytest.approx(0, abs=1e-12)
    assert mmd(A, A, estimate="unbiased") < 0
    assert mmd_test(A, A).p_value == 1


def test_quick_forms_approach_the_exact_value(rng):
    A, B = rng.normal(size=(1500, 2)), rng.normal(1, size=(1200, 2))
    exact = mmd(A, B, estimate="unbiased")
    assert mmd(A, B, estimate="linear-time") == pytest.approx(exact, rel=0.3)
    assert mmd(A, B, estimate="unbiased", n_landmarks=50) == pytest.approx(exact, rel=0.01)


@pytest.mark.parametrize("n_landmarks", [None, 5])
def test_null_p_values_are_uniform_and_a_shift_is_found(rng, samples, n_landmarks):
    options = {"n_permutations": 99, "n_landmarks": n_landmarks}
    null = [mmd_test(*rng.normal(size=(2, 12, 2)), **options).p_value for _ in range(150)]
    assert kstest(null, "uniform").pvalue > 0.01
    assert mmd_test(*samples, **options).p_value == 0.01


def test_unequal_widths_are_refused(samples):
    with pytest.raises(InputError, match="3 and 2 features"):
        mmd(samples[0], samples[1][:, :2])
