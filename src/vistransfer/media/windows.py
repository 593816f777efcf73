"""Overlapping windows of a long video, from one pass of the decoder."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from itertools import chain, pairwise

import numpy as np

from vistransfer._typing import Array
from vistransfer.media.clip import Clip, Frame, Look
from vistransfer.media.item import Item
from vistransfer.media.opening import open_clip
from vistransfer.media.pictures import PictureClip
from vistransfer.media.video import TIME_TOLERANCE, VideoClip

# An encoder that reads every frame of a longer window decodes it alone, to bound the memory.
_LONGEST_BUFFERED = 30.0


def span_of(item: Item) -> tuple[float, float]:
    """Where an item starts and ends in its file, in seconds. A still image lasts no time."""
    return open_clip(item).span


def window_times(start: float, end: float, window: float, stride: float) -> Array:
    """Each window's start and end, shape (n_windows, 2), in whole milliseconds.

    The last window ends with the span, and so is up to half a stride longer or shorter.
    """
    starts = start + stride * np.arange(max(round((end - start - window) / stride), 0) + 1)
    return np.c_[starts, np.append(starts[:-1] + window, end)].round(3)


def window_clips(item: Item, times: Array) -> Iterator[Clip]:
    """A clip for each window, showing the frames that `open_clip` would show for that span.

    The first clip notes which frames it is asked for. One pass then keeps just those of each later
    window, at the size asked for, so memory depends on neither the video's length nor its size.
    Use each clip before taking the next.
    """
    if isinstance(whole := open_clip(item), PictureClip):
        yield from (whole.part(start, end) for start, end in times.tolist())
        return
    spans = [replace(item, start=start, end=end) for start, end in times.tolist()]
    first = _Window(spans[0])
    yield first
    pending = deque(_Window(span, like=first) for span in spans[1:])
    if pending and (first.asked_samples or first.asked_looks):
        yield from _decode(VideoClip(item), pending)
    yield from pending


class _Window(VideoClip):
    """A span that answers from frames handed to it, and decodes for itself only what it lacks."""

    def __init__(self, item: Item, like: "_Window | None" = None) -> None:
        super().__init__(item)
        assert item.end is not None
        self.start, self.end = item.start, item.end
        self.asked_samples: set[tuple[float, Look]] = set()
        self.asked_looks: set[Look] = set()
        self._samples: dict[tuple[float, Look], Array] = {}
        self._frames: dict[Look, list[Frame]] = {}
        self._awaited: deque[tuple[float, Look]] = deque()
        if like:
            self._awaited.extend(sorted(like.asked_samples, key=lambda sample: sample[0]))
            self._frames = {look: [] for look in like.asked_looks}

    @property
    def span(self) -> tuple[float, float]:
        return self.start, self.end

    def frames(self, look: Look) -> Iterator[Frame]:
        if self.end - self.start <= _LONGEST_BUFFERED:
            self.asked_looks.add(look)
        return iter(self._frames[look]) if look in self._frames else super().frames(look)

    def sample(self, positions: Sequence[float], look: Look) -> list[Array]:
        asked = [(position, look) for position in positions]
        self.asked_samples.update(asked)
        if all(sample in self._samples for sample in asked):
            return [self._samples[sample] for sample in asked]
        return super().sample(positions, look)

    def offer(self, time: float, until: float, pixels: Callable[[Look], Array]) -> None:
        """Keep what is needed of the frame that is on show from `time` to `until`."""
        while self._awaited and self._time_at(self._awaited[0][0]) < until:
            position, look = self._awaited.popleft()
            self._samples[position, look] = pixels(look)
        if self.start - TIME_TOLERANCE <= time < self.end - TIME_TOLERANCE:
            for look, frames in self._frames.items():
                frames.append(Frame(time, pixels(look)))

    def _time_at(self, position: float) -> float:
        return min(self.start + position * (self.end - self.start) + TIME_TOLERANCE, self.end)


def _decode(video: VideoClip, pending: deque[_Window]) -> Iterator[_Window]:
    with closing(video.lazy_frames(pending[0].start)) as frames:
        for (time, convert), (until, _) in pairwise(chain(frames, [(math.inf, None)])):
            assert convert is not None
            pixels = cache(convert)
            for window in pending:
                if window.start >= until:
                    break
                window.offer(time, until, pixels)
            while pending and pending[0].end < until:
                yield pending.popleft()
            if not pending:
                return
