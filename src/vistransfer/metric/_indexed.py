"""Pairs as rows and an index, since a point is in many pairs and need be held only once."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from vistransfer._typing import Array
from vistransfer.solvers.linalg import psd_factor

_VALUES_AT_ONCE = 2**21


@dataclass(frozen=True, eq=False)
class IndexedPairs:
    """Stands for ``points[index]``, of shape (n_pairs, 2, n_features), without making it.

    Any pair estimator takes it. Those that do not set ``_takes_index`` get the whole array to fit
    on, and one block at a time to score.
    """

    points: Array
    index: Array

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.index), 2, self.points.shape[1]

    def __len__(self) -> int:
        return len(self.index)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.points[self.index], dtype=dtype)

    def __getitem__(self, pairs: Array | slice) -> Self:
        return type(self)(self.points, self.index[pairs])

    def columns(self, start: int, stop: int) -> Self:
        return type(self)(self.points[:, start:stop], self.index)

    def compact(self) -> Self:
        """The same pairs, without the points that none of them uses."""
        used = np.bincount(self.index.ravel(), minlength=len(self.points)) > 0
        if used.all():
            return self
        return type(self)(self.points[used], (np.cumsum(used) - 1)[self.index])

    def blocks(self) -> Iterator[Array]:
        """The whole array, in parts of bounded size."""
        step = max(1, _VALUES_AT_ONCE // self.points.shape[1])
        return (self.points[self.index[i : i + step]] for i in range(0, len(self), step))

    def mean(self) -> Array:
        """The mean point, counting each as often as it is in a pair."""
        counts = np.bincount(self.index.ravel(), minlength=len(self.points))
        return counts @ self.points / self.index.size

    def difference_factor(self) -> Array:
        """Rows V, no more than there are features, whose ``V'V`` is that of the differences."""
        if len(self) <= self.points.shape[1]:
            return self.points[self.index[:, 0]] - self.points[self.index[:, 1]]
        differences = (block[:, 0] - block[:, 1] for block in self.blocks())
        return psd_factor(np.asarray(sum(V.T @ V for V in differences)))
