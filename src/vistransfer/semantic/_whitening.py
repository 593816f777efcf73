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
        Subtract the mean first. The paper prints the covariance uncentred, but SVM scores have a
        large negative mean.
    whiten, normalize : bool, default=True
        Give each direction unit variance, and each row unit length. With both off, this is PCA.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
        What is subtracted from every row; zeros without `center`.
    components_ : ndarray of shape (n_components, n_features)
        The principal axes, each divided by its standard deviation if `whiten`.

    Examples
    --------
    >>> from vistransfer.semantic import DecorrelatedSpace
    >>> space = DecorrelatedSpace().fit([[-10, 0], [10, 0], [0, -1], [0, 1]])
    >>> space.transform([[30, 4]]).round(1).tolist()
    [[0.6, 0.8]]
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
        """Estimate the covariance of the rows of X.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The training rows.
        y : array-like of shape (n_rows,), default=None
            Not used.
        """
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
