"""Choosing the square of each frame that a network sees."""

from collections.abc import Sequence

import numpy as np

from vistransfer._typing import Array

SIDE = 224


def centre_crops(frames: Sequence[Array]) -> Array:
    """The middle of each frame, shape (n_frames, 224, 224, 3)."""
    corners = [((frame.shape[0] - SIDE) // 2, (frame.shape[1] - SIDE) // 2) for frame in frames]
    return np.stack(
        [f[y : y + SIDE, x : x + SIDE] for f, (y, x) in zip(frames, corners, strict=True)]
    )
