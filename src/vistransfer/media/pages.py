"""Image files through Pillow: which pages they hold, and for how long each is shown."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import count
from pathlib import Path

from PIL import Image

from vistransfer.media.damage import Undecodable

# For pictures that come with no times: folders of frames, and the pages of a TIFF file.
DEFAULT_FRAME_RATE = 25.0

# Pillow picks a reader by content, and some of its readers start other programs.
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM", "GIF", "AVIF", "JPEG2000")
# A JPEG's further pictures are previews or depth maps.
_SUFFIXES_WITH_PAGES = (".apng", ".avif", ".avifs", ".png", ".tif", ".tiff", ".webp")
# What Pillow's readers raise, between them, for bytes that they cannot follow.
_DAMAGE = (
    EOFError,
    Image.DecompressionBombError,
    KeyError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    struct.error,
)


@contextmanager
def naming_damage() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise Undecodable("no such file") from error
    except _DAMAGE as error:
        raise Undecodable(f"not a readable image ({error})") from error


def open_image(path: Path) -> Image.Image:
    with naming_damage():
        if not path.stat().st_size:
            raise Undecodable("the file is empty")
        return Image.open(path, formats=_FORMATS)


def page_lengths(path: Path) -> dict[int, float]:
    """The seconds for which each page is shown, by its number. Empty for a still picture."""
    if path.suffix.lower() in _SUFFIXES_WITH_PAGES:
        with suppress(OSError, Undecodable):
            status = path.stat()
            return _page_lengths(path.absolute(), status.st_size, status.st_mtime_ns)
    return {}


@lru_cache(maxsize=1024)
def _page_lengths(path: Path, *signs_of_change: int) -> dict[int, float]:
    lengths = {}
    with open_image(path) as image:
        if not getattr(image, "is_animated", False) or image.format == "MPO":
            return {}
        size = image.size
        # An animated PNG may begin with a picture for programs that show only stills.
        for page in count(int(image.info.get("default_image", False))):
            try:
                with naming_damage():
                    image.seek(page)
                    if image.format != "TIFF":
                        image.load()  # which sets the duration
            except Undecodable as error:
                if not isinstance(error.__cause__, EOFError):
                    lengths[page] = 1 / DEFAULT_FRAME_RATE  # reading it will name the damage
                break
            if image.size == size:  # others are thumbnails, or the levels of a pyramid
                lengths[page] = image.info.get("duration", 0) / 1000 or 1 / DEFAULT_FRAME_RATE
    return lengths if len(lengths) > 1 else {}
