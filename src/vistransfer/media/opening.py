"""The reader that suits an item."""

from pathlib import Path

from vistransfer.exceptions import UnreadableMediaError
from vistransfer.media.clip import Clip, Look
from vistransfer.media.item import Item


def open_clip(item: Item) -> Clip:
    """The clip for a video, an image or a folder of numbered frames."""
    # Imported here, so that a command which is given vectors loads no decoder.
    from vistransfer.media.images import ImageClip
    from vistransfer.media.norpix import NorpixClip
    from vistransfer.media.video import VideoClip

    if item.path.suffix.lower() == ".seq":
        return NorpixClip(item)
    return ImageClip(item) if item.is_image or item.path.is_dir() else VideoClip(item)


def is_media_file(path: Path) -> bool:
    """Whether a picture can be decoded from this file, whatever its name."""
    try:
        open_clip(Item(path)).sample([0.0], Look(1))
    except UnreadableMediaError:
        return False
    return True
