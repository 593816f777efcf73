"""The files of the Action Similarity Labeling challenge (Kliper-Gross, Hassner and Wolf, 2012)."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from vistransfer._typing import Array
from vistransfer.data._collection import Collection
from vistransfer.data._feature_files import read_matlab
from vistransfer.data._named_pairs import NamedPairs
from vistransfer.data._word_lists import read_words
from vistransfer.exceptions import InputError
from vistransfer.media.item import Item, is_hidden

TRAIN_FILE, TEST_FILE, VIEW2_FILE = "train_pairs.mat", "test_pairs.mat", "view2.mat"
_DESCRIPTOR_FILE = re.compile(r"ASLAN_(HOG|HOF|HNF)_pairs\.mat", re.IGNORECASE)
_MOST_VALUES_IN_A_FOLD = 2**27  # the published files have 60 million


def is_view(path: Path) -> bool:
    return path.name.lower() in (TRAIN_FILE, TEST_FILE, VIEW2_FILE)


def is_descriptor_file(path: Path) -> bool:
    return bool(_DESCRIPTOR_FILE.fullmatch(path.name))


def descriptor_name(path: Path) -> str:
    return path.stem.split("_")[1].upper()


def find_files(folder: Path, wanted: Callable[[Path], bool], suffix: str = "mat") -> list[Path]:
    """The wanted files in a folder or one level down: each archive unpacks to its own folder."""
    found = (path for depth in ("", "*/") for path in sorted(folder.glob(f"{depth}*.{suffix}")))
    return [path for path in found if wanted(path) and not is_hidden(path)]


def find_named(folder: Path, name: str) -> Path | None:
    """The first of `find_files` to have this lower-case name."""
    found = find_files(folder, lambda path: path.name.lower() == name, name.rpartition(".")[2])
    return next(iter(found), None)


def read_view(path: Path) -> NamedPairs:
    """Read records of two clip ids, 0 or 1, and two action ids; view 2 has a page for each fold."""
    found = [v for v in read_matlab(path).values() if v.ndim in (2, 3) and v.shape[1] == 5]
    if len(found) != 1 or found[0].dtype.kind not in "iuf":
        raise InputError(f"{path}: expected one array of shape (pairs, 5) or (pairs, 5, splits)")
    n_pairs, _, n_folds = np.atleast_3d(found[0]).shape
    values = np.atleast_3d(found[0]).transpose(2, 0, 1).reshape(-1, 5)
    whole = (np.isfinite(values) & (values == values.round())).all(axis=1)
    if len(bad := np.flatnonzero(~whole | ~np.isin(values[:, 2], (0, 1)))):
        cause = "expected two clip ids, 0 or 1, and two action ids"
        raise InputError(f"{path}, pair {bad[0] + 1}: {cause}; got {values[bad[0]].tolist()}")
    records, actions = values.astype(int), _action_names(path.parent)
    return NamedPairs(
        path,
        np.char.zfill(records[:, :2].astype(str), 4),
        np.array([[actions.get(id_, str(id_)) for id_ in ids] for ids in records[:, 3:].tolist()]),
        records[:, 2] == 1,
        np.repeat(np.arange(1, n_folds + 1), n_pairs).astype(str) if n_folds > 1 else None,
        _clip_id,
    )


def read_clips(folder: Path, videos: Sequence[Path], views: Iterable[Path]) -> Collection:
    """The videos, labelled as in the views' records. One that is in no pair has no label."""
    action_of: dict[str, str] = {}
    for view in map(read_view, views):
        action_of |= zip(view.names.flat, view.labels.flat, strict=True)
    ids = [_clip_id(path.stem) for path in videos]
    if len(set(ids)) < len(ids):
        cause = "the clips are here twice (as mp4 and avi?)"
        raise InputError(f"{folder}: {cause}; keep one copy, or name one with `clips`")
    return Collection.from_items(map(Item, videos), map(action_of.get, ids), name=str(folder))


def view_beside(path: Path) -> NamedPairs:
    """View 2, whose pairs a descriptor file holds."""
    for folder in path.absolute().parents[:2]:
        if view := find_named(folder, VIEW2_FILE):
            return read_view(view)
    raise InputError(f"{path}: its pairs' labels are in View2.mat; put that beside it")


def read_descriptors(path: Path, view: NamedPairs, folds: Iterable[str]) -> Iterator[Collection]:
    """The clips' published histograms under each fold's vocabulary, one fold at a time."""
    import h5py

    known = list(dict.fromkeys([] if view.folds is None else view.folds.tolist()))
    with ExitStack() as stack:
        # Axes as HDF5 has them, the reverse of MATLAB's: fold, side, word, pair.
        if h5py.is_hdf5(path):
            file = stack.enter_context(h5py.File(path))
            nodes = [file[n] for n in file if isinstance(file.get(n, getlink=True), h5py.HardLink)]
            stored = [node for node in nodes if isinstance(node, h5py.Dataset)]
            arrays = [node for node in stored if not (node.external or node.is_virtual)]
        else:  # the older format holds under 4 GiB a variable, and can only be read whole
            arrays = [value.T for value in read_matlab(path).values()]
        shape = (len(known), 2, len(view.same))
        arrays = [a for a in arrays if a.ndim == 4 and (*a.shape[:2], a.shape[3]) == shape]
        if len(arrays) != 1 or arrays[0].size > _MOST_VALUES_IN_A_FOLD * len(known):
            expected = f"({len(view.same)}, words, 2, {len(known)})"
            raise InputError(f"{path}: expected one array of shape {expected}, as in {view.path}")
        for fold in folds:
            if fold not in known:
                raise InputError(f"{path}: there is no fold {fold}; it has 1 to {len(known)}")
            # A fold's test pairs come first, and then the other splits.
            names = view.names[np.argsort(view.folds != fold, kind="stable")]
            yield _each_clip_once(path, arrays[0][known.index(fold)], names)


def _each_clip_once(path: Path, histograms: Array, names: Array) -> Collection:
    ids, first, index = np.unique(names, return_index=True, return_inverse=True)
    X = histograms[first % 2, :, first // 2].astype(np.float32)
    for side, rows in zip(histograms, index.reshape(-1, 2).T, strict=True):
        if not np.array_equal(side.T.astype(np.float32), X[rows], equal_nan=True):
            raise InputError(
                f"{path}: a clip has two histograms; the pairs are not in view 2's order"
            )
    return Collection.from_vectors(X, ids=ids, name=str(path))


def _clip_id(stem: str) -> str:
    match = re.search(r"(?<!\d)\d{4}$", stem)
    return match[0] if match else stem


def _action_names(folder: Path) -> dict[int, str]:
    found = (find_named(near, "actions_ids.txt") for near in (folder, folder.absolute().parent))
    path = next(filter(None, found), None)
    rows = (row.cells for row in read_words(path)) if path else ()
    return {int(first): " ".join(rest) for first, *rest in rows if first.isdecimal() and rest}
