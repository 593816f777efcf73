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
        Applied in turn. They stay fitted through `clone`, and `fit` leaves them alone.
    metric : pair estimator, default=None
        None is :class:`LDML`.

    Attributes
    ----------
    metric_ : pair estimator
    threshold_ : float
        A pair is "same" when `pair_score` is above this.
    """

    _takes_index = True

    def __init__(self, *, spaces: Sequence[Any] = (), metric: Any = None) -> None:
        self.spaces = spaces
        self.metric = metric

    def __sklearn_clone__(self) -> Self:
        return type(self)(spaces=self.spaces, metric=self.metric and clone(self.metric))

    def fit(self, pairs: ArrayLike, y: ArrayLike, **fit_params: Any) -> Self:
        """Fit the metric on the mapped pairs. `fit_params`, such as `domain`, go to its `fit`."""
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
