"""PAIRS: a table of pairs of items, or a benchmark's own list."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Self

import numpy as np

from vistransfer._typing import Array, StrPath
from vistransfer.data import _aslan, _lfw
from vistransfer.data._collection import Collection
from vistransfer.data._inputs import (
    Input,
    find_media,
    is_benchmark_pairs,
    items_in,
    read_collection,
)
from vistransfer.data._tables import TABLE_SUFFIXES, Table, find_header, read_rows, read_table
from vistransfer.exceptions import InputError, VistransferWarning
from vistransfer.media.item import Item


@dataclass(frozen=True, eq=False)
class PairList:
    """Pairs of rows of a collection.

    Attributes
    ----------
    clips : Collection
        Each clip once.
    index : ndarray of shape (n_pairs, 2)
        Rows of `clips`.
    same : ndarray of bool, shape (n_pairs,), or None
    folds : ndarray of str, shape (n_pairs,), or None
    """

    clips: Collection
    index: Array
    same: Array | None = None
    folds: Array | None = None

    def __len__(self) -> int:
        return len(self.index)

    def take(self, rows: Array) -> Self:
        """Some of the pairs, given as indices or a mask, with only the clips that they use."""
        used, index = np.unique(self.index[rows], return_inverse=True)
        return replace(
            self,
            clips=self.clips.take(used),
            index=index.reshape(-1, 2),
            same=None if self.same is None else self.same[rows],
            folds=None if self.folds is None else self.folds[rows],
        )

    def with_clips(self, embedded: Collection) -> Self:
        """These pairs over their `embedded` clips, less those whose clips could not be read."""
        index = self._rows_in(embedded)
        return replace(self, clips=embedded, index=index).take(index.min(axis=1) >= 0)

    def _rows_in(self, embedded: Collection) -> Array:
        """`index` for what is left of the clips after embedding, with -1 for a skipped one."""
        if len(embedded) == len(self.clips):  # a feature file's ids may repeat
            return self.index
        row_of = {name: row for row, name in enumerate(embedded.ids)}
        return np.array([row_of.get(name, -1) for name in self.clips.ids])[self.index]


def is_pair_table(path: StrPath) -> bool:
    """Whether this is a table with the columns `a` and `b`, or a benchmark's list of pairs."""
    if is_benchmark_pairs(_split_fold(path)[0]):
        return True
    if Path(path).suffix.lower() not in TABLE_SUFFIXES:
        return False
    rows = read_rows(path)
    return any(find_header(rows, names) is not None for names in (["a", "b"], ["same"]))


def read_pairs(path: StrPath, clips: Input | None = None, *, labels: bool = True) -> PairList:
    """Read a table with the columns `a` and `b`, and optionally `same` and `fold`.

    Parameters
    ----------
    path : str or Path
        The table; or a list in LFW's form; or one of ASLAN's views; or one of its descriptor
        files, as ``ASLAN_HOG_pairs.mat#fold=3`` for the histograms under fold 3's vocabulary.
    clips : INPUT, default=None
        Where the items' labels and groups, or their vectors, come from. A cell names a row of it
        by its id, by its file, or by an end of its path that no other row shares.
    labels : bool, default=True
        False leaves `same` and `fold` unread, so they may be incomplete.
    """
    if is_benchmark_pairs((split := _split_fold(path))[0]):
        pairs = _read_benchmark(*split, clips)
        return pairs if labels else replace(pairs, same=None, folds=None)
    table = read_table(path, ["a", "b"])
    sides = [table.column("a"), table.column("b")]
    position = {name: i for i, name in enumerate(dict.fromkeys(np.array(sides).T.ravel().tolist()))}
    if clips is None:
        items = items_in(table, sides[0]) | items_in(table, sides[1])
        used = Collection.from_items(map(items.__getitem__, position), ids=position)
    else:
        known = read_collection(clips)
        find = row_finder(table, known)
        rows = {cell: find(i, cell) for side in sides for i, cell in enumerate(side)}
        used = known.take([rows[name] for name in position])
    return PairList(
        replace(used, name=str(path), ids=np.array(list(position), dtype=object)),
        np.array([[position[name] for name in side] for side in sides]).T,
        _same(table) if labels and "same" in table else None,
        _folds(table) if labels and "fold" in table else None,
    )


def _split_fold(path: StrPath) -> tuple[Path, str]:
    name, _, fold = str(path).partition("#fold=")
    return (Path(name), fold) if _aslan.is_descriptor_file(Path(name)) else (Path(path), "")


def _read_benchmark(path: Path, fold: str, clips: Input | None) -> PairList:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if _aslan.is_descriptor_file(path):
        if clips is not None:
            raise InputError(f"{path}: this holds its own vectors; leave --clips out")
        if not fold:
            cause = "each fold has its own vocabulary, and fold 1's is used"
            hint = f"choose with {path.name}#fold=N, or use all in 'experiment full-scale'"
            warnings.warn(f"{path}: {cause}; {hint}", VistransferWarning, stacklevel=3)
        named = _aslan.view_beside(path)
        (known,) = _aslan.read_descriptors(path, named, [fold or "1"])
    else:
        named = _aslan.read_view(path) if _aslan.is_view(path) else _lfw.read_pair_list(path)
        if clips is None:
            known = Collection.from_items(map(Item, find_media(path.parent)), name=str(path.parent))
        else:
            known = read_collection(clips)
    return PairList(*named.locate(known), named.same, named.folds)


def _same(table: Table) -> Array:
    return np.array([table.truth(i, "same", cell) for i, cell in enumerate(table.column("same"))])


def _folds(table: Table) -> Array | None:
    cells = [cell.casefold().removesuffix(".0").removesuffix(",0") for cell in table.column("fold")]
    if any(cells) and not all(cells):
        raise table.error(cells.index(""), "'fold' is empty here but not in every row")
    return np.array(cells) if any(cells) else None


def row_finder(table: Table, clips: Collection) -> Callable[[int, str], int]:
    def parts(text: str) -> tuple[str, ...]:
        return PurePosixPath(text.replace("\\", "/")).parts or ("",)

    def located(item: Item) -> Item:
        return replace(item, path=item.path.resolve())

    by_item = {located(item): row for row, item in enumerate(clips.items or ())}
    by_name: dict[str, dict[tuple[str, ...], int]] = {}
    for row, name in enumerate(clips.ids):
        by_name.setdefault(parts(name or "")[-1], {})[parts(name or "")] = row
    found: dict[str, int] = {}

    def search(index: int, cell: str) -> int:
        if by_item and (item := located(Item.parse(cell, table.path.parent))) in by_item:
            return by_item[item]
        wanted = parts(cell)
        namesakes = by_name.get(wanted[-1], {})
        if wanted in namesakes:
            return namesakes[wanted]
        rows = [r for own, r in namesakes.items() if own[-len(wanted) :] == wanted[-len(own) :]]
        if len(rows) != 1:
            cause = f"matches {len(rows)} rows of" if rows else "is not in"
            raise table.error(index, f"{cell!r} {cause} {clips.name}")
        return rows[0]

    def find(index: int, cell: str) -> int:
        if cell not in found:
            found[cell] = search(index, cell)
        return found[cell]

    return find
