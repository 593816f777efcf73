"""The frames that the descriptors are measured on, and the flow between them."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

import cv2
import numpy as np

from vistransfer._typing import Array
from vistransfer.media.clip import Clip, Look, even_positions

Step = TypeVar("Step")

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
        size = size or working_size(pixels, short_side)
        same_size = pixels.shape[::-1] == size
        yield pixels if same_size else cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def working_size(pixels: Array, short_side: int) -> tuple[int, ...]:
    """A grey picture's width and height, reduced if it is so long as to be costly."""
    shrink = min(_MAX_ASPECT_RATIO * short_side / max(pixels.shape), 1)
    return tuple(max(round(side * shrink), MIN_SIDE) for side in pixels.shape[::-1])


def key_frames(clip: Clip, count: int, look: Look) -> list[Array]:
    """A still image, or `count` frames spread evenly over a video."""
    return clip.sample(even_positions(1 if clip.item.is_image else count), look)


def blocks(
    frames: Iterable[Step], length: int, margin: int
) -> Iterator[tuple[int, list[Step], range]]:
    """Overlapping runs of frames: where each starts, and the part that it alone answers for.

    That part is at least `margin` frames from any end that is not the clip's own.
    """
    offset, block = 0, list[Step]()
    for frame in frames:
        if len(block) == length:
            yield offset, block, range(margin if offset else 0, length - margin)
            offset, block = offset + length - 2 * margin, block[-2 * margin :]
        block.append(frame)
    yield offset, block, range(margin if offset else 0, len(block))


class Flow:
    """Dense inverse search (Kroeger et al., ECCV 2016). One instance serves one thread."""

    def __init__(self) -> None:
        self._search = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._search.setFinestScale(0)

    def __call__(self, first: Array, second: Array) -> Array:
        """Each pixel's step (x, y) from the first frame to the second, as (height, width, 2)."""
        return self._search.calc(first, second, None)
