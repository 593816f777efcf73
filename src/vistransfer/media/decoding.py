"""From a track's packets to timed frames, starting anywhere and going on past damage."""

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any

import av

from vistransfer.media.damage import Undecodable
from vistransfer.media.scanning import Keyframe, scan
from vistransfer.media.track import SEEK_GAP, Track

# Reading can start at any packet's first byte in these.
_SEEKS_BY_BYTE = frozenset("dhav h264 hevc jpeg_pipe m4v mjpeg mpeg mpegts mpegvideo".split())
_MOST_FRAMES_REORDERED = 16

TimedFrame = tuple[float, Any]


class Decoder:
    """Decodes a track, and notes in `damaged` the times at which it could not.

    Parameters
    ----------
    track : Track
    is_needed : callable, default=None
        Given a frame's time, says whether it will be used. The others are decoded only if
        further frames depend on them.
    """

    def __init__(self, track: Track, is_needed: Callable[[float], bool] | None = None) -> None:
        self.track, self.is_needed = track, is_needed
        self.damaged: list[float] = []
        self._time = 0.0

    def frames(self, start: float = 0.0) -> Iterator[TimedFrame]:
        """The frames from a keyframe at or before `start`. There is at least one."""
        decode = self._by_stamp if self.track.has_one_clock else self._by_number
        margin = 0.0
        while True:
            self._time = max(start - margin, 0.0)
            frames = decode(self._time if self._time > SEEK_GAP else 0.0)
            if first := next(frames, None):
                return chain([first], frames)
            if self._time <= SEEK_GAP:
                raise Undecodable("no frame could be decoded")
            margin = 2 * margin + SEEK_GAP  # all the rest is damaged, so go back to what is not

    def _by_stamp(self, start: float) -> Iterator[TimedFrame]:
        track = self.track
        track.seek(start)
        is_avi, time = track.format == "avi", -track.interval
        timed = (
            (math.nan if is_avi or packet.pts is None else track.seconds(packet.pts), packet)
            for packet in track.packets()
        )
        for frame in self._decode(timed):
            # AVI stores no presentation times. A frame's dts is that of the packet that released
            # it, which is late by the number of frames that the decoder holds back.
            stamp = frame.dts if is_avi else frame.pts
            delay = track.stream.codec_context.reorder_depth * track.interval if is_avi else 0.0
            time = time + track.interval if stamp is None else track.seconds(stamp) - delay
            self._time = time
            yield time, frame

    def _by_number(self, start: float) -> Iterator[TimedFrame]:
        """Each packet carries its number through the decoder, and the scan has its time."""
        track, scanned = self.track, scan(self.track)
        keyframes = {keyframe.number: keyframe.time for keyframe in scanned.keyframes}
        index = bisect_right(scanned.keyframes, start, key=lambda keyframe: keyframe.time) - 1
        # A keyframe with no time may be shown after frames that are stored behind it. They can
        # be counted only if decoding starts at the keyframe before.
        index -= index > 0 and math.isnan(scanned.times[scanned.keyframes[index].number])
        first = scanned.keyframes[index] if start and index > 0 else Keyframe(0.0)

        def numbered() -> Iterator[tuple[float, Any]]:
            numbers = range(first.number, len(scanned.times))
            for number, packet in zip(numbers, self._packets_from(first), strict=False):
                packet.pts = packet.dts = number
                yield scanned.times[number], packet

        time = first.time - track.interval
        recent: deque[int] = deque(maxlen=_MOST_FRAMES_REORDERED)
        for frame in self._decode(numbered()):
            number = frame.pts
            if number is not None and not math.isnan(scanned.times[number]):
                time = float(scanned.times[number])
            elif number in keyframes:
                time = keyframes[number] + track.interval * sum(n > number for n in recent)
            else:
                time += track.interval
            recent.append(number or 0)
            self._time = time
            yield time, frame

    def _packets_from(self, keyframe: Keyframe) -> Iterator[Any]:
        track = self.track
        if keyframe.position and track.format in _SEEKS_BY_BYTE:
            track.container.seek(keyframe.position, unsupported_byte_offset=True)
            packets = track.packets()
            for packet in islice(packets, 64):
                if packet.is_keyframe and packet.size == keyframe.size:
                    return chain([packet], packets)
        track.rewind()
        return islice((p for p in track.packets() if not p.is_discard), keyframe.number, None)

    def _decode(self, packets: Iterator[tuple[float, Any]]) -> Iterator[Any]:
        # None asks for the frames that the decoder still holds.
        for time, packet in chain(packets, [(math.nan, None)]):
            codec = self.track.stream.codec_context
            if self.is_needed:
                is_needed = math.isnan(time) or self.is_needed(time)
                codec.skip_frame = "DEFAULT" if is_needed else "NONREF"
            try:
                frames = codec.decode(packet)
            except av.FFmpegError:
                self.damaged.append(self._time if math.isnan(time) else time)
                continue
            for frame in frames:
                yield frame
                if frame.is_corrupt:
                    self.damaged.append(self._time)
