"""Finding the row of a collection that a table's cell names."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from vistransfer.data._collection import Collection
from vistransfer.exceptions import InputError
from vistransfer.media.item import Item

Parts = tuple[str, ...]


class RowFinder:
    """A cell names a row by its file, by its id, or by an end of its path that no other row has.

    Files are sought from `folder`. Each search takes a time that does not grow with the rows.
    """

    def __init__(self, clips: Collection, folder: Path) -> None:
        self.clips, self.folder = clips, folder
        self._by_item: dict[Item, list[int]] = defaultdict(list)
        self._by_path: dict[Parts, list[int]] = defaultdict(list)
        for row, item in enumerate(clips.items or ()):
            self._by_item[_located(item)].append(row)
        for row, name in enumerate(clips.ids):
            self._by_path[_parts(name or "")].append(row)

    def find(self, cell: str) -> int:
        """The row, or an InputError that says why there is not exactly one."""
        wanted = _parts(cell)
        rows = self._by_item.get(_located(Item.parse(cell, self.folder))) if self._by_item else None
        if rows := rows or self._by_path.get(wanted):
            return self._only(rows, cell)
        # The id may be longer than the cell, or shorter.
        shorter = [wanted[n:] for n in range(1, len(wanted)) if wanted[n:] in self._by_path]
        longer = self._by_ending.get(wanted, [])
        if (count := len(shorter) + len(longer)) != 1:
            cause = f"matches {count} rows of" if count else "is not in"
            raise InputError(f"{cell!r} {cause} {self.clips.name}")
        return self._only(self._by_path[(shorter or longer)[0]], cell)

    @cached_property
    def _by_ending(self) -> dict[Parts, list[Parts]]:
        paths = defaultdict(list)
        for path in self._by_path:
            for n in range(1, len(path)):
                paths[path[n:]].append(path)
        return paths

    def _only(self, rows: list[int], cell: str) -> int:
        """The one row that an id stands for. A clip may be listed again, if nothing differs."""
        clips, first = self.clips, rows[0]
        columns = [c for c in (clips.labels, clips.groups, clips.X) if c is not None]
        for row in rows[1:]:
            if not all(np.array_equal(column[first], column[row]) for column in columns):
                where = f"rows {first + 1} and {row + 1} of {clips.name}"
                raise InputError(f"the id {cell!r} is repeated: {where} have it, and differ")
        return first


def _parts(text: str) -> Parts:
    first, *rest = text.replace("\\", "/").split("/")
    return tuple(part for part in [first, *filter(None, rest)] if part != ".")


def _located(item: Item) -> Item:
    return replace(item, path=item.path.resolve())
