import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import ortho_group

from vistransfer.encoders._classical.self_similarity import (
    distance_band,
    self_similarity_descriptors,
)


@pytest.fixture
def walk(rng):
    return rng.normal(size=(50, 5)).cumsum(axis=0)


def test_the_band_is_that_of_the_symmetric_matrix(walk):
    D, band = cdist(walk, walk), distance_band(walk, 6)
    assert not band[:, 0].any()
    for lag in range(1, 7):
        np.testing.assert_allclose(band[:-lag, lag], np.diag(D, lag))
        np.testing.assert_allclose(band[:-lag, lag], np.diag(D, -lag))


def test_a_periodic_signal_meets_itself(walk):
    np.testing.assert_array_equal(distance_band(np.tile(walk[:7], (4, 1)), 7)[:-7, 7], 0)


def test_the_centre_region_equals_a_sum_over_the_whole_matrix(walk):
    down, across = np.gradient(cdist(walk, walk))
    i, j = np.mgrid[:50, :50]
    inside = (j > i) & (np.hypot(i - 25, j - 25) <= 3.5)
    position = np.arctan2(down, across)[inside, None] * 4 / np.pi
    share = np.maximum(1 - np.abs((position - np.arange(8) + 4) % 8 - 4), 0)
    expected = np.hypot(down, across)[inside] @ share
    np.testing.assert_allclose(self_similarity_descriptors(walk)[25, :8], expected / expected.sum())


def test_rotation_translation_and_scale_change_nothing(walk):
    moved = 7 * walk @ ortho_group.rvs(5, random_state=0) + 3
    found = self_similarity_descriptors(walk)
    assert found.shape == (50, 88)
    np.testing.assert_allclose(self_similarity_descriptors(moved), found, atol=1e-9)


def test_regions_outside_the_matrix_are_zero(walk):
    totals = self_similarity_descriptors(walk).reshape(50, 11, 8).sum(axis=2)
    np.testing.assert_allclose(totals[25], 1)
    assert 0 < np.count_nonzero(totals[0]) < 11
    assert not self_similarity_descriptors(walk[:1]).any()
