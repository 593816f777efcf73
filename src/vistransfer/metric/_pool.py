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
from vistransfer.metric._indexed import IndexedPairs
from vistransfer.solvers.linalg import damp, paired_dots, unit_rows
from vistransfer.solvers.neighbours import (
    PAIRED_NEIGHBOURS,
    find_neighbours,
    neighbour_count,
    neighbour_whitener,
    smooth,
    support,
)
from vistransfer.solvers.threshold import fit_sigmoid

_MOST_POOL_ROWS = 5000
_PSEUDO_PAIRS = 400
# The share of a point's neighbours that are not training points, over which trust rises from 0 to
# 1. Training points show other actions, often in the same scene, so they are no evidence.
_NEW_SHARE = (0.1, 0.35)


class PoolCosine(PairClassifier):
    """Cosine after centring on unlabelled points and moving toward the nearest of them.

    Neighbours mostly share an action and differ in scene. So the directions in which they differ
    are turned down, as if they were "same" pairs, and averaging cancels more of the scene. A point
    whose action the pool lacks would be pulled astray: a pair's log-odds therefore slide back to
    those of `metric` as far as either point lacks support in the pool.

    Parameters
    ----------
    pool : array-like of shape (n_rows, n_features), default=None
        The unlabelled points; at most 5,000 are used. The training points always join them.
    metric : pair estimator, default=None
        The plain similarity. Its `transform` must give unit vectors. None is a centred
        :class:`Cosine`.
    n_neighbors : int, default=None
        The neighbours that a point moves toward. None grows with the pool, from 8 for a hundred
        points to 15 at most.

    Attributes
    ----------
    metric_ : pair estimator
        The fitted copy of `metric`.
    n_neighbors_ : int
        The number that was given or found.
    mean_ : ndarray
        The pool's centre, counting each cluster once, so that one common action cannot drag it.
    axes_, damping_ : ndarray
        The whitening by neighbours, as in :class:`Cosine`.
    pool_, smoothed_pool_ : ndarray of shape (n_pool, n_mapped)
        The pool's whitened unit vectors, before and after moving toward their neighbours.
    closeness_, is_new_ : ndarray of shape (n_pool,)
        Each row's mean cosine to its neighbours, and whether it is no training point.
    sigmoids_ : ndarray of shape (2, 2)
        The slope and centre that turn the plain and the smoothed cosine into log-odds.
    threshold_ : float
        A pair is "same" when `pair_score` is above this.
    slope_ : float
        Turns the score's distance above `threshold_` into the log-odds of "same".
    classes_ : ndarray of shape (2,)
        The labels for "not same" and "same", as `y` gave them.
    """

    _takes_index = True

    def __init__(
        self, *, pool: ArrayLike | None = None, metric: Any = None, n_neighbors: int | None = None
    ) -> None:
        self.pool = pool
        self.metric = metric
        self.n_neighbors = n_neighbors

    def _fit(self, pairs: IndexedPairs, same: Array) -> None:
        if self.n_neighbors is not None:
            check_number("n_neighbors", self.n_neighbors, 1, integer=True)
        self.metric_ = clone(self.metric or Cosine(center=True)).fit(pairs, same)
        points = distinct_points(pairs)[0]
        is_new = np.zeros(len(points), dtype=bool)
        if self.pool is not None:
            pool = np.asarray(self.pool, dtype=np.float64)
            if pool.shape[1:] != points.shape[1:]:
                raise InputError(
                    f"the pool has shape {pool.shape}; expected {points.shape[1]} features"
                )
            n_trained = len(points)
            points, index = distinct_points(np.vstack([points, pool]))
            is_new = np.isin(np.arange(len(points)), index[:n_trained], invert=True)
        chosen = np.random.default_rng(0).permutation(len(points))[:_MOST_POOL_ROWS]
        mapped, self.is_new_ = self.metric_.transform(points[chosen]), is_new[chosen]
        self.n_neighbors_ = self.n_neighbors or neighbour_count(len(chosen))
        # A few new points cannot fill a neighbourhood, and would only pull unlike clips together.
        self.is_new_ &= self.is_new_.sum() >= 2 * self.n_neighbors_

        alike = expit(self.metric_.slope_ * (mapped @ mapped.T - self.metric_.threshold_))
        self.mean_ = np.average(mapped, axis=0, weights=1 / np.maximum(alike.sum(axis=1), 1))
        centred = unit_rows(mapped - self.mean_)
        self._take_pool(centred)
        self._fit_whitening(centred)
        self._take_pool(self._whiten(mapped))
        self._calibrate(self._evidence(pairs), same)

    def _take_pool(self, rows: Array) -> None:
        self.pool_ = rows.astype(np.float32)
        neighbours = find_neighbours(self.pool_, self.pool_, self.n_neighbors_)
        self.smoothed_pool_ = smooth(self.pool_, neighbours, self.pool_).astype(np.float32)
        self.closeness_ = neighbours.closeness

    def _fit_whitening(self, centred: Array) -> None:
        near = find_neighbours(self.smoothed_pool_, self.smoothed_pool_, PAIRED_NEIGHBOURS).rows
        pseudo_pairs = np.c_[np.repeat(np.arange(len(near)), near.shape[1]), np.sort(near).ravel()]
        a, b = pseudo_pairs[:: max(1, len(pseudo_pairs) // _PSEUDO_PAIRS)].T
        self.axes_, self.damping_ = neighbour_whitener(centred[a] - centred[b])

    def _whiten(self, mapped: Array) -> Array:
        return unit_rows(damp(mapped - self.mean_, self.axes_, self.damping_))

    def _calibrate(self, evidence: Array, same: Array) -> Self:
        self.sigmoids_ = np.array([fit_sigmoid(cosines, same) for cosines in evidence.T[:2]])
        return self

    def _smooth(self, mapped: Array) -> tuple[Array, Array]:
        centred = self._whiten(mapped)
        neighbours = find_neighbours(centred, self.pool_, self.n_neighbors_)
        trust = support(neighbours, self.closeness_)
        trust *= np.interp(neighbours.average(self.is_new_), _NEW_SHARE, [0, 1])
        return smooth(centred, neighbours, self.smoothed_pool_), trust

    def _evidence(self, pairs: IndexedPairs) -> Array:
        """For each pair: the plain cosine, the smoothed one, and how far to trust the second."""
        points, index = distinct_points(pairs)
        mapped = self.metric_.transform(points)
        smoothed, trust = self._smooth(mapped)
        cosines = [paired_dots(Z, index) for Z in (mapped, smoothed)]
        return np.column_stack([*cosines, trust[index].min(axis=1)])

    def _weigh(self, evidence: Array) -> Array:
        slopes, centres = self.sigmoids_.T
        plain, smoothed = (slopes * (evidence[:, :2] - centres)).T
        return plain + evidence[:, 2] * (smoothed - plain)

    def _pair_score(self, pairs: IndexedPairs) -> Array:
        return self._weigh(self._evidence(pairs))

    def transform(self, X: ArrayLike) -> Array:
        """The smoothed unit vectors, for ranking and clustering; shape (n_rows, n_mapped)."""
        rows = self._check_rows(X)
        return self._smooth(self.metric_.transform(rows))[0]
