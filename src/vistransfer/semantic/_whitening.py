"""The decorrelated normalised space."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from vistransfer._domains import read_rows
from vistransfer._estimators import NumberedFeatures, RowEstimator
from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.solvers.linalg import principal_axes, unit_rows


class DecorrelatedSpace(NumberedFeatures, RowEstimator):
    """Whitening, then unit length: the DNS of Al-Halah, Rybok and Stiefelhagen (PRL 2015).

    Parameters
    ----------
    n_components : int, default=None
        The most directions kept, those of largest variance.
    threshold : float, default=1e-6
        Directions with less than this fraction of the largest variance are dropped.
    center : bool, default=True
        The paper prints the covariance uncentred, but SVM scores have a large negative mean.
    whiten, normalize : bool, default=True
        With both off, this is plain PCA.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
    components_ : ndarray of shape (n_components, n_features)
    """

    def __init__(
        self,
        *,
        n_components: int | None = None,
        threshold: float = 1e-6,
        center: bool = True,
        whiten: bool = True,
        normalize: bool = True,
    ) -> None:
        self.n_components = n_components
        self.threshold = threshold
        self.center = center
        self.whiten = whiten
        self.normalize = normalize

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Estimate the covariance of the rows of X."""
        check_number("threshold", self.threshold, 0, 1, positive=True)
        if self.n_components is not None:
            check_number("n_components", self.n_components, 1, integer=True)
        rows = read_rows(self, X)
        self.mean_ = rows.mean(axis=0) if self.center else np.zeros(rows.shape[1])
        variances, axes = principal_axes(rows - self.mean_, rtol=self.threshold)
        components = axes / np.sqrt(variances)[:, None] if self.whiten else axes
        self.components_ = components[: self.n_components]
        return self

    def transform(self, X: ArrayLike) -> Array:
        """The rows in the new space, shape (n_rows, n_components)."""
        check_is_fitted(self)
        rows = read_rows(self, X, reset=False)
        mapped = (rows - self.mean_) @ self.components_.T
        return unit_rows(mapped) if self.normalize else mapped
