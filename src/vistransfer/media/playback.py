"""Playing a whole recording in a browser: the file itself, or short pieces made on demand."""

import io
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain, pairwise
from typing import NamedTuple

import av

from vistransfer.media.clip import Frame, Look
from vistransfer.media.item import Item
from vistransfer.media.opening import open_clip
from vistransfer.media.track import Source, Track
from vistransfer.media.video import VideoClip

_LOOK = Look(540, enlarge=False, bilinear=True, deinterlace=True)
_TICKS = 90_000
_ENCODING = {"crf": "23", "preset": "ultrafast", "tune": "zerolatency"}
# The layout that Media Source Extensions take.
_FRAGMENTED = {"movflags": "frag_keyframe+empty_moov+default_base_moof"}
_BROWSER_TYPES = {
    ".mp4": "video/mp4",
    ".m4v": "video/mp4",
    ".mov": "video/mp4",
    ".webm": "video/webm",
}
_BROWSER_CODECS = {"h264", "hevc", "vp8", "vp9", "av1"}


class Footage(NamedTuple):
    """What a player must know. `media_type` is None unless a browser may play the file itself."""

    duration: float
    rate: float
    media_type: str | None


def measure(item: Item) -> Footage:
    clip = open_clip(item)
    duration, media_type = round(clip.span[1], 3), _BROWSER_TYPES.get(item.path.suffix.lower())
    is_whole_video = isinstance(clip, VideoClip) and not item.fragment
    if media_type and is_whole_video and _suits_a_browser(item):
        return Footage(duration, clip.rate, media_type)
    return Footage(duration, clip.rate, None)


def _suits_a_browser(item: Item) -> bool:
    with Track(Source.of(item.path)) as track:
        # Our times count from the first frame, and a browser's from the container's zero.
        same_clock = track.has_one_clock and not track.origin and not track.container.start_time
        is_only_video = len(track.container.streams.video) == 1
        codec = track.stream.codec_context.codec
        return same_clock and is_only_video and codec.canonical_name in _BROWSER_CODECS


def piece(item: Item, start: float, end: float, rate: float) -> bytes:
    """A stretch as silent H.264 in fragmented MP4, whose times run from 0 to ``end - start``.

    It has no gap, even where the recording has one, since a browser would wait there for ever.
    """
    buffer = io.BytesIO()
    frames = chain(_shown_from(item, start, end, rate), [(end, None)])
    timed = ((round(_TICKS * (time - start)), pixels) for time, pixels in frames)
    with av.open(buffer, "w", format="mp4", container_options=_FRAGMENTED) as container:
        stream = container.add_stream("libx264", round(rate) or 1, _ENCODING)
        codec = stream.codec_context
        codec.time_base, codec.thread_count = Fraction(1, _TICKS), 1
        for (tick, pixels), (next_tick, _) in pairwise(timed):
            if pixels is None or next_tick <= tick:
                continue
            if not tick:
                codec.height, codec.width = (side + side % 2 for side in pixels.shape[:2])
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = tick, Fraction(1, _TICKS)
            for packet in stream.encode(frame):  # at zero latency, this very frame
                packet.duration = next_tick - tick
                container.mux(packet)
    return buffer.getvalue()


def _shown_from(item: Item, start: float, end: float, rate: float) -> Iterator[Frame]:
    """The frame that is on show at `start`, dated then, and those that follow it before `end`."""
    clip = open_clip(replace(item, start=max(start - 1.5 / rate, 0), end=end))
    frames, shown, upcoming = clip.frames(_LOOK), None, []
    for frame in frames:
        if frame.time > start + 0.01 / rate:
            upcoming = [frame]
            break
        shown = frame.pixels
    yield Frame(start, clip.sample([0.0], _LOOK)[0] if shown is None else shown)
    yield from chain(upcoming, frames)
