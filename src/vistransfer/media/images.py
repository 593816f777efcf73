"""Still images, and folders of numbered frames, through Pillow."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from vistransfer._typing import Array
from vistransfer.media.clip import Clip, Frame, Look
from vistransfer.media.item import IMAGE_SUFFIXES, is_hidden, natural_key

FOLDER_FRAME_RATE = 25.0

# Pillow picks a reader by content, and some of its readers start other programs.
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM", "GIF", "AVIF")


def frame_files(folder: Path) -> list[Path]:
    """The images directly in a folder, in the order of their numbers."""
    images = (path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES)
    return sorted((path for path in images if not is_hidden(path)), key=natural_key)


class ImageClip(Clip):
    """One image as a clip of one frame, or a folder of them at 25 frames a second."""

    def frames(self, look: Look) -> Iterator[Frame]:
        for time, path in self._timed_files():
            yield Frame(time, self._read(path, look))

    def sample(self, positions: Sequence[float], look: Look) -> list[Array]:
        files = [path for _, path in self._timed_files()]
        chosen = [files[min(int(p * len(files) + 1e-6), len(files) - 1)] for p in positions]
        pictures = {path: self._read(path, look) for path in set(chosen)}
        return [pictures[path] for path in chosen]

    def _timed_files(self) -> list[tuple[float, Path]]:
        item = self.item
        if not item.path.is_dir():
            return [(0.0, item.path)]
        timed = [(i / FOLDER_FRAME_RATE, path) for i, path in enumerate(frame_files(item.path))]
        timed = [entry for entry in timed if item.start <= entry[0] < (item.end or math.inf)]
        if not timed:
            raise self.unreadable("no frames here; a folder as a clip must hold numbered images")
        return timed

    def _read(self, path: Path, look: Look) -> Array:
        which = "" if path == self.item.path else f"{path.name}: "
        try:
            if not path.stat().st_size:
                raise self.unreadable(f"{which}the file is empty")
            with Image.open(path, formats=_FORMATS) as stored:
                self.check_size(*stored.size)
                image = _to_rgb(ImageOps.exif_transpose(stored))
        except (OSError, SyntaxError, Image.DecompressionBombError) as error:
            raise self.unreadable(f"{which}not a readable image ({error})") from error
        return resize(image.crop(self.box(*image.size)), look)


def resize(image: Image.Image, look: Look) -> Array:
    """An RGB image's pixels in the wanted form."""
    scale = look.scale(*image.size)
    size = (round(image.width * scale), round(image.height * scale))
    image = image.resize(
        size, Image.Resampling.BILINEAR if look.bilinear else Image.Resampling.BICUBIC
    )
    return np.asarray(image.convert("L") if look.grey else image)


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # convert() would clip 16 bits at 255 rather than scale them
        image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
