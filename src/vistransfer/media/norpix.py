"""Norpix sequence files of JPEG frames, in which Olympic Sports is distributed."""

import io
import math
import struct
from collections.abc import Iterator, Sequence
from typing import BinaryIO

from PIL import Image

from vistransfer._typing import Array
from vistransfer.media.clip import Clip, Frame, Look
from vistransfer.media.images import resize

_HEADER_BYTES = 1024
# The magic number, the codec, the number of frames (0 if unknown) and the frame rate.
_HEADER = struct.Struct("<I564xII8xd")
_MAGIC, _JPEG_CODECS = 0xFEED, (102, 201)
_TIMESTAMP_BYTES = 8


class NorpixClip(Clip):
    """A header, then for each frame its length, a JPEG picture and a timestamp."""

    @property
    def span(self) -> tuple[float, float]:
        """Where the clip starts and ends, in seconds."""
        with self._open() as file:
            timed = self._index(file)
            file.seek(0)
            rate = _HEADER.unpack(file.read(_HEADER.size))[-1]
        return timed[0][0], timed[-1][0] + 1 / rate

    def frames(self, look: Look) -> Iterator[Frame]:
        with self._open() as file:
            for time, place in self._index(file):
                yield Frame(time, self._read(file, place, look))

    def sample(self, positions: Sequence[float], look: Look) -> list[Array]:
        with self._open() as file:
            places = [place for _, place in self._index(file)]
            chosen = (min(int(p * len(places) + 1e-6), len(places) - 1) for p in positions)
            return [self._read(file, places[number], look) for number in chosen]

    def _open(self) -> BinaryIO:
        try:
            return self.item.path.open("rb")
        except OSError as error:
            raise self.unreadable(str(error.strerror)) from error

    def _index(self, file: BinaryIO) -> list[tuple[float, range]]:
        magic, codec, count, rate = _HEADER.unpack(file.read(_HEADER.size).ljust(_HEADER.size))
        if magic != _MAGIC or codec not in _JPEG_CODECS or not 0 < rate < math.inf:
            raise self.unreadable("not a Norpix sequence of JPEG frames")
        end, start, places = file.seek(0, io.SEEK_END), _HEADER_BYTES, list[range]()
        while start < end and len(places) < (count or math.inf):
            file.seek(start)
            length = int.from_bytes(file.read(4), "little")
            if length:  # some writers put eight zero bytes after each timestamp
                places.append(range(start + 4, start + max(length, 4)))
            start += length + _TIMESTAMP_BYTES
        if len(places) < count or (places and places[-1].stop > end):
            raise self.unreadable("the file is truncated")
        timed = [(number / rate, place) for number, place in enumerate(places)]
        timed = [
            entry for entry in timed if self.item.start <= entry[0] < (self.item.end or math.inf)
        ]
        if not timed:
            raise self.unreadable("it has no frames in this span")
        return timed

    def _read(self, file: BinaryIO, place: range, look: Look) -> Array:
        file.seek(place.start)
        try:
            with Image.open(io.BytesIO(file.read(len(place))), formats=["JPEG"]) as stored:
                self.check_size(*stored.size)
                image = stored.convert("RGB")
        except (OSError, SyntaxError, Image.DecompressionBombError) as error:
            raise self.unreadable(f"a frame is damaged ({error})") from error
        return resize(image.crop(self.box(*image.size)), look)
