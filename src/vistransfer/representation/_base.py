"""What every transformer between domains shares."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from vistransfer._domains import Domains, check_domains, read_rows, target_mask
from vistransfer._estimators import NumberedFeatures, RowEstimator
from vistransfer._typing import Array
from vistransfer.solvers.kernels import row_blocks
from vistransfer.solvers.linalg import principal_axes


class DomainTransformer(NumberedFeatures, RowEstimator):
    """Subclasses write `_fit` and `_map_target`, and `_map_source` if that map differs.

    `_fit` owns its copy of the rows and may overwrite it. Several sources count as one.
    """

    target: str
    _needs_source_labels = False
    # True where the source only shapes the features, so that its labels say nothing of the task.
    _trains_on_target_alone = False

    def fit(
        self, X: ArrayLike, y: ArrayLike | None = None, domain: ArrayLike | None = None
    ) -> Self:
        """Learn from the rows of all domains.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows of all domains, in any order.
        y : array-like of shape (n_rows,), default=None
            Each row's class, or None or NaN if it has none.
        domain : array-like of shape (n_rows,)
            Each row's domain. Every name but `target` is a source.
        """
        self._fit(check_domains(self, X, y, domain, source_labels=self._needs_source_labels))
        return self

    def transform(self, X: ArrayLike, domain: ArrayLike | None = None) -> Array:
        """Map rows as their `domain` requires: one name, a name a row, or None for the target."""
        rows = self._check_rows(X)
        is_target = target_mask(self, len(rows), domain)
        if is_target.all():
            return self._map_target(rows)
        mapped = np.empty((len(rows), self._map_source(rows[:1]).shape[1]))
        for in_side, map_side in ((~is_target, self._map_source), (is_target, self._map_target)):
            index = np.flatnonzero(in_side)
            for block in row_blocks(len(index), rows.shape[1]):  # a whole side is a large copy
                mapped[index[block]] = map_side(rows[index[block]])
        return mapped

    def fit_transform(
        self, X: ArrayLike, y: ArrayLike | None = None, domain: ArrayLike | None = None
    ) -> Array:
        """Fit, then map each row as its domain requires."""
        return self.fit(X, y, domain).transform(X, domain)

    def _check_rows(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return read_rows(self, X, reset=False)

    @property
    def _n_features_out(self) -> int:
        return self._map_target(np.zeros((1, self.n_features_in_))).shape[1]

    def _fit(self, domains: Domains) -> None:
        raise NotImplementedError

    def _map_target(self, X: Array) -> Array:
        raise NotImplementedError

    def _map_source(self, X: Array) -> Array:
        return self._map_target(X)


class WeightedDomainTransformer(DomainTransformer):
    """A transformer whose `_fit` uses `Domains.weights`."""

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        domain: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn from the rows of all domains.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows of all domains, in any order.
        y : array-like of shape (n_rows,), default=None
            Each row's class, or None or NaN if it has none.
        domain : array-like of shape (n_rows,)
            Each row's domain. Every name but `target` is a source.
        sample_weight : array-like of shape (n_rows,), default=None
            How much each row counts. None counts each once.
        """
        self._fit(self._check_domains(X, y, domain, sample_weight))
        return self

    def _check_domains(
        self, X: ArrayLike, y: ArrayLike | None, domain: ArrayLike | None, weights: ArrayLike | None
    ) -> Domains:
        needed = self._needs_source_labels
        return check_domains(self, X, y, domain, source_labels=needed, sample_weight=weights)

    def fit_transform(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        domain: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Array:
        """Fit, then map each row as its domain requires."""
        return self.fit(X, y, domain, sample_weight).transform(X, domain)


def centre_in_place(X: Array, weights: Array | None = None) -> Array:
    """Subtract the mean row from X, which is too large to copy, and return that mean."""
    mean = X.mean(axis=0) if weights is None else weights @ X / weights.sum()
    X -= mean
    return mean


def weigh_rows(X: Array, weights: Array) -> Array:
    """Rows whose plain scatter is the weighted scatter of X. Weights of 1 make no copy."""
    return X if (weights == 1).all() else X * np.sqrt(weights)[:, None]


def leading_axes(centred: Array, n_axes: int) -> Array:
    """Up to `n_axes` principal axes as rows, and at least one even if the rows do not vary."""
    axes = principal_axes(centred)[1][:n_axes]
    return axes if len(axes) else np.eye(1, centred.shape[1])


def contrast(is_target: Array, weights: Array | None = None) -> Array:
    """The vector whose product with the rows is the source's mean minus the target's."""
    weights = np.ones(len(is_target)) if weights is None else weights
    return weights / np.where(is_target, -weights[is_target].sum(), weights[~is_target].sum())
