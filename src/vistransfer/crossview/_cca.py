"""Regularised canonical correlation analysis, linear or with a Gaussian kernel."""

from typing import NamedTuple

import numpy as np

from vistransfer._typing import Array
from vistransfer._validation import check_choice, check_number
from vistransfer.crossview._base import ViewTransformer
from vistransfer.solvers.kernels import (
    KERNELS,
    kernel_matrix,
    kernel_product,
    median_squared_distance,
    nystrom_basis,
)
from vistransfer.solvers.linalg import fix_signs, principal_axes

_MAX_LANDMARKS = 1000


class _Whitened(NamedTuple):
    """A view's rows, or their kernel values, become `rows` as ``(X - mean) @ weights``."""

    rows: Array
    mean: Array
    weights: Array
    landmarks: Array | None = None
    bandwidth: float = 1.0


class RidgeCCA(ViewTransformer):
    """Regularised canonical correlation analysis (Hotelling 1936; Vinod 1976).

    Finds directions a and b that maximise ``a' Cst b`` subject to ``a'(Css + r I) a = 1`` and
    ``b'(Ctt + r I) b = 1``, where the C are covariances over the correspondences.

    Parameters
    ----------
    ridge : float, default=0.1
        The ridge r, as a share of the view's typical variance, ``tr(C^2) / tr(C)``.
    power : float, default=2.0
        Each component is scaled by its correlation to this power, so weak ones count little.
    n_components : int, default=None
        The most components to keep. None keeps all.
    kernel : {"linear", "gaussian"}, default="linear"
        The Gaussian's bandwidth is each view's median squared distance. Beyond 1,000 pairs it
        is approximated from that many.

    Attributes
    ----------
    correlations_ : ndarray of shape (n_components,)
        The regularised correlation of each component, in falling order.
    weights_, offsets_, landmarks_, bandwidths_ : tuple
        Each view's map, for the source and then the target: rows, or their Gaussian kernel values
        at the landmarks, are multiplied by the weights, and the offsets are subtracted.
    n_source_features_ : int
        The width of the source view.

    Examples
    --------
    >>> import numpy as np
    >>> from vistransfer.crossview import RidgeCCA
    >>> rng, labels = np.random.default_rng(0), np.arange(90) % 3
    >>> action = 6 * np.eye(3)[labels] + rng.normal(size=(90, 3))
    >>> front, side = action @ rng.normal(size=(3, 8)), action @ rng.normal(size=(3, 5))
    >>> cca = RidgeCCA(n_components=2).fit(front, side)
    >>> cca.transform(front, "source").shape, cca.transform(side).shape
    ((90, 2), (90, 2))
    """

    def __init__(
        self,
        *,
        ridge: float = 0.1,
        power: float = 2.0,
        n_components: int | None = None,
        kernel: str = "linear",
    ) -> None:
        self.ridge = ridge
        self.power = power
        self.n_components = n_components
        self.kernel = kernel

    def _fit(self, source: Array, target: Array) -> None:
        check_number("ridge", self.ridge)
        check_number("power", self.power)
        check_choice("kernel", self.kernel, KERNELS)
        if self.n_components is not None:
            check_number("n_components", self.n_components, 1, integer=True)
        views = self._whiten(source), self._whiten(target)
        cross = views[0].rows.T @ views[1].rows / len(source)
        left, correlations, right = np.linalg.svd(cross, full_matrices=False)
        left = fix_signs(left.T[: self.n_components]).T
        right = right.T[:, : self.n_components]
        right = right * np.sign(np.einsum("ij,ij->j", cross.T @ left, right))
        self.correlations_ = correlations[: self.n_components]
        scale = self.correlations_**self.power
        self.weights_ = views[0].weights @ (left * scale), views[1].weights @ (right * scale)
        self.offsets_ = tuple(v.mean @ W for v, W in zip(views, self.weights_, strict=True))
        self.landmarks_ = tuple(view.landmarks for view in views)
        self.bandwidths_ = tuple(view.bandwidth for view in views)

    def _whiten(self, X: Array) -> _Whitened:
        if self.kernel == "linear":
            return _whiten_rows(X, self.ridge)
        bandwidth = median_squared_distance(X)
        landmarks, basis = nystrom_basis(X, _MAX_LANDMARKS, bandwidth)
        K = kernel_matrix(X, landmarks, "gaussian", bandwidth)
        rows, _, weights, *_ = _whiten_rows(K @ basis, self.ridge)
        return _Whitened(rows, K.mean(axis=0), basis @ weights, landmarks, bandwidth)

    def _transform(self, X: Array, side: int) -> Array:
        weights, landmarks = self.weights_[side], self.landmarks_[side]
        if landmarks is None:
            return X @ weights - self.offsets_[side]
        mapped = kernel_product(X, landmarks, weights, "gaussian", self.bandwidths_[side])
        return mapped - self.offsets_[side]


def _whiten_rows(X: Array, ridge: float) -> _Whitened:
    mean = X.mean(axis=0)
    if (X[0] == X).all():
        return _Whitened(np.zeros((len(X), 1)), mean, np.zeros((X.shape[1], 1)))
    variances, axes = principal_axes(X - mean)
    weights = axes.T / np.sqrt(variances + ridge * (variances @ variances) / variances.sum())
    return _Whitened((X - mean) @ weights, mean, weights)
