"""More views of a clip: whole, and cropped to follow whatever moves."""

import cv2
import numpy as np

from vistransfer._typing import Array
from vistransfer.encoders._pretrained.views import SIDE, Frames

_MARGIN = 1.5
_TAILS = (0.03, 0.97)


def squeezed(frames: Frames) -> Array:
    """Whole frames, pressed into the square."""
    return np.stack([cv2.resize(f, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC) for f in frames])


def follow_motion(frames: Frames, later: Frames) -> tuple[Array, Array]:
    """Both sets of frames, cropped around what moves from each frame to its `later` one.

    The square has one size, at most a twofold zoom, and pans smoothly sideways.
    """
    energy = np.array([motion_energy(*two) for two in zip(frames, later, strict=True)]) + 1e-9
    top, bottom = extent(energy.sum(axis=(0, 2)))
    across = np.array([extent(profile) for profile in energy.sum(axis=1)])
    amounts = energy.sum(axis=(1, 2))
    width = np.average(np.ptp(across, axis=1), weights=amounts)
    side = int(np.clip(_MARGIN * max(width, bottom - top), SIDE / 2, SIDE))
    steps = np.arange(len(frames))
    nearness = np.exp(-0.5 * np.subtract.outer(steps, steps) ** 2) * amounts
    centres = nearness @ across.mean(axis=1) / nearness.sum(axis=1)

    def crop(frame: Array, centre: float) -> Array:
        x = int(np.clip(centre - side / 2, 0, frame.shape[1] - side))
        y = int(np.clip((top + bottom - side) / 2, 0, frame.shape[0] - side))
        return frame[y : y + side, x : x + side]

    return squeezed([*map(crop, frames, centres)]), squeezed([*map(crop, later, centres)])


def motion_energy(first: Array, second: Array) -> Array:
    """How much each pixel moves against the camera, at half size."""
    return motion_field(first, second)[0]


def motion_field(first: Array, second: Array) -> tuple[Array, Array]:
    """`motion_energy`, and each pixel's heading: from -1 for leftward to 1 for rightward."""
    size = (first.shape[1] // 2, first.shape[0] // 2)
    a, b = (
        cv2.resize(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
        for frame in (first, second)
    )
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST).calc(a, b, None)
    flow = flow - np.median(flow, axis=(0, 1))
    speed = np.linalg.norm(flow, axis=2)
    # Flow bleeds into the still background, where the picture does not change.
    energy = speed * np.minimum(cv2.blur(cv2.absdiff(a, b).astype(np.float32), (3, 3)), 20)
    energy = np.maximum(energy - 3 * np.median(energy), 0).astype(np.float64)
    return energy, flow[..., 0] / np.maximum(speed, 1e-6)


def extent(profile: Array) -> Array:
    """Where nearly all of a half-size profile lies, in full-size pixels."""
    return 2 * np.searchsorted(np.cumsum(profile) / profile.sum(), _TAILS)
