"""Norpix sequence files, which StreamPix records and in which Olympic Sports is distributed."""

import io
import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import BinaryIO, NamedTuple

import numpy as np
from PIL import Image

from vistransfer._typing import Array
from vistransfer.media.clip import check_size
from vistransfer.media.damage import Undecodable
from vistransfer.media.pages import naming_damage
from vistransfer.media.pictures import Picture, PictureClip, Reader

_LAYOUT = struct.Struct("<I24xi516xIII4xIII4xId")
_MAGIC = 0xFEED
_GREY, _BGR, _JPEG = 100, 200, (102, 201)
_TIMESTAMP_BYTES = 8


class _Header(NamedTuple):
    magic: int
    version: int
    width: int
    height: int
    bits: int
    picture_bytes: int
    codec: int
    n_frames: int  # 0 if unknown
    frame_bytes: int  # with the timestamp and padding
    rate: float


class NorpixClip(PictureClip):
    """A header, then for each frame a picture and a timestamp. A JPEG has its length in front."""

    _header: _Header
    _places: list[range]
    _is_compressed: bool

    def _open(self) -> BinaryIO:
        try:
            return self.item.path.open("rb")
        except OSError as error:
            raise self.unreadable(str(error.strerror)) from error

    def _find_edges(self) -> Array:
        with self._open() as file:
            header = _Header(*_LAYOUT.unpack(file.read(_LAYOUT.size).ljust(_LAYOUT.size)))
            is_known = header.magic == _MAGIC and header.codec in (_GREY, _BGR, *_JPEG)
            if not is_known or not 0 < header.rate < math.inf:
                raise self.unreadable("not a Norpix sequence of JPEG, grey or BGR frames")
            end = file.seek(0, io.SEEK_END)
            file.seek(1024)
            start = 8192 if header.version >= 5 and not any(file.read(8)) else 1024
            file.seek(start + 4)
            self._is_compressed = header.codec in _JPEG or file.read(3) == b"\xff\xd8\xff"
            if self._is_compressed:
                places = list(islice(_jpeg_places(file, start, end), header.n_frames or None))
            elif 0 < header.picture_bytes <= header.frame_bytes:
                starts = range(start, end, header.frame_bytes)[: header.n_frames or None]
                places = [range(first, first + header.picture_bytes) for first in starts]
            else:
                raise self.unreadable("its header gives no size for a frame")
        self._header, self._places = header, [place for place in places if place.stop <= end]
        if not self._places:
            raise self.unreadable("the file is truncated before its first frame")
        edges = np.arange(len(self._places) + 1) / header.rate
        if len(self._places) < max(header.n_frames, len(places)):
            self.report(f"the file is truncated after {edges[-1]:.1f} s")
        return edges

    @contextmanager
    def _reading(self) -> Iterator[Reader]:
        def read(number: int) -> Picture:
            file.seek(self._places[number].start)
            content = file.read(len(self._places[number]))
            with naming_damage():
                return _jpeg(content) if self._is_compressed else _raw(content, self._header)

        with self._open() as file:
            yield read


def _jpeg_places(file: BinaryIO, start: int, end: int) -> Iterator[range]:
    while start < end:
        file.seek(start)
        length = int.from_bytes(file.read(4), "little")
        if length:  # some writers put eight zero bytes after each timestamp
            yield range(start + 4, start + max(length, 4))
        start += length + _TIMESTAMP_BYTES


def _jpeg(content: bytes) -> Picture:
    with Image.open(io.BytesIO(content), formats=["JPEG"]) as stored:
        check_size(*stored.size)
        return stored.convert("RGB")


def _raw(content: bytes, header: _Header) -> Picture:
    check_size(header.width, header.height)
    channels = 3 if header.codec == _BGR else 1
    if header.bits not in (8 * channels, 16 * channels):
        raise Undecodable(f"frames of {header.bits} bits a pixel are not supported")
    values = np.frombuffer(content, f"<u{header.bits // channels // 8}")
    rows = values.reshape(header.height, -1)[:, : header.width * channels]  # rows may be padded
    pixels = rows if channels == 1 else rows.reshape(header.height, -1, 3)[..., ::-1]
    return pixels if pixels.itemsize > 1 else Image.fromarray(pixels).convert("RGB")
