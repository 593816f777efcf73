"""One drawn scene, saved in the ways that cameras and programs save video."""

from fractions import Fraction

import av
import numpy as np

from vistransfer.media.clip import Look, even_positions
from vistransfer.media.item import Item
from vistransfer.media.opening import open_clip


def scene(n_frames=24, width=96, height=64):
    """Smooth, lopsided, and different in every frame, so that a wrong turn or frame shows."""
    y, x = np.mgrid[0 : 1 : height * 1j, 0 : 1 : width * 1j]
    spots = [
        np.exp(-((x - t) ** 2 + (y - 0.3) ** 2) / 0.03) for t in np.linspace(0.1, 0.9, n_frames)
    ]
    levels = np.linspace(0, 1, n_frames)
    return [
        (30 + 190 * np.dstack([spot, 0.6 * y + 0.4 * x, level + 0 * x])).astype(np.uint8)
        for spot, level in zip(spots, levels, strict=True)
    ]


def save(
    path,
    frames,
    codec="libx264",
    pixels="yuv420p",
    *,
    times=None,
    rate=12,
    options=None,
    container=None,
    prepare=None,
):
    with av.open(f"file:{path}", "w", options=container or {}) as file:
        stream = file.add_stream(codec, rate, options or {})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.pix_fmt, stream.codec_context.bit_rate = pixels, 2_000_000
        if prepare:
            prepare(stream)
        for time, frame in zip(times or range(len(frames)), frames, strict=True):
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), "rgb24")
            picture.pts, picture.time_base = time, Fraction(1, rate)
            file.mux(stream.encode(picture))
        file.mux(stream.encode())
    return path


def sample(path, short_side=64):
    clip = open_clip(Item.parse(str(path)))
    return np.array(clip.sample(even_positions(8), Look(short_side)), dtype=float)


def assert_same_pictures(actual, expected, tolerance=3):
    """A neighbouring frame of the scene differs by over 4 levels on average."""
    assert np.shape(actual) == np.shape(expected)
    assert np.abs(actual - np.array(expected)).mean(axis=(1, 2, 3)).max() < tolerance
