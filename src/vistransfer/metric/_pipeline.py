"""A pair learner behind fitted maps."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils.metaestimators import available_if

from vistransfer import metric as metrics
from vistransfer._typing import Array
from vistransfer.metric._base import PairClassifier, check_indexed
from vistransfer.metric._indexed import IndexedPairs


def map_rows(spaces: Sequence[Any], X: Array) -> Array:
    for space in spaces:
        X = np.asarray(space.transform(X))
    return X


def map_pairs(spaces: Sequence[Any], pairs: Array | IndexedPairs) -> IndexedPairs:
    """Pass both points of each pair through the transformers in turn."""
    used = check_indexed(pairs)
    return IndexedPairs(map_rows(spaces, used.points), used.index)


class PairPipeline(PairClassifier):
    """Learns a similarity in a space that was fitted elsewhere: representation transfer.

    Parameters
    ----------
    spaces : sequence of fitted transformers, default=()
        The maps into the space, applied in turn. They stay fitted through `clone`, and `fit` leaves
        them alone.
    metric : pair estimator, default=None
        What learns from the mapped pairs. None is :class:`LDML`.

    Attributes
    ----------
    metric_ : pair estimator
        The fitted copy of `metric`.
    threshold_ : float
        A pair is "same" when `pair_score` is above this.
    slope_ : float
        Turns the score's distance above `threshold_` into the log-odds of "same".
    classes_ : ndarray of shape (2,)
        The labels for "not same" and "same", as `y` gave them.

    Examples
    --------
    >>> import numpy as np
    >>> from vistransfer.metric import KISSME, PairPipeline
    >>> from vistransfer.semantic import DecorrelatedSpace
    >>> pairs = np.random.default_rng(0).integers(4, size=(200, 2, 2)) * [1.0, 3.0]
    >>> same = pairs[:, 0, 0] == pairs[:, 1, 0]  # the second feature says nothing
    >>> space = DecorrelatedSpace(normalize=False).fit(pairs[:100, 0])
    >>> model = PairPipeline(spaces=[space], metric=KISSME()).fit(pairs[100:], same[100:])
    >>> model.predict([[[1, 0], [1, 9]], [[1, 0], [3, 0]]]).tolist()
    [True, False]
    """

    _takes_index = True

    def __init__(self, *, spaces: Sequence[Any] = (), metric: Any = None) -> None:
        self.spaces = spaces
        self.metric = metric

    def __sklearn_clone__(self) -> Self:
        return type(self)(spaces=self.spaces, metric=self.metric and clone(self.metric))

    def fit(self, pairs: ArrayLike, y: ArrayLike, **fit_params: Any) -> Self:
        """Fit the metric on the mapped pairs.

        Parameters
        ----------
        pairs : array-like of shape (n_pairs, 2, n_features)
            The two points of each pair, before the spaces map them.
        y : array-like of shape (n_pairs,)
            Whether each pair is "same", as 0/1, -1/+1 or bool.
        **fit_params
            Passed to the metric's `fit`, such as `domain`.
        """
        checked = check_indexed(pairs)
        self.n_features_in_ = checked.shape[2]
        metric = clone(self.metric or metrics.LDML()).fit(
            map_pairs(self.spaces, checked), y, **fit_params
        )
        self.metric_, self.classes_ = metric, metric.classes_
        self.slope_, self.threshold_ = metric.slope_, metric.threshold_
        return self

    def _pair_score(self, pairs: IndexedPairs) -> Array:
        return self.metric_.pair_score(map_pairs(self.spaces, pairs))

    @available_if(lambda self: hasattr(self.metric or metrics.LDML(), "transform"))
    def transform(self, X: ArrayLike) -> Array:
        """Map rows through the spaces, and then as the metric does."""
        rows = self._check_rows(X)
        return self.metric_.transform(map_rows(self.spaces, rows))
