"""The grey frames on which motion is measured, and the flow between them."""

from collections.abc import Iterator

import cv2
import numpy as np

from vistransfer._typing import Array
from vistransfer.media.clip import Clip, Look

MIN_SIDE = 32
# Descriptors count time in frames, so 50 and 60 frames a second are thinned to 25 and 30.
_MIN_INTERVAL = 1 / 36
_MAX_ASPECT_RATIO = 4


def working_frames(clip: Clip, short_side: int) -> Iterator[Array]:
    """8-bit grey frames of one size, with this short side unless the picture is very long."""
    size, latest = None, -np.inf
    for time, pixels in clip.frames(Look(short_side, grey=True)):
        if 0 < time - latest < _MIN_INTERVAL:
            continue
        latest = time
        if size is None:
            shrink = min(_MAX_ASPECT_RATIO * short_side / max(pixels.shape), 1)
            size = tuple(max(round(side * shrink), MIN_SIDE) for side in pixels.shape[::-1])
        same_size = pixels.shape[::-1] == size
        yield pixels if same_size else cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


class Flow:
    """Dense inverse search (Kroeger et al., ECCV 2016). One instance serves one thread."""

    def __init__(self) -> None:
        self._search = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._search.setFinestScale(0)

    def __call__(self, first: Array, second: Array) -> Array:
        """Each pixel's step (x, y) from the first frame to the second, as (height, width, 2)."""
        return self._search.calc(first, second, None)
