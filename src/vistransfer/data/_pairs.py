"""PAIRS: a table of pairs of items, or a benchmark's own list."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np

from vistransfer._typing import Array, StrPath
from vistransfer.data._benchmark_pairs import is_benchmark_pairs, read_benchmark, split_fold
from vistransfer.data._collection import Collection
from vistransfer.data._inputs import Input, read_collection
from vistransfer.data._item_tables import items_in
from vistransfer.data._pair_list import PairList
from vistransfer.data._tables import TABLE_SUFFIXES, Table, find_header, read_rows, read_table
from vistransfer.media.item import Item


def is_pair_table(path: StrPath) -> bool:
    """Whether this is a table with the columns `a` and `b`, or a benchmark's list of pairs."""
    if is_benchmark_pairs(split_fold(path)[0]):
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
    if is_benchmark_pairs((split := split_fold(path))[0]):
        pairs = read_benchmark(*split, None if clips is None else read_collection(clips))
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
