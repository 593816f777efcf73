"""INPUT: an item, a folder, a table or a feature file."""

import os
import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np

from vistransfer._faces import from_later_layer
from vistransfer._typing import StrPath
from vistransfer.data import _aslan, _lfw
from vistransfer.data._collection import Collection
from vistransfer.data._feature_files import ARRAY_SUFFIXES, read_array_file, read_number_table
from vistransfer.data._layouts import KTH_LIST, group_from_name, read_kth
from vistransfer.data._names import unify_spellings
from vistransfer.data._tables import TABLE_SUFFIXES, Table, find_header, read_rows, table_from
from vistransfer.exceptions import InputError, VistransferWarning
from vistransfer.media.item import IMAGE_SUFFIXES, VIDEO_SUFFIXES, Item, is_hidden, natural_key

Input: TypeAlias = Collection | Item | StrPath

_VARIABLES = re.compile(r"(?P<path>.+\.(?:mat|npz))#(?P<names>\w+=\w+(?:,\w+=\w+)*)", re.IGNORECASE)


def read_collection(source: Input) -> Collection:
    """Read anything that the command takes as INPUT.

    Parameters
    ----------
    source : str, Path, Item or Collection
        One of: a media file or a span of one; a folder, whose subfolders are labels; a table with
        `path` and optional `label` and `group` columns; a table of pairs, for its clips; a feature
        file (``.npz``, ``.npy``, ``.mat``, numeric table). ``file.mat#X=fts,label=y`` names a
        file's variables. A Collection is returned as it is. Benchmarks are read as they are
        distributed: ASLAN, KTH, UCF101, UCF YouTube, HMDB51, Olympic Sports and LFW's lists.
    """
    if isinstance(source, Collection):
        return source
    if isinstance(source, list | tuple | np.ndarray):
        raise InputError("give items as Collection.from_items, and rows as Collection.from_vectors")
    text, chosen = str(source), {}
    if match := _VARIABLES.fullmatch(text):
        text, chosen = match["path"], dict(part.split("=") for part in match["names"].split(","))
    item = source if isinstance(source, Item) else Item.parse(text)
    if not item.exists:
        raise InputError(f"{item.path}: no such file or folder")
    if (item.path / "library.sqlite").is_file():
        return from_later_layer("read_library")(item.path)
    if item.path.is_dir() and not item.fragment and not isinstance(source, Item):
        return _read_folder(item.path)
    if item.path.name.lower() == KTH_LIST:
        return read_kth(item.path, find_media(item.path.parent))
    if not chosen.keys() - {"fold"} and is_benchmark_pairs(item.path):
        from vistransfer.data._pairs import read_pairs  # which reads its clips through this module

        return read_pairs(str(source)).clips
    if item.path.suffix.lower() in ARRAY_SUFFIXES:
        return read_array_file(item.path, chosen)
    if item.path.suffix.lower() in TABLE_SUFFIXES:
        return _read_table(item.path)
    return Collection.from_items([item], name=text)


def is_benchmark_pairs(path: Path) -> bool:
    """Whether this is one of ASLAN's pair or descriptor files, or a list in LFW's form."""
    return _aslan.is_view(path) or _aslan.is_descriptor_file(path) or _lfw.is_pair_list(path)


def items_in(table: Table, cells: Sequence[str]) -> dict[str, Item]:
    """The item for each distinct cell of a column. All must exist."""
    items: dict[str, Item] = {}
    for index, cell in enumerate(cells):
        if cell in items:
            continue
        try:
            if not cell:
                raise InputError("the path is empty")
            items[cell] = Item.parse(cell, table.path.parent)
            if not items[cell].exists:
                raise InputError(f"{items[cell].path}: no such file (paths start at the table)")
        except InputError as error:
            raise table.error(index, error) from error
    return items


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
        found += [path for path in media if not is_hidden(path)]
    return sorted(found, key=natural_key)


def _read_folder(folder: Path) -> Collection:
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


def _read_table(path: Path) -> Collection:
    rows = read_rows(path)
    if (start := find_header(rows, ["path"])) is not None:
        table = table_from(path, rows[start].cells, rows[start + 1 :])
        ids = table.column("path")
        items = items_in(table, ids)
        labels, groups = unify_spellings(table.column("label")), table.column("group")
        return Collection.from_items(
            map(items.__getitem__, ids), labels, groups, ids=ids, name=str(path)
        )
    if (start := find_header(rows, ["a", "b", "same"])) is not None:
        table = table_from(path, rows[start].cells, rows[start + 1 :])
        items = items_in(table, table.column("a")) | items_in(table, table.column("b"))
        return Collection.from_items(items.values(), ids=items, name=str(path))
    return read_number_table(path, rows)
