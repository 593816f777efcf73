import numpy as np
import pytest

from tests.encoders.classical.scenes import texture
from vistransfer.encoders._classical.hog import FORMS, hog_grid
from vistransfer.encoders._classical.sift import dense_sift, pyramid_maxima


@pytest.fixture
def image():
    return texture(128, 64).astype(np.float32)


def test_hog_sizes(image):
    assert hog_grid(image, "block").size == 3780
    assert hog_grid(image, "cell").shape == (16, 8, 36)
    assert hog_grid(image, "compact").shape == (16, 8, 31)


@pytest.mark.parametrize(
    ("degrees", "bins"), [(0, [0]), (50, [2, 3]), (230, [2, 3]), (170, [0, 8])]
)
def test_a_ramp_fills_the_bins_at_its_angle(degrees, bins):
    y, x = np.mgrid[:48, :48]
    ramp = x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees))
    largest = hog_grid(ramp.astype(np.float32))[1:-1, 1:-1].reshape(-1, 9).max(axis=0)
    assert list(np.flatnonzero(largest > 0.01)) == bins


@pytest.mark.parametrize("form", FORMS)
def test_gain_and_offset_change_nothing(image, form):
    np.testing.assert_allclose(hog_grid(0.3 * image + 40, form), hog_grid(image, form), atol=1e-3)


@pytest.mark.parametrize("form", FORMS)
def test_a_shift_by_one_cell_shifts_the_grid(image, form):
    shifted = hog_grid(image[8:], form)
    np.testing.assert_allclose(shifted[2:], hog_grid(image, form)[3:], atol=1e-5)


def test_colour_uses_the_strongest_channel(image):
    colour = np.dstack([image * -0.5, image, image * 0])
    np.testing.assert_allclose(hog_grid(colour), hog_grid(image), atol=1e-6)


def test_dense_sift_skips_flat_patches():
    picture = texture(48, 64)
    assert dense_sift(picture)["sift"].shape == (35, 128)
    picture[:, 32:] = 0
    assert dense_sift(picture)["points"][:, 0].max() == 0.5
    assert dense_sift(picture * 0)["sift"].shape == (0, 128)


def test_pyramid_pooling_keeps_maxima_in_their_cells():
    codes, points = np.array([[1.0, 0], [3, 1], [0, 2]]), np.array([[0, 0], [0.4, 0.1], [1, 0.2]])
    expected = [[3, 2], [3, 1], [0, 2], [0, 0], [0, 0]]
    np.testing.assert_array_equal(pyramid_maxima(codes, points, 2), expected)
