"""Metrics that need no iteration."""

import warnings

import numpy as np

from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.exceptions import VistransferWarning
from vistransfer.metric._base import MahalanobisMetric, differences, distinct_points, mean_square
from vistransfer.solvers.linalg import principal_axes, psd_factor, psd_power


class Euclidean(MahalanobisMetric):
    """Plain Euclidean distance. Only the threshold is learned.

    Attributes
    ----------
    threshold_ : float
        A pair is "same" when `pair_score`, minus its squared distance, is above this.
    slope_ : float
        Turns the score's distance above `threshold_` into the log-odds of "same".
    classes_ : ndarray of shape (2,)
        The labels for "not same" and "same", as `y` gave them.
    """

    def _project(self, X: Array) -> Array:
        return X


class InverseCovariance(MahalanobisMetric):
    """Mahalanobis distance under the pseudo-inverse of the training points' covariance.

    Attributes
    ----------
    components_ : ndarray of shape (rank, n_features)
        The map L to where the learned distance is Euclidean.
    threshold_ : float
        A pair is "same" when `pair_score`, minus its squared distance, is above this.
    slope_ : float
        Turns the score's distance above `threshold_` into the log-odds of "same".
    classes_ : ndarray of shape (2,)
        The labels for "not same" and "same", as `y` gave them.
    """

    def _fit(self, pairs: Array, same: Array) -> None:
        points = distinct_points(pairs)[0]
        variances, axes = principal_axes(points - points.mean(axis=0))
        self.components_ = axes / np.sqrt(variances)[:, None]


class KISSME(MahalanobisMetric):
    """The likelihood-ratio metric of Koestinger et al. (CVPR 2012).

    M is the positive semidefinite part of ``inv(S_same) - inv(S_other)``, where each S is the mean
    of ``v v'`` over the differences v of that kind of pair.

    Parameters
    ----------
    ridge : float, default=1e-3
        Added to each S, as a fraction of the mean variance of all differences.

    Attributes
    ----------
    components_ : ndarray of shape (n_features, n_features)
        The map L to where the learned distance is Euclidean.
    threshold_ : float
        A pair is "same" when `pair_score`, minus its squared distance, is above this.
    slope_ : float
        Turns the score's distance above `threshold_` into the log-odds of "same".
    classes_ : ndarray of shape (2,)
        The labels for "not same" and "same", as `y` gave them.

    Examples
    --------
    >>> import numpy as np
    >>> from vistransfer.metric import KISSME
    >>> pairs = np.random.default_rng(0).integers(4, size=(200, 2, 2)) * [1.0, 3.0]
    >>> same = pairs[:, 0, 0] == pairs[:, 1, 0]  # the second feature says nothing
    >>> KISSME().fit(pairs[:100], same[:100]).score(pairs[100:], same[100:])
    1.0
    """

    def __init__(self, *, ridge: float = 1e-3) -> None:
        self.ridge = ridge

    def _fit(self, pairs: Array, same: Array) -> None:
        check_number("ridge", self.ridge)
        V = differences(pairs)
        ridge = self.ridge * mean_square(V) / V.shape[1] * np.eye(V.shape[1])
        near, far = (psd_power(scatter(V[kind]) + ridge, -1) for kind in (same, ~same))
        self.components_ = psd_factor(near - far)
        if not self.components_.any():
            warnings.warn(
                "KISSME's metric is zero: in no direction are same pairs closer than the others",
                VistransferWarning,
                stacklevel=3,
            )


def scatter(V: Array) -> Array:
    """The mean of ``v v'`` over the rows."""
    return V.T @ V / len(V)
