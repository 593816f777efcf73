"""What a library holds: files, their windows, and the windows' place in the matrix."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from vistransfer._typing import Array
from vistransfer.media.item import Item


@dataclass(frozen=True, kw_only=True, eq=False)
class Entry:
    """An indexed item.

    Attributes
    ----------
    name : str
        The file as the input wrote it.
    path, fragment : str
        Its absolute path, and the span or region that was indexed.
    source : str
        The input that listed it.
    stamp : str or None
        Its size and time of change. None when the vectors came from a feature file.
    content : str
        A digest of its bytes, and the fragment.
    times : ndarray of shape (n_windows, 2)
        Each window's start and end, rising. The end is NaN where a feature file gave none.
    """

    id: int | None = None
    first_row: int = 0
    name: str
    path: str
    fragment: str
    source: str
    stamp: str | None
    content: str
    label: str | None
    group: str | None
    times: Array

    @staticmethod
    def storable(value: Any) -> Any:
        """SQLite's text is UTF-8, so a file name that is not goes in as bytes."""
        try:
            return value.encode().decode() if isinstance(value, str) else value
        except UnicodeEncodeError:
            return os.fsencode(value)

    @classmethod
    def from_row(cls, row: Sequence[Any]) -> Self:
        texts = (os.fsdecode(cell) if isinstance(cell, bytes) else cell for cell in row[3:-1])
        times = np.frombuffer(row[-1], "<f8").reshape(-1, 2)
        return cls(
            id=row[0], first_row=row[1], times=times, **dict(zip(_TEXTS, texts, strict=True))
        )

    def as_row(self) -> list[Any]:
        texts = [self.storable(getattr(self, name)) for name in _TEXTS]
        return [
            self.id,
            self.first_row,
            len(self.times),
            *texts,
            self.times.astype("<f8").tobytes(),
        ]

    @cached_property
    def item(self) -> Item:
        if not self.fragment:
            return Item(Path(self.path))
        return replace(Item.parse("file" + self.fragment), path=Path(self.path))

    @property
    def group_of_windows(self) -> str | None:
        """Windows of one file are no independent examples, so they form a group."""
        return self.group or (self.name if len(self.times) > 1 else None)

    def windows(self) -> list["Window"]:
        return [Window(self, number) for number in range(len(self.times))]

    def span(self, first: int, last: int) -> Item:
        """The item that runs from one of its windows to another."""
        start, end = float(self.times[first, 0]), float(self.times[last, 1])
        if len(self.times) == 1:
            return self.item
        return replace(self.item, start=start, end=None if math.isnan(end) else end)


_TEXTS = ("name", "path", "fragment", "source", "stamp", "content", "label", "group")


class Window(NamedTuple):
    entry: Entry
    number: int

    @property
    def item(self) -> Item:
        return self.entry.span(self.number, self.number)

    @property
    def id(self) -> str:
        return self.entry.name + self.item.fragment

    @property
    def key(self) -> tuple[str, int]:
        """What answers know it by."""
        return self.entry.content, self.number


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The library at one moment. A window's position counts from 0 through all files in order."""

    settings: dict[str, Any]
    ids: Array
    first_rows: Array
    counts: Array
    matrix: Array

    @cached_property
    def offsets(self) -> Array:
        """The position of each file's first window, and last the number of windows."""
        return np.append(0, np.cumsum(self.counts))

    def __len__(self) -> int:
        return int(self.offsets[-1])

    def file_numbers(self, positions: Array | int) -> Array:
        """Indices into `ids`."""
        return np.searchsorted(self.offsets, positions, side="right") - 1

    def position_of(self, window: Window) -> int | None:
        """None for a window that was added later, or removed earlier."""
        number = int(np.searchsorted(self.ids, window.entry.id or 0))
        is_here = number < len(self.ids) and self.ids[number] == window.entry.id
        return int(self.offsets[number]) + window.number if is_here else None

    def vectors(self, positions: Array | None = None) -> Array:
        """A copy of some windows' vectors, or of all."""
        positions = np.arange(len(self)) if positions is None else positions
        files = self.file_numbers(positions)
        return np.asarray(self.matrix[self.first_rows[files] + positions - self.offsets[files]])

    def blocks(self, size: int) -> Iterator[Array]:
        for first in range(0, len(self), size):
            yield self.vectors(np.arange(first, min(first + size, len(self))))
