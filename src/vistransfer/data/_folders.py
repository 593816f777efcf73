"""Folders of media, whose subfolders are labels."""

import os
import re
import warnings
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from vistransfer._storage import LIBRARY_FILE, is_recorded
from vistransfer.data import _aslan
from vistransfer.data._collection import Collection
from vistransfer.data._layouts import KTH_LIST, group_from_name, read_kth
from vistransfer.exceptions import InputError, VistransferWarning
from vistransfer.media.item import (
    IMAGE_SUFFIXES,
    NOT_MEDIA_SUFFIXES,
    PROXY_SUFFIXES,
    VIDEO_SUFFIXES,
    Item,
    is_hidden,
    natural_key,
)
from vistransfer.media.opening import have_one_size, is_media_file

_NUMBERED = re.compile(r"(?P<prefix>.*?)(?P<number>[0-9]+)(?P<decimals>\.[0-9]+)?(?P<suffix>\D*)")


def find_media(folder: Path) -> list[Path]:
    """The videos and images under a folder, in natural order, without hidden files.

    A file with an unfamiliar suffix is taken if it decodes, and is otherwise named in a warning.
    """
    found, left_out = [], []
    for path in sorted(_files_under(folder), key=natural_key):
        suffix = path.suffix.lower()
        if suffix in NOT_MEDIA_SUFFIXES or _is_our_plot(path):
            continue
        is_familiar = suffix in VIDEO_SUFFIXES or suffix in IMAGE_SUFFIXES
        if is_familiar or (suffix not in PROXY_SUFFIXES and is_media_file(path)):
            found.append(path)
        else:
            left_out.append(path)
    _name_left_out(folder, left_out)
    return found


def _files_under(folder: Path) -> Iterator[Path]:
    def name_closed(error: OSError) -> None:
        message = f"{error.filename}: this folder is left out: {error.strerror}"
        warnings.warn(message, VistransferWarning, stacklevel=2)

    seen = set()
    for parent, subfolders, names in os.walk(folder, onerror=name_closed, followlinks=True):
        seen.add(Path(parent).resolve())
        subfolders[:] = [
            name
            for name in sorted(subfolders)
            if not is_hidden(Path(name)) and Path(parent, name).resolve() not in seen
        ]
        own = [Path(parent, name) for name in names]
        if "library.sqlite" in names:
            own = [path for path in own if not LIBRARY_FILE.fullmatch(path.name)]
        yield from (path for path in own if not is_hidden(path))


def _name_left_out(folder: Path, paths: list[Path]) -> None:
    """One warning for each suffix, so that a thousand sidecar files cannot hide a recording."""
    by_suffix: dict[str, list[str]] = {}
    for path in paths:
        by_suffix.setdefault(path.suffix.lower(), []).append(str(path.relative_to(folder)))
    for suffix, names in by_suffix.items():
        some = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
        is_proxy = suffix in PROXY_SUFFIXES
        cause = "a camera's small copies" if is_proxy else "not readable as video or image"
        warnings.warn(f"{folder}: left out {some} ({cause})", VistransferWarning, stacklevel=4)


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
    """Whether these are still images whose names differ only in one number."""
    matches = [match for path in files if (match := _NUMBERED.fullmatch(path.stem))]
    if not len(matches) == len(files) > 1 or not all(Item(path).is_image for path in files):
        return False
    if len({(match["prefix"], match["suffix"]) for match in matches}) > 1:
        return False
    numbers = [float(match["number"] + (match["decimals"] or "")) for match in matches]
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    # A set of photographs may be numbered with gaps too, but they seldom share one size.
    return steps == {1} or (0 not in steps and have_one_size(files))
