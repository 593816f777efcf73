"""A collection: items or their vectors, with labels and groups."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from vistransfer._storage import write_arrays
from vistransfer._typing import Array, StrPath
from vistransfer.exceptions import InputError
from vistransfer.media.item import Item


@dataclass(frozen=True, eq=False)
class Collection:
    """Rows with ids, labels and groups, and for each row an item, a vector or both.

    Make one with :func:`read_collection`, `from_items` or `from_vectors`.

    Attributes
    ----------
    name : str
        Where it came from, for messages.
    ids, labels, groups : ndarray of objects, shape (n_rows,)
        Text. A missing label or group is None. A group is one source video or person.
    items : tuple of Item, or None
    X : ndarray of shape (n_rows, n_features), or None
    fingerprint : str or None
        The identity of the encoder that made `X`, if that is known.
    """

    name: str
    ids: Array
    labels: Array
    groups: Array
    items: tuple[Item, ...] | None = None
    X: Array | None = None
    fingerprint: str | None = None

    @classmethod
    def from_items(
        cls,
        items: Iterable[Item | StrPath],
        labels: Iterable[Any] | None = None,
        groups: Iterable[Any] | None = None,
        *,
        ids: Iterable[str] | None = None,
        name: str = "the items",
    ) -> Self:
        """A collection of media, each an `Item` or written as one."""
        parsed = tuple(item if isinstance(item, Item) else Item.parse(str(item)) for item in items)
        ids = map(str, parsed) if ids is None else ids
        return cls(name, *_text_columns(name, len(parsed), ids, labels, groups), items=parsed)

    @classmethod
    def from_vectors(
        cls,
        X: ArrayLike,
        labels: Iterable[Any] | None = None,
        groups: Iterable[Any] | None = None,
        *,
        ids: Iterable[Any] | None = None,
        name: str = "the vectors",
        fingerprint: str | None = None,
    ) -> Self:
        """A collection of feature vectors, one a row. Ids default to row numbers from 0."""
        X = np.asarray(X)
        if X.ndim != 2 or not X.size or X.dtype.kind not in "biuf":
            raise InputError(f"{name}: X must be a matrix of numbers; got {X.dtype} {X.shape}")
        X = X if X.dtype in (np.float32, np.float64) else X.astype(np.float64)
        columns = _text_columns(name, len(X), range(len(X)) if ids is None else ids, labels, groups)
        if len(bad := np.flatnonzero(~np.isfinite(X).all(axis=1))):
            more = f", and in {len(bad) - 1} more" if len(bad) > 1 else ""
            where = f"row {bad[0] + 1} (id {columns[0][bad[0]]})"
            raise InputError(f"{name}: NaN or infinity in {where}{more}")
        return cls(name, *columns, X=X, fingerprint=fingerprint)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def is_labelled(self) -> Array:
        """A mask of the rows that have a label."""
        return np.array([label is not None for label in self.labels], dtype=bool)

    @property
    def vectors(self) -> Array:
        """`X`, or an error if the items have not been embedded."""
        if self.X is None:
            raise InputError(f"{self.name}: these are media files; embed them first")
        return self.X

    def take(self, rows: Array | Sequence[int]) -> Self:
        """The collection of some rows, given as indices or a mask."""
        index = np.arange(len(self))[rows]
        return replace(
            self,
            ids=self.ids[index],
            labels=self.labels[index],
            groups=self.groups[index],
            items=None if self.items is None else tuple(self.items[i] for i in index),
            X=None if self.X is None else self.X[index],
        )

    def save(self, path: StrPath) -> None:
        """Write a feature file: ``.npz`` with `X`, `id`, `label`, `group` and `encoder`."""
        columns = {"id": self.ids, "label": self.labels, "group": self.groups}
        text = {key: np.array([cell or "" for cell in cells]) for key, cells in columns.items()}
        write_arrays(path, {"X": self.vectors, **text, "encoder": np.array(self.fingerprint or "")})


def _text_columns(
    name: str, n_rows: int, ids: Any, labels: Any, groups: Any
) -> tuple[Array, Array, Array]:
    return (
        text_column(name, n_rows, "ids", ids),
        text_column(name, n_rows, "labels", labels),
        text_column(name, n_rows, "groups", groups),
    )


def text_column(name: str, n_rows: int, title: str, values: Iterable[Any] | None) -> Array:
    """The values as text, with None for a missing one."""
    cells = np.full(n_rows, None) if values is None else [_as_text(v) for v in values]
    if len(cells) != n_rows:
        raise InputError(f"{name}: {n_rows} rows, but {len(cells)} {title}")
    return np.array(cells, dtype=object)


def _as_text(value: Any) -> str | None:
    if value is None or value != value:
        return None
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)) or None
