"""The reader that suits an item."""

from vistransfer.media.clip import Clip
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
