import cv2
import numpy as np
import pytest

from tests.encoders.classical.scenes import joined, pan, texture
from vistransfer.encoders._classical import tracking
from vistransfer.encoders._classical.camera import camera_homography, homography_flow
from vistransfer.encoders._classical.frames import Flow
from vistransfer.encoders._classical.tracking import Tracking, dense_trajectories, mirror


def tracks_of(frames, **settings):
    return joined(dense_trajectories(frames, Tracking(**settings)))


def tracks_in_flow(monkeypatch, frames, field):
    monkeypatch.setattr(tracking, "Flow", lambda: lambda first, second: field.astype(np.float32))
    return tracks_of(frames, scales=1)


def test_a_moving_texture_gives_its_steps_and_direction():
    found = tracks_of(pan(17))
    widths = {part: rows.shape[1] for part, rows in found.items()}
    assert widths == {"points": 4, "shape": 30, "hog": 96, "hof": 108, "mbhx": 96, "mbhy": 96}
    assert len(set(found["points"][:, 3])) == 3
    np.testing.assert_allclose(np.median(found["shape"], axis=0), [1 / 15, 0] * 15, atol=0.003)
    assert (found["hof"].reshape(-1, 9) ** 2).sum(axis=0)[0] > 0.95 * (found["hof"] ** 2).sum()


def test_a_longer_stride_keeps_speeds_and_times_in_frames():
    single, double = tracks_of(pan(13), length=12), tracks_of(pan(13), length=6, stride=2)
    assert set(single["points"][:, 2]) == set(double["points"][:, 2]) == {6}
    np.testing.assert_allclose(
        *(found["hof"].mean(axis=0) for found in (single, double)), atol=0.03
    )


def test_a_moving_texture_has_no_motion_boundaries():
    flow = Flow()(*pan(2))[8:-8, 8:-8]
    assert np.abs(np.gradient(flow, axis=(0, 1))).mean() < 0.01


def test_adding_a_constant_to_the_flow_leaves_mbh(monkeypatch):
    y = np.mgrid[:60, :90][0]
    field, frames = np.dstack([0.5 + np.sin(y / 4) / 4, 0 * y]), [texture(60, 90)] * 16

    def central(found):
        x, y = (found["points"][:, :2] * (90, 60)).T
        rows = (np.abs(x - 45) < 10) & (np.abs(y - 32) < 1)
        return {part: found[part][rows].mean(axis=0) for part in found}

    plain = central(tracks_in_flow(monkeypatch, frames, field))
    shifted = central(tracks_in_flow(monkeypatch, frames, field - (1.25, 0)))
    np.testing.assert_allclose(shifted["mbhx"], plain["mbhx"], atol=2e-3)
    assert np.abs(shifted["hof"] - plain["hof"]).max() > 0.3


@pytest.mark.parametrize("frames", [[texture(64, 80)] * 20, pan(15), pan(1)])
def test_a_static_or_short_clip_has_no_tracks(frames):
    assert tracks_of(frames)["hof"].shape == (0, 108)


def test_mirror_gives_the_descriptors_of_the_flipped_clip(monkeypatch):
    # With a width of 5 n the grid is symmetric; with an odd tube, so are the cells, nearly.
    y, x = np.mgrid[:80, :100]
    field = np.dstack([0.5 + np.sin(x / 9 + y / 7) / 4, 0.3 + np.cos(x / 8 - y / 11) / 4])
    frames = [(127 + 50 * np.sin(x / 5 + y / 9) + 50 * np.sin(y / 4 - x / 9)).astype(np.uint8)] * 16
    plain = tracks_in_flow(monkeypatch, frames, field)
    flipped = tracks_in_flow(
        monkeypatch, [cv2.flip(f, 1) for f in frames], field[:, ::-1] * (-1, 1)
    )
    i = np.linalg.norm(plain["points"][:, :2] - 0.5, axis=1).argmin()
    x, y = plain["points"][i, :2]
    j = np.linalg.norm(flipped["points"][:, :2] - (0.99 - x, y), axis=1).argmin()
    for part in ("shape", "hog", "hof", "mbhx", "mbhy"):
        np.testing.assert_allclose(mirror(part, plain[part])[i], flipped[part][j], atol=0.02)


def test_the_homography_is_recovered_despite_a_subject():
    true = np.array([[1.01, 0.005, 1.5], [-0.004, 1.0, -0.7], [2e-5, 0, 1]])
    first = texture(96, 128)
    flow = Flow()(first, cv2.warpPerspective(first, true, (128, 96), borderMode=cv2.BORDER_REFLECT))
    flow[30:70, 40:70] += 3
    found = camera_homography(flow, np.ones((96, 128), bool), 0.5)
    np.testing.assert_allclose(*(homography_flow(h, 96, 128) for h in (found, true)), atol=0.2)


def test_a_subject_on_a_plain_ground_is_not_taken_for_the_camera():
    textured = np.zeros((96, 128), bool)
    textured[20:80, 40:80] = True
    found = camera_homography(np.ones((96, 128, 2), np.float32), textured, 0.5)
    np.testing.assert_array_equal(found, np.eye(3))


def test_compensation_keeps_only_what_moves_by_itself():
    frames = pan(17, 96, 128)
    assert len(tracks_of(frames, compensate=True)["hog"]) < 0.03 * len(tracks_of(frames)["hog"])
    for t, frame in enumerate(frames):
        frame[24 + t :, 48:80][:32] = texture(32, 32, seed=1)
    x, y = (tracks_of(frames, compensate=True)["points"][:, :2] * (128, 96)).T
    assert len(x) > 30
    assert np.mean((np.abs(x - 64) < 26) & (np.abs(y - 48) < 30)) > 0.9
