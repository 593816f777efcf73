"""Choosing and preparing the square of each frame that a network sees."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from vistransfer._typing import Array

SIDE = 224
QUALITIES = ("fast", "balanced", "best")
# The mean and the spread of each colour's bytes, by which every network here standardises them.
IMAGENET = (
    tuple(255 * mean for mean in (0.485, 0.456, 0.406)),
    tuple(255 * spread for spread in (0.229, 0.224, 0.225)),
)

Frames: TypeAlias = Sequence[Array] | Array

_LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)
# Ordinary footage spans more grey levels than this, and is left exactly as it is.
_ENOUGH_RANGE = 60
_POOR_RANGE, _RESTORED_RANGE, _MIDDLE_GREY = 25, 140, 110
# Mean grey levels below which shadows are lifted in full, and at all.
_DARK, _DIM = 30, 50
_DARK_GAMMA = 0.6
_TAILS = (0.5, 99.5)


def centre_crops(frames: Frames, side: int = SIDE) -> Array:
    """The middle of each frame, shape (n_frames, side, side, 3)."""
    corners = [((frame.shape[0] - side) // 2, (frame.shape[1] - side) // 2) for frame in frames]
    return np.stack(
        [f[y : y + side, x : x + side] for f, (y, x) in zip(frames, corners, strict=True)]
    )


def stacked(frames: Frames, side: int = SIDE) -> Array:
    """One array of frames with this short side, even if the picture changes shape along them."""
    if len({frame.shape for frame in frames}) > 1:
        return centre_crops(frames, side)
    return np.array(frames)


def even_exposure(frames: Frames) -> Frames:
    """Stretch the grey levels of dark or washed-out frames, all by the same amount."""
    low, high = np.percentile(_grey_levels(frames), _TAILS)
    span, middle = high - low, (low + high) / 2
    if span >= _ENOUGH_RANGE:
        return frames
    need = np.interp(span, [_POOR_RANGE, _ENOUGH_RANGE], [1, 0])
    gain = (span + need * (_RESTORED_RANGE - span)) / max(span, 8)

    def stretch(frame: Array) -> Array:
        grey = (frame @ _LUMA)[..., None]
        # Compression leaves little true colour in such footage; amplifying it gives blotches.
        colour = (frame - grey) * min(gain, 2)
        level = middle + need * (_MIDDLE_GREY - middle) + gain * (grey - middle)
        return (level + colour).clip(0, 255).astype(np.uint8)

    return [stretch(frame) for frame in frames]


def lift_shadows(frames: Frames) -> Frames:
    """Stretch dark frames to the whole range and brighten their shadows, all by one curve.

    It goes by the mean level, so a lamp in the picture does not hide that the rest is dark.
    """
    levels = _grey_levels(frames)
    need = np.interp(levels.mean(), [_DARK, _DIM], [1, 0])
    if not need:
        return frames
    low, high = np.percentile(levels, _TAILS)
    black, span = need * low, max(255 + need * (high - low - 255), 16)

    def lift(frame: Array) -> Array:
        grey = (frame @ _LUMA)[..., None]
        level = 255 * ((grey - black) / span).clip(0, 1) ** (1 + need * (_DARK_GAMMA - 1))
        return (level + (frame - grey) * (1 + need)).clip(0, 255).astype(np.uint8)

    return [lift(frame) for frame in frames]


def _grey_levels(frames: Frames) -> Array:
    return np.concatenate([(frame[::4, ::4] @ _LUMA).ravel() for frame in frames])
