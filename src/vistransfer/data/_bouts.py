"""Bouts: labelled stretches of recordings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from vistransfer._typing import Array, StrPath
from vistransfer.data._collection import Collection, text_column
from vistransfer.data._item_tables import without_instants
from vistransfer.data._names import unify_groups, unify_spellings
from vistransfer.exceptions import InputError
from vistransfer.media.item import Item

# The label of time in which no marked behaviour happens.
NONE = "none"

# Times are written to a millisecond, so bouts that are this close touch.
_TOUCHING_SECONDS = 0.0015
# Marks are typed to a tenth of a second, or include their last frame: so much overlap is rounding.
ROUNDING_SECONDS = 0.1015

_COLUMNS = ("paths", "starts", "ends", "labels", "groups", "tracks", "probabilities")


@dataclass(frozen=True, eq=False)
class Bouts:
    """Stretches of recordings, each with a label: a person's marks, or a model's timeline.

    Make one with :func:`read_bouts` or `from_columns`.

    Attributes
    ----------
    name : str
        Where it came from, for messages.
    paths : ndarray of objects, shape (n_bouts,)
        Each bout's recording as text that `Item.parse` reads: a file, perhaps with a region.
    starts, ends : ndarray of shape (n_bouts,)
        Seconds from the start of the file. They are equal for a point event.
    labels : ndarray of objects, shape (n_bouts,)
        What happens in each bout, as text.
    groups : ndarray of objects, shape (n_bouts,)
        The person or animal that is filmed, or None.
    tracks : ndarray of objects, shape (n_bouts,)
        Bouts on different tracks may overlap. None is the only track of most marks.
    probabilities : ndarray of shape (n_bouts,)
        How sure a model is of each bout. NaN where a person marked it.

    Examples
    --------
    >>> from vistransfer.data import Bouts
    >>> bouts = Bouts.from_columns(["a.mp4"] * 3, [0, 2, 5], [2, 5, 6], ["walk", "walk", "sit"])
    >>> bouts.classes
    ['sit', 'walk']
    >>> bouts.merged().ends.tolist()
    [5.0, 6.0]
    """

    name: str
    paths: Array
    starts: Array
    ends: Array
    labels: Array
    groups: Array
    tracks: Array
    probabilities: Array

    @classmethod
    def from_columns(
        cls,
        paths: Iterable[Item | StrPath],
        starts: ArrayLike,
        ends: ArrayLike,
        labels: Iterable[Any],
        *,
        groups: Iterable[Any] | None = None,
        tracks: Iterable[Any] | None = None,
        probabilities: ArrayLike | None = None,
        name: str = "the bouts",
    ) -> Self:
        """Bouts from one sequence for each attribute. There may be none.

        Parameters
        ----------
        paths : sequence of str, Path or Item
            Each bout's recording. An item keeps its region and loses its span.
        starts, ends : array-like of shape (n_bouts,)
            Seconds from the start of the file.
        labels : sequence
            What happens. Names that differ only in case or spacing are one class.
        groups : sequence, default=None
            The person or animal that is filmed.
        tracks : sequence, default=None
            The track of each bout, if some overlap.
        probabilities : array-like of shape (n_bouts,), default=None
            How sure a model is of each bout.
        name : str, default="the bouts"
            What messages call them.
        """
        files = [replace(p, start=0.0, end=None) if isinstance(p, Item) else p for p in paths]

        def text(title: str, values: Iterable[Any] | None) -> Array:
            return text_column(name, len(files), title, values)

        def numbers(title: str, values: ArrayLike) -> Array:
            if (column := np.asarray(values, dtype=float)).shape != (len(files),):
                raise InputError(f"{name}: {len(files)} rows, but {column.size} {title}")
            return column

        unknown = np.full(len(files), np.nan)
        bouts = cls(
            name,
            text("paths", files),
            numbers("starts", starts),
            numbers("ends", ends),
            np.array(unify_spellings(text("labels", labels)), object),
            np.array(unify_groups(text("groups", groups)), object),
            np.array(unify_groups(text("tracks", tracks)), object),
            numbers("probabilities", unknown if probabilities is None else probabilities),
        )
        in_order = (bouts.starts >= 0) & (bouts.starts <= bouts.ends) & np.isfinite(bouts.ends)
        if len(bad := np.flatnonzero(~in_order)):
            raise InputError(f"{name}: {bouts._describe(bad[0])} is not a span of time")
        if None in bouts.labels or None in bouts.paths:
            raise InputError(f"{name}: every bout needs a path and a label")
        return bouts

    @classmethod
    def concatenate(cls, parts: Iterable["Bouts"], *, name: str = "the bouts") -> Self:
        """Several sets of bouts as one.

        Parameters
        ----------
        parts : iterable of Bouts
            What to join, in order.
        name : str, default="the bouts"
            What messages call the result.
        """
        parts = list(parts)
        columns = {key: [v for part in parts for v in getattr(part, key)] for key in _COLUMNS}
        return cls.from_columns(**columns, name=name)

    def __len__(self) -> int:
        return len(self.paths)

    @property
    def classes(self) -> list[str]:
        """The distinct labels, sorted."""
        return sorted(set(self.labels))

    @property
    def recordings(self) -> list[str]:
        """The distinct paths, in order of appearance."""
        return list(dict.fromkeys(self.paths))

    def take(self, rows: Array | Sequence[int]) -> Self:
        """Some of the bouts.

        Parameters
        ----------
        rows : array-like of int or bool
            The indices of the rows to keep, or a mask of them.
        """
        index = np.arange(len(self))[rows]
        return replace(self, **{key: getattr(self, key)[index] for key in _COLUMNS})

    def by_recording(self) -> dict[str, Self]:
        """Each recording's bouts, in order of appearance."""
        return self._split(self.paths)

    def by_track(self) -> dict[str | None, Self]:
        """Each track's bouts, in order of appearance."""
        return self._split(self.tracks)

    def merged(self) -> Self:
        """These bouts in order of time, with neighbours of one label joined and none overlapping.

        Within a recording and track, two labels that overlap by a tenth of a second at most meet
        where the later one starts. A longer overlap is an error. Point events stay as they are.
        """
        if not len(self):
            return self
        lanes = [lane for own in self.by_recording().values() for lane in own.by_track().values()]
        joined = [lane.take(np.lexsort((lane.ends, lane.starts)))._joined() for lane in lanes]
        columns: dict[str, Any] = {
            key: np.concatenate([getattr(lane, key) for lane in joined]) for key in _COLUMNS
        }
        return replace(self, **columns)

    def spans(self) -> Collection:
        """Each bout as a span of its recording, with its label and group."""
        whole = {path: Item.parse(path) for path in self.recordings}
        times = zip(self.paths, self.starts.tolist(), self.ends.tolist(), strict=True)
        items = [replace(whole[path], start=start, end=end) for path, start, end in times]
        spans = Collection.from_items(items, self.labels, self.groups, name=self.name)
        return without_instants(spans)

    def _split(self, keys: Array) -> dict[Any, Self]:
        rows: dict[Any, list[int]] = {}
        for row, key in enumerate(keys):
            rows.setdefault(key, []).append(row)
        return {key: self.take(own) for key, own in rows.items()}

    def _joined(self) -> Self:
        """`merged` for one track of one recording, whose bouts are sorted."""
        ends, lengths = self.ends.copy(), self.ends - self.starts
        first_of = np.arange(len(self))  # the bout that each is joined to
        last = None
        for row in np.flatnonzero(lengths > 0):
            if last is not None:
                overlap = ends[last] - self.starts[row]
                if self.labels[row] == self.labels[last] and overlap > -_TOUCHING_SECONDS:
                    ends[last], first_of[row] = max(ends[last], ends[row]), last
                    continue
                if overlap > ROUNDING_SECONDS:
                    both = f"{self._describe(last)} overlaps {self._describe(row)}"
                    raise InputError(f"{self.name}: {both}; put them on different tracks")
                ends[last] = min(ends[last], self.starts[row])
            last = row
        weights = np.where(lengths > 0, lengths, 1)
        kept = np.unique(first_of)
        total = np.bincount(first_of, weights * self.probabilities)[kept]
        probabilities = total / np.bincount(first_of, weights)[kept]
        return replace(self.take(kept), ends=ends[kept], probabilities=probabilities)

    def _describe(self, row: int | np.integer) -> str:
        times = f"{self.starts[row]:g} to {self.ends[row]:g} s"
        return f"{self.labels[row]!r} at {times} of {self.paths[row]}"
