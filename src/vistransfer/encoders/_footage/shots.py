"""How much the picture changes from one sample to the next, and where it is cut."""

from itertools import pairwise

import cv2
import numpy as np
from scipy.ndimage import maximum_filter

from vistransfer._typing import Array

_THUMBNAIL = (64, 48)
# A cut changes the picture this many times more than the steps around it do, and by this many
# grey levels on average (benchmarks/timeline.py joined).
_CUT_RATIO, _LEAST_CUT = 2.0, 1.0
_NOISE = 6  # grey levels


def thumbnails(pictures: Array) -> Array:
    """Small grey copies of RGB pictures."""
    small = (cv2.resize(picture, _THUMBNAIL, interpolation=cv2.INTER_AREA) for picture in pictures)
    return np.array([cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in small])


def find_cuts(small: Array) -> Array:
    """Whether each thumbnail begins a new shot. The first does not."""
    novelty = np.r_[0, [_novelty(*pair) for pair in pairwise(small)]]
    around = maximum_filter(novelty, footprint=[1, 1, 0, 1, 1], mode="constant")
    return (novelty > _CUT_RATIO * around) & (novelty > _LEAST_CUT)


def is_unchanged(small: Array, reference: Array) -> bool:
    """Whether no part of any thumbnail differs from `reference` by more than noise."""
    return bool(np.abs(small.astype(np.int16) - reference).max() <= _NOISE)


def _novelty(before: Array, now: Array) -> float:
    """The mean change of grey level that a slight movement does not explain."""
    near = np.ones((5, 5), np.uint8)
    brighter = cv2.subtract(now, cv2.dilate(before, near))
    return float(brighter.mean() + cv2.subtract(cv2.erode(before, near), now).mean())
