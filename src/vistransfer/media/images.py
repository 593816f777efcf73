"""Still images, images with several frames, and folders of numbered frames."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, TiffImagePlugin

from vistransfer._typing import Array
from vistransfer.media.clip import check_size
from vistransfer.media.damage import Undecodable
from vistransfer.media.item import IMAGE_SUFFIXES, is_hidden, natural_key
from vistransfer.media.pages import DEFAULT_FRAME_RATE, naming_damage, open_image, page_lengths
from vistransfer.media.pictures import Picture, PictureClip, Reader
from vistransfer.media.tones import SIXTEEN_BITS, Levels


def frame_files(folder: Path) -> list[Path]:
    """The images directly in a folder, in the order of their numbers."""
    images = (path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES)
    return sorted((path for path in images if not is_hidden(path)), key=natural_key)


class ImageClip(PictureClip):
    """An image file's frames, or a folder of images at 25 frames a second."""

    _pages: list[tuple[Path, int]]

    @property
    def is_revised(self) -> bool:
        self._numbers()
        path, _ = self._pages[0]
        if path == self.item.path and len(self._pages) > 1:
            return True
        with suppress(Undecodable), self._reading() as read:
            with open_image(path) as image:
                if not _is_deep(image):
                    return False
                released = Levels(0, 256) if image.mode == "F" else SIXTEEN_BITS
            return self._levels(read) != released
        return False

    def _find_edges(self) -> Array:
        path = self.item.path
        if not path.is_dir():
            lengths = page_lengths(path) or {0: 0.0}
            self._pages = [(path, page) for page in lengths]
            return np.cumsum([0.0, *lengths.values()]).round(6)
        self._pages = [(file, 0) for file in frame_files(path)]
        if not self._pages:
            raise self.unreadable("no frames here; a folder as a clip must hold numbered images")
        return np.arange(len(self._pages) + 1) / DEFAULT_FRAME_RATE

    @contextmanager
    def _reading(self) -> Iterator[Reader]:
        opened: dict[Path, Image.Image] = {}  # one file stays open from page to page

        def read(number: int) -> Picture:
            path, page = self._pages[number]
            try:
                if path not in opened:
                    opened.clear()
                    stack.close()
                    opened[path] = stack.enter_context(open_image(path))
                return _read_page(path, opened[path], page)
            except Undecodable as error:
                if not opened and (values := _deep_colours(path, page)) is not None:
                    return values
                opened.clear()
                which = "" if path == self.item.path else f"{path.name}: "
                raise Undecodable(f"{which}{error}") from error

        with ExitStack() as stack:
            yield read


def _read_page(path: Path, image: Image.Image, page: int) -> Picture:
    with naming_damage():
        if page != image.tell() and image.format in ("AVIF", "PNG", "TIFF", "WEBP"):
            image.seek(page)
        check_size(*image.size)
        is_deep = _is_deep(image)
        upright = ImageOps.exif_transpose(image)
        if is_deep and len(image.getbands()) == 1:
            return np.asarray(upright)
        # Pillow keeps the top 8 bits of colour, which is right if the values fill all 16.
        if is_deep and (values := _deep_colours(path, page)) is not None:
            is_full = Levels.used_by([values]) == SIXTEEN_BITS
            if not is_full or (
                image.mode == "RGB" and np.array_equal(values >> 8, np.asarray(upright))
            ):
                return values
        if upright.has_transparency_data:
            white = Image.new("RGBA", upright.size, "white")
            upright = Image.alpha_composite(white, upright.convert("RGBA"))
        return upright.convert("RGB")


def _is_deep(image: Image.Image) -> bool:
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        return max(image.tag_v2.get(TiffImagePlugin.BITSPERSAMPLE, [8])) > 8
    layout = getattr(getattr(image, "png", None), "im_rawmode", "")
    return image.mode.startswith(("I", "F")) or ";16" in layout


def _deep_colours(path: Path, page: int) -> Array | None:
    """16-bit and float RGB, which Pillow cannot hold."""
    if path.suffix.lower() not in (".png", ".tif", ".tiff") or not path.is_file():
        return None
    import cv2

    with suppress(cv2.error):
        flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
        if pages := cv2.imreadmulti(str(path), page, 1, flags=flags)[1]:
            return pages[0][..., 2::-1] if pages[0].ndim == 3 else pages[0]
    return None
