"""Cosine similarity, centred and whitened."""

import numpy as np
from numpy.typing import ArrayLike

from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.metric._base import PairClassifier, differences
from vistransfer.solvers.linalg import row_dots, shrunk_whitener, unit_rows


class Cosine(PairClassifier):
    """The cosine of the angle between two points, after optional centring and whitening.

    Parameters
    ----------
    center : bool, default=False
        Subtract the training points' mean.
    shrinkage : float in (0, 1], default=1.0
        Whiten by the covariance of "same" differences, shrunk this far toward the identity. That
        turns down whatever varies within an action, such as the scene. 1 is no whitening.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
    axes_ : ndarray of shape (n_axes, n_features)
    damping_ : ndarray of shape (n_axes,)
        The share of each axis that whitening removes.
    threshold_ : float
        A pair is "same" when `pair_score`, its cosine, is above this.
    """

    def __init__(self, *, center: bool = False, shrinkage: float = 1.0) -> None:
        self.center = center
        self.shrinkage = shrinkage

    def _fit(self, pairs: Array, same: Array) -> None:
        check_number("shrinkage", self.shrinkage, 0, 1, positive=True)
        self.mean_ = pairs.mean(axis=(0, 1)) if self.center else np.zeros(pairs.shape[2])
        self.axes_, self.damping_ = shrunk_whitener(differences(pairs[same]), self.shrinkage)

    def _project(self, X: Array) -> Array:
        X = X - self.mean_
        return unit_rows(X - (X @ self.axes_.T * self.damping_) @ self.axes_)

    def _pair_score(self, pairs: Array) -> Array:
        return row_dots(self._project(pairs[:, 0]), self._project(pairs[:, 1]))

    def transform(self, X: ArrayLike) -> Array:
        """Unit vectors whose dot products are the scores, shape (n_rows, n_features)."""
        return self._project(self._check_rows(X))
