"""Split-based features: binary cuts of the source view, predicted from the target view."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from vistransfer._domains import UNLABELLED, canonical_order, encode_labels
from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.crossview._base import ViewTransformer, check_rows
from vistransfer.exceptions import InputError
from vistransfer.solvers.linalg import principal_axes, row_dots
from vistransfer.solvers.svm import solve_linear_svm

_MAX_ROWS = 500
_ROUNDS = 2
_SMALLER_SIDE = 0.3


class SplitFeatures(ViewTransformer):
    """Split-based features, or quantised aspect (Farhadi and Tabrizi, ECCV 2008).

    A reconstruction. It cuts random projections of the source view in two by maximum-margin
    clustering, and keeps the cuts that best leave classes whole. A row's features are its sides,
    as -1 or +1. The target view learns to predict each side from the correspondences, by ridge
    regression where the original has an SVM, so that one factorisation serves every cut.

    Parameters
    ----------
    n_splits : int, default=100
        The cuts that are kept, each of which is one feature.
    n_candidates : int, default=1000
        Cuts tried, each on at most 500 source rows, with at least 30% of them on either side.
    n_projections : int, default=30
        The dimensions in which each cut is sought.
    ridge : float, default=0.1
        The penalty of the target view's regression, as a share of the target view's typical
        variance.
    random_state : int, default=0
        Draws the projections and the rows that are cut.

    Attributes
    ----------
    weights_, offsets_ : tuple of two ndarrays
        The cuts of the source view and of the target view.
    n_source_features_ : int
        The width of the source view.
    """

    def __init__(
        self,
        *,
        n_splits: int = 100,
        n_candidates: int = 1000,
        n_projections: int = 30,
        ridge: float = 0.1,
        random_state: int = 0,
    ) -> None:
        self.n_splits = n_splits
        self.n_candidates = n_candidates
        self.n_projections = n_projections
        self.ridge = ridge
        self.random_state = random_state

    def fit(
        self,
        X_source: ArrayLike,
        X_target: ArrayLike,
        labelled: tuple[ArrayLike, ArrayLike] | None = None,
    ) -> Self:
        """Learn the cuts from corresponding rows.

        Parameters
        ----------
        X_source : array-like of shape (n_pairs, n_source_features)
            Performances as the source view sees them.
        X_target : array-like of shape (n_pairs, n_features)
            The same performances, in the same order, as the target view sees them.
        labelled : (X, y), default=None
            Labelled rows of the source view, which are cut. Without them the source side of the
            correspondences is cut, and the widest cuts are kept.
        """
        source, target, _ = self._check_pairs(X_source, X_target)
        if labelled is None:
            self._fit(source, target)
            return self
        X, codes = check_rows(labelled[0], "X", source.shape[1]), encode_labels(labelled[1])[1]
        if len(codes) != len(X) or (codes == UNLABELLED).any():
            raise InputError("labelled must be (X, y), with a label for every row")
        order = canonical_order(X, codes)
        self._fit(source, target, (X[order], codes[order]))
        return self

    def _fit(
        self, source: Array, target: Array, labelled: tuple[Array, Array] | None = None
    ) -> None:
        for name in ("n_splits", "n_candidates", "n_projections"):
            check_number(name, getattr(self, name), 1, integer=True)
        check_number("ridge", self.ridge)
        rng = np.random.default_rng(self.random_state)
        X = source if labelled is None else labelled[0]
        sample = rng.permutation(len(X))[:_MAX_ROWS]
        mean = X.mean(axis=0)
        rows = X[sample] - mean
        unit = np.sqrt(row_dots(rows, rows).mean() * self.n_projections) or 1.0
        weights, cuts = np.empty((X.shape[1], self.n_candidates)), np.empty(self.n_candidates)
        for j in range(self.n_candidates):
            projection = rng.standard_normal((X.shape[1], self.n_projections)) / unit
            direction, cuts[j] = max_margin_cut(rows @ projection)
            weights[:, j] = projection @ direction
        margins = rows @ weights - cuts
        if labelled is None:
            merit = np.abs(margins).mean(axis=0) / np.maximum(margins.std(axis=0), 1e-12)
        else:
            members = labelled[1][sample] == np.unique(labelled[1])[:, None]
            merit = np.abs(members @ _sides(margins)).sum(axis=0)
        kept = np.argsort(-merit, kind="stable")[: self.n_splits]
        weights, cuts = weights[:, kept], cuts[kept] + mean @ weights[:, kept]
        predicted, offsets = _regress(target, _sides(source @ weights - cuts), self.ridge)
        self.weights_, self.offsets_ = (weights, predicted), (cuts, offsets)

    def _transform(self, X: Array, side: int) -> Array:
        return _sides(X @ self.weights_[side] - self.offsets_[side])


def max_margin_cut(Z: Array) -> tuple[Array, float]:
    """A balanced cut ``Z @ direction > cut``: from the median, refit an SVM and relabel in turn."""
    direction, cut = np.eye(Z.shape[1])[0], float(np.median(Z[:, 0]))
    edge = int(_SMALLER_SIDE * (len(Z) - 1))
    for _ in range(_ROUNDS):
        # The labels are about to change, so a rough solution will do.
        direction, bias, *_ = solve_linear_svm(Z, _sides(Z @ direction - cut), 1.0, max_iter=5)
        ranked = np.sort(Z @ direction)
        # Midway between two rows, so that rounding cannot move either across.
        low, high = ranked[edge : edge + 2].mean(), ranked[::-1][edge : edge + 2].mean()
        cut = min(max(-bias, low), high)
    return direction, cut


def _sides(margins: Array) -> Array:
    return np.where(margins > 0, 1.0, -1.0)


def _regress(X: Array, Y: Array, ridge: float) -> tuple[Array, Array]:
    mean, weights = X.mean(axis=0), np.zeros((X.shape[1], Y.shape[1]))
    if (X[0] != X).any():
        variances, axes = principal_axes(X - mean)
        inverse = 1 / (variances + ridge * (variances @ variances) / variances.sum())
        weights = (axes.T * inverse) @ (axes @ (X - mean).T @ Y) / len(X)
    return weights, mean @ weights - Y.mean(axis=0)
