"""Smoothing unit vectors toward their neighbours in a pool of unlabelled ones."""

from typing import NamedTuple

import numpy as np

from vistransfer._typing import Array
from vistransfer.solvers.linalg import unit_rows

_BLOCK = 1024
_IDENTICAL = 1 - 1e-5


class Neighbours(NamedTuple):
    """For each row: its neighbours in the pool, their weights, and their mean cosine to it."""

    rows: Array
    weights: Array
    closeness: Array

    def average(self, values: Array) -> Array:
        """The weighted mean, over each row's neighbours, of one value or vector a pool row."""
        columns = zip(self.weights.T, self.rows.T, strict=True)
        return np.add.reduce([(weight * values[index].T).T for weight, index in columns])


def find_neighbours(Z: Array, pool: Array, count: int) -> Neighbours:
    """The `count` rows of `pool` nearest in cosine to each row of Z, other than the row itself."""
    count = max(1, min(count, len(pool) - 1))
    index, cosines = np.empty((len(Z), count), dtype=int), np.empty((len(Z), count))
    for rows in (slice(start, start + _BLOCK) for start in range(0, len(Z), _BLOCK)):
        block = Z[rows] @ pool.T
        block[block > _IDENTICAL] = -1
        index[rows] = np.argpartition(-block, count - 1, axis=1)[:, :count]
        cosines[rows] = np.take_along_axis(block, index[rows], axis=1)
    weights = np.maximum(cosines, 1e-3) ** 2
    return Neighbours(index, weights / weights.sum(axis=1, keepdims=True), cosines.mean(axis=1))


def smooth(Z: Array, neighbours: Neighbours, pool: Array, pull: float = 2.0) -> Array:
    """Each row plus `pull` times the mean of its neighbours' rows in `pool`, at unit length."""
    return unit_rows(Z + pull * neighbours.average(pool))
