"""Small copies of an item that any browser can show, whatever the source's codec."""

import io
import math
from fractions import Fraction

import av
from PIL import Image

from vistransfer.media.clip import Look
from vistransfer.media.item import Item
from vistransfer.media.opening import open_clip

LONGEST_PREVIEW = 30.0
_LOOK = Look(320, enlarge=False)
_SHORTEST_INTERVAL = 1 / 40
_MILLISECOND = Fraction(1, 1000)


def thumbnail(item: Item) -> bytes:
    """The middle frame as JPEG."""
    buffer = io.BytesIO()
    Image.fromarray(open_clip(item).sample([0.5], _LOOK)[0]).save(buffer, "JPEG", quality=82)
    return buffer.getvalue()


def preview(item: Item) -> bytes:
    """The first 30 seconds at most, as silent H.264 in MP4."""
    buffer, clip = io.BytesIO(), open_clip(item)
    origin, shown = None, -math.inf
    with av.open(buffer, "w", format="mp4") as container:
        stream = container.add_stream("libx264", 25, {"crf": "24", "preset": "ultrafast"})
        codec = stream.codec_context
        codec.time_base, codec.thread_count = _MILLISECOND, 1
        for time, pixels in clip.frames(_LOOK):
            if origin is None:
                origin = time
                codec.height, codec.width = (side + side % 2 for side in pixels.shape[:2])
            if time > origin + LONGEST_PREVIEW:
                break
            if time >= shown + _SHORTEST_INTERVAL:
                shown, frame = time, av.VideoFrame.from_ndarray(pixels, "rgb24")
                frame.pts, frame.time_base = round(1000 * (time - origin)), _MILLISECOND
                container.mux(stream.encode(frame))
        if origin is None:
            raise clip.unreadable("no frame starts in this span")
        container.mux(stream.encode())
    return buffer.getvalue()
