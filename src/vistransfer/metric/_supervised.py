"""Any pair learner, fitted from rows and their classes."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from vistransfer._domains import canonical_order, check_labels, read_rows
from vistransfer._estimators import NumberedFeatures, RowEstimator
from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.exceptions import InputError
from vistransfer.metric._indexed import IndexedPairs
from vistransfer.metric._itml import ITML
from vistransfer.metric._sampling import draw_pairs


class SupervisedMetric(NumberedFeatures, RowEstimator):
    """Learns a metric from class labels, by drawing pairs: two rows of one class are "same".

    It is a transformer, so it can stand before a nearest-neighbour classifier or a clustering in
    a pipeline. To compare pairs, use `metric_`.

    Parameters
    ----------
    metric : pair estimator, default=None
        What learns from the pairs. It must have `transform`. None is :class:`ITML`.
    n_pairs : int, default=1500
        The most pairs that are drawn, half of them "same".
    random_state : int, default=0
        Draws the pairs.

    Attributes
    ----------
    metric_ : pair estimator
        The fitted copy, with `pair_score` and `predict` for pairs of rows.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from sklearn.pipeline import make_pipeline
    >>> from vistransfer.metric import KISSME, SupervisedMetric
    >>> X, y = load_wine(return_X_y=True)
    >>> learned = make_pipeline(SupervisedMetric(KISSME(ridge=0)), KNeighborsClassifier())
    >>> for model in KNeighborsClassifier(), learned:
    ...     print(round(model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]), 1))
    0.7
    1.0
    """

    def __init__(
        self, metric: Any = None, *, n_pairs: int = 1500, random_state: int | None = 0
    ) -> None:
        self.metric = metric
        self.n_pairs = n_pairs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Draw pairs of the labelled rows, and fit the metric to them.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows.
        y : array-like of shape (n_rows,)
            Each row's class, or None or NaN if it has none.
        groups : array-like of shape (n_rows,), default=None
            Each row's person or source video. No pair lies within a group.
        """
        check_number("n_pairs", self.n_pairs, 2, integer=True)
        metric = ITML() if self.metric is None else clone(self.metric)
        if not hasattr(metric, "transform"):
            raise InputError(f"{type(metric).__name__} scores pairs but cannot map rows")
        rows = read_rows(self, X)
        classes, codes = check_labels(self, y, len(rows))
        if len(classes) < 2:
            raise InputError(f"pairs of both kinds need two classes; got {len(classes)} class")
        members = np.full(len(rows), None) if groups is None else np.asarray(groups, dtype=object)
        if members.shape != codes.shape:
            raise InputError(f"X has {len(rows)} rows but groups has {members.size}")
        order, rng = canonical_order(rows, codes), np.random.default_rng(self.random_state)
        labels = np.asarray(y, dtype=object).ravel()
        index, same = draw_pairs(labels[order], members[order], self.n_pairs, rng)
        self.metric_ = metric.fit(IndexedPairs(rows[order], index), same)
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Map rows to where the learned similarity is Euclidean."""
        check_is_fitted(self)
        return self.metric_.transform(read_rows(self, X, reset=False))

    @property
    def _n_features_out(self) -> int:
        return self.metric_.transform(np.zeros((1, self.n_features_in_))).shape[1]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
