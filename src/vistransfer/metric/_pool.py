"""Similarity that draws on unlabelled clips."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import clone

from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.exceptions import InputError
from vistransfer.metric._base import PairClassifier, distinct_points
from vistransfer.metric._cosine import Cosine
from vistransfer.solvers.linalg import row_dots, unit_rows
from vistransfer.solvers.neighbours import find_neighbours, smooth
from vistransfer.solvers.threshold import fit_sigmoid

_MOST_POOL_ROWS = 5000
# A point's support is its closeness to its neighbours, over their closeness to their own. Where
# the pool holds its action that is about 0.85, and where it does not, about 0.5.
_NO_SUPPORT, _FULL_SUPPORT = 0.5, 0.75


class PoolCosine(PairClassifier):
    """Cosine after centring on unlabelled points and moving toward the nearest of them.

    Neighbours mostly share an action and differ in scene, so averaging cancels the scene. A point
    whose action the pool lacks would be pulled astray: a pair's log-odds therefore slide back to
    those of `metric` as far as either point lacks support in the pool.

    Parameters
    ----------
    pool : array-like of shape (n_rows, n_features), default=None
        The unlabelled points; at most 5,000 are used. The training points always join them.
    metric : pair estimator, default=None
        Its `transform` must give unit vectors. None is a centred :class:`Cosine`.
    n_neighbors : int, default=10

    Attributes
    ----------
    metric_ : pair estimator
    mean_ : ndarray
        The pool's centre, counting each cluster once, so that one common action cannot drag it.
    pool_, smoothed_pool_ : ndarray of shape (n_pool, n_mapped)
    closeness_ : ndarray of shape (n_pool,)
    sigmoids_ : ndarray of shape (2, 2)
        The slope and centre that turn the plain and the smoothed cosine into log-odds.
    """

    def __init__(
        self, *, pool: ArrayLike | None = None, metric: Any = None, n_neighbors: int = 10
    ) -> None:
        self.pool = pool
        self.metric = metric
        self.n_neighbors = n_neighbors

    def _fit(self, pairs: Array, same: Array) -> None:
        check_number("n_neighbors", self.n_neighbors, 1, integer=True)
        self.metric_ = clone(self.metric or Cosine(center=True)).fit(pairs, same)
        points = distinct_points(pairs)[0]
        if self.pool is not None:
            pool = np.asarray(self.pool, dtype=np.float64)
            if pool.shape[1:] != points.shape[1:]:
                raise InputError(
                    f"the pool has shape {pool.shape}; expected {points.shape[1]} features"
                )
            points = distinct_points(np.vstack([points, pool]))[0]
        chosen = np.random.default_rng(0).permutation(len(points))[:_MOST_POOL_ROWS]
        mapped = self.metric_.transform(points[chosen])

        alike = expit(self.metric_.slope_ * (mapped @ mapped.T - self.metric_.threshold_))
        self.mean_ = np.average(mapped, axis=0, weights=1 / np.maximum(alike.sum(axis=1), 1))
        self.pool_ = unit_rows(mapped - self.mean_)
        neighbours = find_neighbours(self.pool_, self.pool_, self.n_neighbors)
        self.smoothed_pool_ = smooth(self.pool_, neighbours, self.pool_)
        self.closeness_ = neighbours.closeness
        self._calibrate(self._evidence(pairs), same)

    def _calibrate(self, evidence: Array, same: Array) -> Self:
        self.sigmoids_ = np.array([fit_sigmoid(cosines, same) for cosines in evidence.T[:2]])
        return self

    def _smooth(self, mapped: Array) -> tuple[Array, Array]:
        centred = unit_rows(mapped - self.mean_)
        neighbours = find_neighbours(centred, self.pool_, self.n_neighbors)
        support = neighbours.closeness / np.maximum(neighbours.average(self.closeness_), 1e-3)
        return smooth(centred, neighbours, self.smoothed_pool_), support

    def _evidence(self, pairs: Array) -> Array:
        """For each pair: the plain cosine, the smoothed one, and how far to trust the second."""
        points, index = distinct_points(pairs)
        mapped = self.metric_.transform(points)
        smoothed, support = self._smooth(mapped)
        cosines = [row_dots(Z[index[:, 0]], Z[index[:, 1]]) for Z in (mapped, smoothed)]
        trust = np.interp(support[index].min(axis=1), [_NO_SUPPORT, _FULL_SUPPORT], [0, 1])
        return np.column_stack([*cosines, trust])

    def _weigh(self, evidence: Array) -> Array:
        slopes, centres = self.sigmoids_.T
        plain, smoothed = (slopes * (evidence[:, :2] - centres)).T
        return plain + evidence[:, 2] * (smoothed - plain)

    def _pair_score(self, pairs: Array) -> Array:
        return self._weigh(self._evidence(pairs))

    def transform(self, X: ArrayLike) -> Array:
        """The smoothed unit vectors, for ranking and clustering; shape (n_rows, n_mapped)."""
        rows = self._check_rows(X)
        return self._smooth(self.metric_.transform(rows))[0]
