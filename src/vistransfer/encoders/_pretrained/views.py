"""Choosing and preparing the square of each frame that a network sees."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from vistransfer._typing import Array

SIDE = 224

Frames: TypeAlias = Sequence[Array] | Array

_LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)
# Ordinary footage spans more grey levels than this, and is left exactly as it is.
_ENOUGH_RANGE = 60
_POOR_RANGE, _RESTORED_RANGE, _MIDDLE_GREY = 25, 140, 110


def centre_crops(frames: Frames) -> Array:
    """The middle of each frame, shape (n_frames, 224, 224, 3)."""
    corners = [((frame.shape[0] - SIDE) // 2, (frame.shape[1] - SIDE) // 2) for frame in frames]
    return np.stack(
        [f[y : y + SIDE, x : x + SIDE] for f, (y, x) in zip(frames, corners, strict=True)]
    )


def even_exposure(frames: Frames) -> Frames:
    """Stretch the grey levels of dark or washed-out frames, all by the same amount."""
    samples = np.concatenate([(frame[::4, ::4] @ _LUMA).ravel() for frame in frames])
    low, high = np.percentile(samples, [0.5, 99.5])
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
