"""Writing frames as a video file."""

from collections.abc import Iterable
from itertools import chain

import av

from vistransfer._storage import atomic_write
from vistransfer._typing import Array, StrPath


def write_video(path: StrPath, frames: Iterable[Array], rate: int = 25) -> None:
    """Write RGB frames of one even size as H.264 in MP4, atomically."""
    remaining = iter(frames)
    first = next(remaining)
    with atomic_write(path) as file, av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("libx264", rate, {"crf": "18", "preset": "veryfast"})
        stream.codec_context.height, stream.codec_context.width = first.shape[:2]
        for pixels in chain([first], remaining):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())
