"""Folders of media, whose subfolders are labels."""

import os
import re
import warnings
from pathlib import Path

from vistransfer._storage import is_recorded
from vistransfer.data import _aslan
from vistransfer.data._collection import Collection
from vistransfer.data._layouts import KTH_LIST, group_from_name, read_kth
from vistransfer.exceptions import InputError, VistransferWarning
from vistransfer.media.item import IMAGE_SUFFIXES, VIDEO_SUFFIXES, Item, is_hidden, natural_key


def find_media(folder: Path) -> list[Path]:
    """The videos and images under a folder, in natural order, without hidden files."""
    found, seen = [], set()
    for parent, subfolders, names in os.walk(folder, followlinks=True):
        seen.add(Path(parent).resolve())
        subfolders[:] = [
            name
            for name in sorted(subfolders)
            if not is_hidden(Path(name)) and Path(parent, name).resolve() not in seen
        ]
        paths = (Path(parent, name) for name in names)
        media = (path for path in paths if path.suffix.lower() in VIDEO_SUFFIXES | IMAGE_SUFFIXES)
        found += [path for path in media if not is_hidden(path) and not _is_our_plot(path)]
    return sorted(found, key=natural_key)


def _is_our_plot(path: Path) -> bool:
    return path.suffix.lower() == ".png" and is_recorded(path, path.parent)


def read_folder(folder: Path) -> Collection:
    paths = _join_frames(folder, find_media(folder))
    if not paths:
        raise InputError(f"{folder}: no videos or images in this folder")
    if (folder / KTH_LIST).is_file():
        return read_kth(folder / KTH_LIST, paths)
    if views := _aslan.find_files(folder, _aslan.is_view):
        return _aslan.read_clips(folder, paths, views)
    parts = [path.relative_to(folder).parts for path in paths]
    labels = [names[0] if len(names) > 1 else None for names in parts]
    groups = map(group_from_name, paths, labels)
    return Collection.from_items(map(Item, paths), labels, groups, name=str(folder))


def _join_frames(root: Path, paths: list[Path]) -> list[Path]:
    """Replace ``label/clip/0001.jpg, 0002.jpg, ...`` by ``label/clip``.

    Numbered images directly in a label's folder stay separate: that is how image sets are kept.
    """
    by_folder: dict[Path, list[Path]] = {}
    for path in paths:
        by_folder.setdefault(path.parent, []).append(path)
    clips = {
        folder
        for folder, files in by_folder.items()
        if len(folder.relative_to(root).parts) > 1 and _are_numbered_frames(files)
    }
    if clips:
        message = f"{root}: {len(clips)} folders of numbered images were each read as one clip"
        warnings.warn(message, VistransferWarning, stacklevel=2)
    return list(dict.fromkeys(path.parent if path.parent in clips else path for path in paths))


def _are_numbered_frames(files: list[Path]) -> bool:
    matches = [re.fullmatch(r"(.*?)([0-9]+)", path.stem) for path in files if Item(path).is_image]
    numbered = [(match[1], int(match[2]) - i) for i, match in enumerate(matches) if match]
    return len(numbered) == len(files) > 1 and len(set(numbered)) == 1
