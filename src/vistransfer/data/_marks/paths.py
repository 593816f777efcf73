"""How a file of marks names its recordings."""

import os
from pathlib import Path

from vistransfer.data._bouts import Bouts
from vistransfer.media.item import Item


def relative_paths(bouts: Bouts, folder: Path) -> list[str]:
    """Each bout's recording as seen from `folder`, so that marks and footage can move together."""
    written = {path: relative_path(path, folder) for path in bouts.recordings}
    return [written[path] for path in bouts.paths]


def relative_path(recording: str, folder: Path) -> str:
    item = Item.parse(recording)
    # The system follows a link before "..", so the way is measured between real folders.
    real = item.path.parent.resolve() / item.path.name
    try:
        way = Path(os.path.relpath(real, folder.resolve()))
    except ValueError:  # on another Windows drive
        way = real
    return way.as_posix() + item.fragment
