"""Smoothing unit vectors toward their neighbours in a pool of unlabelled ones."""

from typing import NamedTuple

import numpy as np

from vistransfer._typing import Array
from vistransfer.solvers.linalg import shrunk_whitener, unit_rows

_BLOCK = 1024
_IDENTICAL = 1 - 1e-5
# These are from benchmarks/similarity.py, and checked by benchmarks/library_search.py.
PAIRED_NEIGHBOURS = 8
_MOST_NEIGHBOURS, _PULL, _SHRINKAGE, _MOST_AXES = 15, 2.0, 0.85, 128
# A point's support is its closeness to its neighbours, over their closeness to their own. Where
# the pool holds its action that is about 0.85, and where it does not, about 0.5.
_SUPPORT = (0.4, 0.65)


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


def neighbour_count(n_pool: int) -> int:
    """It grows with the pool, from 8 for a hundred rows to 15 at most."""
    return min(_MOST_NEIGHBOURS, round(0.8 * n_pool**0.5))


def neighbour_whitener(differences: Array) -> tuple[Array, Array]:
    """The axes and damping that turn down the directions in which neighbours differ."""
    axes, damping = shrunk_whitener(differences, _SHRINKAGE)
    return axes[:_MOST_AXES].copy(), damping[:_MOST_AXES]


def support(neighbours: Neighbours, pool_closeness: Array) -> Array:
    """From 0 to 1, how surely the pool holds each row's action, given its own rows' closeness."""
    ratio = neighbours.closeness / np.maximum(neighbours.average(pool_closeness), 1e-3)
    return np.interp(ratio, _SUPPORT, [0, 1])


def smooth(Z: Array, neighbours: Neighbours, pool: Array, share: Array | float = 1.0) -> Array:
    """Each row moved toward its neighbours in `pool` by `share` of the pull, at unit length."""
    return unit_rows(Z + _PULL * share * neighbours.average(pool))
