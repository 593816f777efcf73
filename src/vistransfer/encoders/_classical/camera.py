"""The part of a flow field that the camera's own motion explains."""

import cv2
import numpy as np

from vistransfer._typing import Array

_GRID = 20  # matches along the short side
_MIN_MATCHES, _MIN_INLIERS = 50, 25
# Where only the subject has texture, the matches would follow the subject.
_MIN_TEXTURED_SHARE = 0.3


def camera_homography(flow: Array, textured: Array, tolerance: float) -> Array:
    """The homography that most textured points of a grid follow; the identity if in doubt."""
    step = max(min(textured.shape) // _GRID, 1)
    grid = textured[step // 2 :: step, step // 2 :: step]
    rows, columns = (step // 2 + step * index for index in np.nonzero(grid))
    if len(rows) > max(_MIN_MATCHES, _MIN_TEXTURED_SHARE * grid.size):
        starts = np.column_stack([columns, rows]).astype(np.float32)
        ends = starts + flow[rows, columns]
        homography, inliers = cv2.findHomography(starts, ends, cv2.RANSAC, tolerance, maxIters=100)
        if homography is not None and inliers.sum() > _MIN_INLIERS:
            return homography
    return np.eye(3)


def homography_flow(homography: Array, height: int, width: int) -> Array:
    """The step by which a homography moves each pixel, as (height, width, 2)."""
    x, y = np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)[:, None]
    u, v, w = (a * x + (b * y + c) for a, b, c in homography.astype(np.float32))
    w = np.maximum(w, 0.1)  # a wild fit, as at a cut, may put its horizon in the picture
    return cv2.merge([u / w - x, v / w - y])
