"""Video files, through PyAV."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image

from vistransfer._typing import Array
from vistransfer.media.clip import Clip, Frame, Look
from vistransfer.media.images import resize

# Real containers only. Playlists (hls, concat, dash) would make FFmpeg open what they name.
_OPEN_OPTIONS = {
    "protocol_whitelist": "file",
    "format_whitelist": "mov,avi,matroska,mpeg,mpegts,mpegvideo,flv,asf,ogg,gif,mxf,dv,ivf,nut,"
    "yuv4mpegpipe,h264,hevc,m4v,wav,mp3,flac,aac",
}
# Some containers round times to milliseconds; the same frames must be chosen whichever it is.
_TIME_TOLERANCE = 2e-3
# Decoding through a shorter gap is as quick as seeking.
_SEEK_GAP = 2.0
_DEFAULT_FRAME_RATE = 25


class _Timeline(NamedTuple):
    start: float
    end: float
    keyframes: list[float]


class VideoClip(Clip):
    """A video file, or a span of one. Times count from the first frame."""

    @contextmanager
    def open(self) -> Iterator[Any]:
        """The PyAV container, with FFmpeg's errors turned into ones that name the item."""
        path = self.item.path
        try:
            if not path.stat().st_size:
                raise self.unreadable("the file is empty")
            # "file:" keeps a colon in the name from being read as a protocol.
            with av.open(
                f"file:{path.absolute()}", container_options=_OPEN_OPTIONS, metadata_errors="ignore"
            ) as container:
                yield container
        except FileNotFoundError as error:
            raise self.unreadable("no such file") from error
        except (av.FFmpegError, OSError) as error:
            cause = f"truncated, damaged or not a video ({error.strerror})"
            raise self.unreadable(cause) from error

    @property
    def span(self) -> tuple[float, float]:
        """Where the clip starts and ends in seconds, from its packets rather than its header."""
        return self._timeline.start, self._timeline.end

    def frames(self, look: Look) -> Iterator[Frame]:
        start, end = self.span
        with self.open() as container:
            decoder = _Decoder(self, container)
            if start > _SEEK_GAP:
                decoder.seek(start)
            for time, frame in decoder.decode():
                if time >= end - _TIME_TOLERANCE:
                    break
                if time >= start - _TIME_TOLERANCE:
                    yield Frame(time, decoder.pixels(frame, look))

    def sample(self, positions: Sequence[float], look: Look) -> list[Array]:
        start, end, keyframes = self._timeline
        chosen: dict[float, Array] = {}
        with self.open() as container:
            decoder = _Decoder(self, container)
            frames = decoder.decode()
            shown, upcoming = None, next(frames)
            for position in sorted(set(positions)):
                wanted = min(start + position * (end - start) + _TIME_TOLERANCE, end)
                earlier = bisect_right(keyframes, wanted)
                if earlier and keyframes[earlier - 1] > upcoming[0] + _SEEK_GAP:
                    decoder.seek(wanted)
                    frames = decoder.decode()
                    shown, upcoming = None, next(frames)
                while shown is None or upcoming[0] <= wanted:
                    shown, upcoming = upcoming[1], next(frames, (math.inf, None))
                chosen[position] = decoder.pixels(shown, look)
        return [chosen[position] for position in positions]

    @cached_property
    def _timeline(self) -> _Timeline:
        item, keyframes = self.item, []
        with self.open() as container:
            decoder = _Decoder(self, container)
            if item.start > _SEEK_GAP:
                decoder.seek(item.start)
            stop = math.inf if item.end is None else item.end
            end = file_end = 0.0
            cut_short = False
            for packet in container.demux():
                if not packet.size:
                    continue
                cut_short = packet.is_corrupt
                stamp = packet.dts if decoder.is_avi or packet.pts is None else packet.pts
                length = float((packet.duration or 0) * packet.time_base)
                file_end = max(file_end, float((stamp or 0) * packet.time_base) + length)
                if packet.stream.index != decoder.stream.index or packet.is_discard:
                    continue
                time = end if stamp is None else decoder.seconds(stamp)
                end = max(end, time + (length or decoder.interval))
                if packet.is_keyframe and stamp is not None:
                    keyframes.append(time)
                if time > stop:
                    break
            else:
                if cut_short or self._header_promises_more(container, file_end):
                    raise self.unreadable(f"the file is truncated after {end:.1f} s")
        if end <= item.start:
            cause = f"the video ends at {end:.1f} s, before the span" if end else "it has no frames"
            raise self.unreadable(cause)
        return _Timeline(item.start, min(end, stop), sorted(keyframes))

    def _header_promises_more(self, container: Any, seconds: float) -> bool:
        """For the formats whose readers drop a partial last packet silently."""
        if container.format.name == "avi":
            with self.item.path.open("rb") as file:
                riff_size = int.from_bytes(file.read(8)[4:], "little", signed=True)
            return self.item.path.stat().st_size < 0.99 * riff_size
        promised = (container.duration or 0) / av.time_base
        return "matroska" in container.format.name and seconds < 0.9 * promised - 0.2


class _Decoder:
    """The video stream of an open container."""

    def __init__(self, clip: VideoClip, container: Any) -> None:
        cover_art = av.stream.Disposition.attached_pic
        streams = [s for s in container.streams.video if not s.disposition & cover_art]
        if not streams:
            raise clip.unreadable("it has sound only" if container.streams.audio else "no video")
        self.clip, self.container, self.stream = clip, container, streams[0]
        if self.stream.codec_context is None:
            raise clip.unreadable("its video codec is not supported")
        clip.check_size(self.stream.width, self.stream.height)
        self.stream.codec_context.thread_count = 1  # clips run in parallel, one to a core
        self.is_avi = container.format.name == "avi"
        self.origin = 0 if self.is_avi else self.stream.start_time or 0
        self.interval = 1 / float(self.stream.guessed_rate or _DEFAULT_FRAME_RATE)
        self.reformatter = VideoReformatter()

    def seconds(self, stamp: int) -> float:
        return float((stamp - self.origin) * self.stream.time_base)

    def seek(self, time: float) -> None:
        """Move to a keyframe at or before `time`."""
        # A transport stream has no index, so a seek may land after the keyframe that is needed.
        margin = 0.0
        while True:
            stamp = self.origin + int(max(time - margin, 0) / self.stream.time_base)
            self.container.seek(stamp, stream=self.stream)
            keyframe = next((p for p in self.container.demux(self.stream) if p.is_keyframe), None)
            if margin >= time or (keyframe and self.seconds(keyframe.pts or stamp) <= time):
                self.container.seek(stamp, stream=self.stream)
                return
            margin = 2 * margin + 1

    def decode(self) -> Iterator[tuple[float, Any]]:
        frames = self.container.decode(self.stream)
        first = next(frames, None)
        if first is None:
            raise self.clip.unreadable("no frame could be decoded")
        time = -self.interval
        for frame in chain([first], frames):
            # AVI stores no presentation times. A frame's dts is that of the packet that released
            # it, which is late by the number of frames that the decoder holds back.
            stamp = frame.dts if self.is_avi else frame.pts
            delay = self.is_avi * self.stream.codec_context.reorder_depth * self.interval
            time = time + self.interval if stamp is None else self.seconds(stamp) - delay
            yield time, frame

    def pixels(self, frame: Any, look: Look) -> Array:
        width, height = frame.width * float(self.stream.sample_aspect_ratio or 1), frame.height
        self.clip.check_size(width, height)
        if self.clip.item.region is None:
            return self._upright(frame, width, height, look)
        image = Image.fromarray(self._upright(frame, width, height, Look()))
        return resize(image.crop(self.clip.box(*image.size)), look)

    def _upright(self, frame: Any, width: float, height: float, look: Look) -> Array:
        scale = look.scale(width, height)
        scaled = self.reformatter.reformat(
            frame,
            round(width * scale),
            round(height * scale),
            "gray" if look.grey else "rgb24",
            interpolation="BILINEAR" if look.bilinear else "BICUBIC",
            dst_color_range="JPEG",
            threads=1,
        )
        return np.ascontiguousarray(np.rot90(scaled.to_ndarray(), round(frame.rotation / 90)))
