import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from tests.encoders.classical.scenes import bouncing_square, joined, texture
from vistransfer.encoders._classical import stip
from vistransfer.encoders._classical.harris import HARRIS_K, harris_response
from vistransfer.encoders._classical.histograms import cell_histograms, integral_histogram


def points_of(frames):
    return joined(stip.interest_points(frames))


@pytest.mark.parametrize(("signed", "turn"), [(True, 2 * np.pi), (False, np.pi)])
def test_integral_histograms_equal_direct_sums(rng, signed, turn):
    x, y = rng.normal(size=(2, 20, 24)).astype(np.float32)
    position = np.arctan2(y, x)[..., None] * 8 / turn
    share = np.maximum(1 - np.abs((position - np.arange(8) + 4) % 8 - 4), 0)
    direct = (np.hypot(x, y)[..., None] * share)[4:16, 6:18].reshape(2, 6, 2, 6, 8).sum(axis=(1, 3))
    integral = integral_histogram(x, y, 8, signed=signed)
    found = cell_histograms(integral, np.array([[11.5, 9.5]]), 12, 2)[0]
    np.testing.assert_allclose(found, direct, atol=0.02)
    assert integral[-1, -1].sum() == pytest.approx(np.hypot(x, y).sum(), rel=1e-5)


def test_slow_pixels_are_counted_apart(rng):
    x, y = rng.normal(size=(2, 20, 24)).astype(np.float32)
    totals, speed = integral_histogram(x, y, 8, still=0.4)[-1, -1], np.hypot(x, y)
    assert totals[-1] == np.count_nonzero(speed <= 0.4)
    assert totals[:-1].sum() == pytest.approx(speed[speed > 0.4].sum(), rel=1e-5)


@pytest.mark.parametrize("length", [3, 50])
def test_the_response_equals_the_formula(rng, length):
    video = rng.random((length, 18, 22)).astype(np.float32)
    scales = np.array([2.0, 1.0, 1.0])

    def smooth(volume, deviations):
        radius = [round(2.5 * deviation) for deviation in deviations]
        return gaussian_filter(volume.astype(float), deviations, mode="mirror", radius=radius)

    padded = np.pad(smooth(video, scales), 1, mode="reflect")
    g = [s * d[1:-1, 1:-1, 1:-1] for s, d in zip(scales, np.gradient(padded), strict=True)]
    mu = np.array([[smooth(a * b, scales * 2**0.5) for a in g] for b in g]).transpose(2, 3, 4, 0, 1)
    expected = np.linalg.det(mu) - HARRIS_K * np.trace(mu, axis1=3, axis2=4) ** 3
    found = harris_response(video, 1.0, 2.0)
    np.testing.assert_allclose(found, expected, atol=1e-3 * np.abs(expected).max())


@pytest.mark.parametrize("n_frames", [1, 2, 21])
def test_a_static_clip_has_no_points(n_frames):
    found = points_of([texture(48, 64)] * n_frames)
    assert (found["hog"].shape, found["hof"].shape) == ((0, 72), (0, 90))


def test_a_square_responds_at_its_corners_as_it_turns():
    response = harris_response(bouncing_square() / np.float32(255), 1.0, 2.0)
    t, y, x = np.unravel_index(response.argmax(), response.shape)
    assert abs(t - 15) <= 1
    assert min(abs(y - 24), abs(y - 39)) <= 2
    assert min(abs(x - 31), abs(x - 46)) <= 3


def test_shifting_the_clip_shifts_the_points():
    def pixels(left, top):
        points = points_of(bouncing_square(left=left, top=top, side=128))["points"]
        return {(round(x * 128) - left, round(y * 128) - top, *rest) for x, y, *rest in points}

    # A flat ridge of the response has ties, which rounding may break either way.
    before, after = pixels(44, 48), pixels(52, 60)
    assert len(before & after) >= 0.9 * len(before | after) > 10


def test_blocks_give_what_the_whole_clip_gives(monkeypatch, rng):
    frames = [np.roll(texture(40, 48), shift, (0, 1)) for shift in rng.integers(3, size=(100, 2))]
    whole = points_of(frames)
    monkeypatch.setattr(stip, "BLOCK", 28)
    pieces = points_of(frames)
    assert len(whole["points"]) > 50
    for key in whole:
        a, b = (found[key][np.lexsort(found["points"].T)] for found in (whole, pieces))
        np.testing.assert_allclose(a, b, atol=1e-3)
    np.testing.assert_allclose(np.linalg.norm(whole["hog"], axis=1), 1, atol=1e-2)
