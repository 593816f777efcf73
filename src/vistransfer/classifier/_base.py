"""What the classifiers share: labels in, and predictions and probabilities out of class scores."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from vistransfer._domains import (
    UNLABELLED,
    canonical_order,
    check_labels,
    check_weights,
    read_rows,
)
from vistransfer._estimators import RowClassifier
from vistransfer._typing import Array
from vistransfer.exceptions import InputError

# The log-odds given to a score of 1, the margin: typical of the slopes that Platt scaling finds.
MARGIN_SHARPNESS = 4.0


class ScoreClassifier(RowClassifier):
    """A classifier defined by `_scores`: one column a class, or one in all for two classes."""

    _sharpness: ClassVar[float] = 1.0
    classes_: Array

    def _scores(self, X: Array) -> Array:
        raise NotImplementedError

    def decision_function(self, X: ArrayLike) -> Array:
        """Scores of shape (n_rows, n_classes); for two classes, (n_rows,) for the second."""
        check_is_fitted(self, "classes_")
        return as_decision(self._scores(read_rows(self, X, reset=False)))

    def predict_proba(self, X: ArrayLike) -> Array:
        """Probabilities in the order of `classes_`: a softmax of the scores, at a fixed slope."""
        return softmax(self._sharpness * by_class(self.decision_function(X)), axis=1)

    def predict(self, X: ArrayLike) -> Array:
        """The class with the highest score."""
        best = by_class(self.decision_function(X)).argmax(axis=1)
        return self.classes_[best]


def as_decision(scores: Array) -> Array:
    """Class scores in the shape that scikit-learn gives `decision_function`."""
    if scores.shape[1] == 2:
        return scores[:, 1] - scores[:, 0]
    return scores[:, 0] if scores.shape[1] == 1 else scores


def by_class(decision: Array) -> Array:
    """A decision function as one column a class."""
    return decision if decision.ndim == 2 else np.column_stack([np.zeros_like(decision), decision])


def one_against_rest(codes: Array, n_classes: int) -> Array:
    """The +-1 labels of each binary problem, as columns. Two classes make one problem."""
    positives = [1] if n_classes == 2 else np.arange(n_classes)
    return np.where(codes[:, None] == positives, 1.0, -1.0)


def check_classes(estimator: BaseEstimator, classes: Array) -> Array:
    """Return `classes`, if there are enough to tell apart."""
    if len(classes) < 2:
        found = f"1 class, {classes.tolist()[0]!r}" if len(classes) else "no label"
        raise InputError(f"{type(estimator).__name__} needs at least two classes; got {found}")
    return classes


def labelled_rows(
    estimator: ScoreClassifier, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
) -> tuple[Array, Array, Array]:
    """Validate `fit`'s arguments, and set `classes_`.

    Returns a copy of the rows that have a label and a weight, in canonical order, with their
    indices into `classes_` and their weights.
    """
    rows = read_rows(estimator, X)
    classes, codes = check_labels(estimator, y, rows.shape[0])
    weights = check_weights(sample_weight, rows.shape[0])
    order = canonical_order(rows, codes)
    order = order[(codes[order] != UNLABELLED) & (weights[order] > 0)]
    present, codes = np.unique(codes[order], return_inverse=True)
    estimator.classes_ = check_classes(estimator, classes[present])
    return rows[order], codes, weights[order]


def fit_weighted(classifier: Any, X: Any, y: Array, weights: Array | None, **more: Any) -> Any:
    """Fit any classifier, and give it the `weights` unless they are None."""
    if weights is None:
        return classifier.fit(X, y, **more)
    if not has_fit_parameter(classifier, "sample_weight"):
        raise InputError(f"{type(classifier).__name__} cannot take weighted rows")
    return classifier.fit(X, y, sample_weight=weights, **more)


def centre_and_spread(X: Array, weights: Array | None = None) -> tuple[Array, float]:
    """The mean row, and the mean squared distance from it (1 if all rows are equal)."""
    n_rows = X.shape[0]
    share = np.full(n_rows, 1 / n_rows) if weights is None else weights / weights.sum()
    centre, spread = share @ X, 0.0
    if sparse.issparse(X):
        spread = share @ (X * X).sum(axis=1) - centre @ centre
        return centre, spread if spread > 1e-12 * (centre @ centre) else 1.0
    for start in range(0, n_rows, 4096):  # in blocks, to make no second copy of a large X
        block = slice(start, start + 4096)
        spread += share[block] @ np.square(X[block] - centre).sum(axis=1)
    return centre, spread if spread > 1e-24 * (centre @ centre) else 1.0
