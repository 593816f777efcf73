"""What all learners from labelled pairs share: checks, the threshold and the probability."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_array, check_is_fitted

from vistransfer._domains import canonical_order, content_keys, dense
from vistransfer._typing import Array
from vistransfer.exceptions import InputError
from vistransfer.metric._indexed import IndexedPairs
from vistransfer.solvers.threshold import fit_sigmoid, svm_threshold

_BLOCK_ROWS = 256


def check_pairs(pairs: ArrayLike, n_features: int | None = None) -> Array:
    """Finite floats of shape (n_pairs, 2, n_features)."""
    checked = check_array(pairs, dtype=np.float64, allow_nd=True, input_name="pairs")
    if checked.ndim != 3 or checked.shape[1] != 2 or not checked.shape[2]:
        raise InputError(f"pairs must have shape (n_pairs, 2, n_features); got {checked.shape}")
    if n_features not in (None, checked.shape[2]):
        raise InputError(f"the pairs have {checked.shape[2]} features; expected {n_features}")
    return checked


def check_indexed(pairs: ArrayLike, n_features: int | None = None) -> IndexedPairs:
    """The same checks, for pairs that are wanted as rows and an index."""
    if not isinstance(pairs, IndexedPairs):
        return IndexedPairs(*distinct_points(check_pairs(pairs, n_features)))
    used = pairs.compact()
    points = check_array(used.points, dtype=np.float64, input_name="pairs")
    check_pairs(points[used.index[:1]], n_features)
    return IndexedPairs(points, used.index)


def pair_order(pairs: Array | IndexedPairs) -> Array:
    """An order of the pairs that depends on their content alone."""
    if not isinstance(pairs, IndexedPairs):
        return canonical_order(pairs.sum(axis=1))
    return np.argsort(content_keys(pairs.points)[pairs.index].sum(axis=1), kind="stable")


def check_same(y: ArrayLike, n_pairs: int) -> tuple[Array, Array]:
    """The caller's two labels, "not same" first, and which pairs are "same"."""
    labels = np.array(np.asarray(y).tolist())
    if labels.shape != (n_pairs,):
        raise InputError(f"y must have shape ({n_pairs},), one label a pair; got {labels.shape}")
    classes = np.unique(labels)
    if len(classes) < 2:
        raise InputError("the pairs are of one kind only; both same and not-same pairs are needed")
    if classes.tolist() not in ([0, 1], [-1, 1]):
        raise InputError(f"y must be 0/1, -1/+1 or bool; got the values {classes[:5]}")
    return classes, labels == 1


def distinct_points(pairs: Array | IndexedPairs) -> tuple[Array, Array]:
    """Each vector along the last axis once, and the index that rebuilds `pairs` from them.

    A clip is in many pairs, so mapping the distinct points is several times less work.
    """
    if isinstance(pairs, IndexedPairs):
        used = pairs.compact()
        points, index = distinct_points(used.points)
        return points, index[used.index]
    rows = pairs.reshape(-1, pairs.shape[-1])
    order = canonical_order(rows)
    blocks = (rows[order[i : i + _BLOCK_ROWS + 1]] for i in range(0, len(rows), _BLOCK_ROWS))
    is_new = np.concatenate([[True], *((b[1:] != b[:-1]).any(axis=1) for b in blocks)])
    index = np.empty(len(rows), dtype=int)
    index[order] = np.cumsum(is_new) - 1
    return rows[order[is_new]], index.reshape(pairs.shape[:-1])


def differences(pairs: Array) -> Array:
    """One row a pair: its first point minus its second."""
    return pairs[:, 0] - pairs[:, 1]


def mean_square(V: Array) -> float:
    """The mean squared length of the rows, or 1 if all are zero: the unit of distance."""
    return float(np.square(V).sum(axis=1).mean()) or 1.0


class PairClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A score for pairs, with a threshold. Subclasses give `_fit` and `_pair_score`."""

    # Whether those two methods take IndexedPairs, and not an array.
    _takes_index = False

    def _fit(self, pairs: Any, same: Array) -> None:
        """Learn the score, if it has anything to learn."""

    @abstractmethod
    def _pair_score(self, pairs: Any) -> Array: ...

    def fit(self, pairs: ArrayLike, y: ArrayLike) -> Self:
        """Learn the score, then its threshold by a linear SVM.

        Parameters
        ----------
        pairs : array-like of shape (n_pairs, 2, n_features)
            The two points of each pair.
        y : array-like of shape (n_pairs,)
            Whether each pair is "same", as 0/1, -1/+1 or bool.
        """
        checked = check_indexed(pairs) if self._takes_index else check_pairs(pairs)
        self.classes_, same = check_same(y, len(checked))
        self.n_features_in_ = checked.shape[2]
        order = pair_order(checked)
        if (np.diff(order) < 0).any():  # pairs from an outer estimator are sorted already
            checked, same = checked[order], same[order]
        self._fit(checked, same)
        self._fit_threshold(self._pair_score(checked), same)
        return self

    def _fit_threshold(self, scores: Array, same: Array) -> None:
        self.slope_, self.threshold_ = fit_sigmoid(scores, same, centre=svm_threshold(scores, same))

    def _check_rows(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        rows = check_array(dense(X, type(self).__name__), dtype=np.float64)
        if rows.shape[1] != self.n_features_in_:
            raise InputError(f"X has {rows.shape[1]} features; expected {self.n_features_in_}")
        return rows

    def pair_score(self, pairs: ArrayLike) -> Array:
        """The similarity of each pair, shape (n_pairs,). Higher is more alike.

        Parameters
        ----------
        pairs : array-like of shape (n_pairs, 2, n_features)
            The two points of each pair.
        """
        check_is_fitted(self)
        if self._takes_index:
            return self._pair_score(check_indexed(pairs, self.n_features_in_))
        if isinstance(pairs, IndexedPairs):
            return np.concatenate([self.pair_score(block) for block in pairs.blocks()])
        return self._pair_score(check_pairs(pairs, self.n_features_in_))

    def decision_function(self, pairs: ArrayLike) -> Array:
        """The log-odds of "same" for each pair, shape (n_pairs,)."""
        scores = self.pair_score(pairs)
        return self.slope_ * (scores - self.threshold_)

    def predict(self, pairs: ArrayLike) -> Array:
        """Each pair's label, coded as `y` was in `fit`."""
        same = self.decision_function(pairs) > 0
        return self.classes_[same.astype(int)]

    def predict_proba(self, pairs: ArrayLike) -> Array:
        """The probabilities of "not same" and "same", shape (n_pairs, 2)."""
        same = expit(self.decision_function(pairs))
        return np.c_[1 - same, same]


class MahalanobisMetric(PairClassifier):
    """A distance ``||L (a - b)||``. A subclass's `_fit` sets L as ``components_``."""

    components_: Array

    def _project(self, X: Array) -> Array:
        return X @ self.components_.T

    def _pair_score(self, pairs: Array) -> Array:
        return -np.square(self._project(differences(pairs))).sum(axis=1)

    def transform(self, X: ArrayLike) -> Array:
        """Map rows of shape (n_rows, n_features) to where the learned distance is Euclidean."""
        return self._project(self._check_rows(X))

    def pair_distance(self, pairs: ArrayLike) -> Array:
        """The learned distance within each pair (not its square), shape (n_pairs,).

        Parameters
        ----------
        pairs : array-like of shape (n_pairs, 2, n_features)
            The two points of each pair.
        """
        return np.sqrt(-self.pair_score(pairs))

    def get_mahalanobis_matrix(self) -> Array:
        """The matrix M of the squared distance ``(a - b)' M (a - b)``."""
        check_is_fitted(self)
        projected = self._project(np.eye(self.n_features_in_))
        return projected @ projected.T
