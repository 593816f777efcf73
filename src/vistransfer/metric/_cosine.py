"""Cosine similarity, centred and whitened."""

from numpy.typing import ArrayLike

from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.metric._base import PairClassifier
from vistransfer.metric._indexed import IndexedPairs
from vistransfer.solvers.linalg import damp, paired_dots, shrunk_whitener, unit_rows

# Weaker axes than these are barely damped, and would only make the model larger.
_MOST_AXES = 256


class Cosine(PairClassifier):
    """The cosine of the angle between two points, after optional centring and whitening.

    Parameters
    ----------
    center : bool or float in [0, 1], default=False
        Subtract the training points' mean, or this share of it. The mean of a few classes is a
        poor guess at that of others, and a share errs less.
    shrinkage : float in (0, 1], default=1.0
        Whiten by the covariance of "same" differences, shrunk this far toward the identity. That
        turns down whatever varies within an action, such as the scene. 1 is no whitening.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
        What is subtracted from every point; zeros without `center`.
    axes_ : ndarray of shape (n_axes, n_features)
        The directions in which "same" pairs differ most.
    damping_ : ndarray of shape (n_axes,)
        The share of each axis that whitening removes.
    threshold_ : float
        A pair is "same" when `pair_score`, its cosine, is above this.
    slope_ : float
        Turns the score's distance above `threshold_` into the log-odds of "same".
    classes_ : ndarray of shape (2,)
        The labels for "not same" and "same", as `y` gave them.

    Examples
    --------
    >>> from vistransfer.metric import Cosine
    >>> model = Cosine().fit([[[1, 0], [2, 0]], [[1, 0], [0, 1]]], [True, False])
    >>> model.predict([[[3, 1], [6, 1]], [[3, 1], [0, 5]]]).tolist()
    [True, False]
    """

    _takes_index = True

    def __init__(self, *, center: float = False, shrinkage: float = 1.0) -> None:
        self.center = center
        self.shrinkage = shrinkage

    def _fit(self, pairs: IndexedPairs, same: Array) -> None:
        check_number("shrinkage", self.shrinkage, 0, 1, positive=True)
        check_number("center", 1 if self.center is True else self.center or 0, 0, 1)
        self.mean_ = self.center * pairs.mean()
        within = pairs[same].difference_factor() if self.shrinkage < 1 else pairs.points[:0]
        axes, damping = shrunk_whitener(within, self.shrinkage)
        self.axes_, self.damping_ = axes[:_MOST_AXES].copy(), damping[:_MOST_AXES]

    def _project(self, X: Array) -> Array:
        return unit_rows(damp(X - self.mean_, self.axes_, self.damping_))

    def _pair_score(self, pairs: IndexedPairs) -> Array:
        return paired_dots(self._project(pairs.points), pairs.index)

    def transform(self, X: ArrayLike) -> Array:
        """Unit vectors whose dot products are the scores, shape (n_rows, n_features)."""
        return self._project(self._check_rows(X))
