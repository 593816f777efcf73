"""Linear maps that give the source the target's mean and covariance."""

import numpy as np
from sklearn.base import OneToOneFeatureMixin

from vistransfer._domains import Domains
from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.representation._base import (
    WeightedDomainTransformer,
    centre_in_place,
    leading_axes,
)
from vistransfer.solvers.linalg import psd_power


class _CovarianceMatching(OneToOneFeatureMixin, WeightedDomainTransformer):
    def __init__(self, *, ridge: float = 1.0, target: str = "target") -> None:
        self.ridge = ridge
        self.target = target

    def _match(self, source: Array, target: Array) -> Array:
        raise NotImplementedError

    def _fit(self, domains: Domains) -> None:
        check_number("ridge", self.ridge)
        X, (n_rows, width) = domains.X, domains.X.shape
        centre = centre_in_place(X)
        # With fewer rows than features, work in their span. Outside it both covariances are just
        # their ridges, so the map only scales.
        self.axes_ = leading_axes(X, n_rows) if n_rows < width else None
        means, covariances, ridges = [], [], []
        for in_side in (~domains.is_target, domains.is_target):
            mean, covariance = self._moments(X[in_side], domains.weights[in_side])
            ridges.append(self.ridge * np.trace(covariance) / width)
            covariances.append(covariance + ridges[-1] * np.eye(len(covariance)))
            means.append(centre + mean)
        self.source_mean_, self.target_mean_ = means
        if all(covariance.any() for covariance in covariances):
            self.map_ = self._match(*covariances)
            self.outside_scale_ = float(np.sqrt(ridges[1] / ridges[0])) if ridges[0] else 0.0
        else:  # a domain of one point has no shape to match
            self.map_, self.outside_scale_ = np.eye(len(covariances[0])), 1.0

    def _moments(self, X: Array, weights: Array) -> tuple[Array, Array]:
        """The mean and the covariance of rows that may be overwritten."""
        shares = weights / weights.sum()
        mean = shares @ X
        X -= mean
        X *= np.sqrt(shares)[:, None]
        coordinates = X if self.axes_ is None else X @ self.axes_.T
        return mean, coordinates.T @ coordinates

    def _map_target(self, X: Array) -> Array:
        return X

    def _map_source(self, X: Array) -> Array:
        mapped = X - self.source_mean_
        if self.axes_ is None:
            mapped = mapped @ self.map_
        else:
            inside = mapped @ self.axes_.T
            change = inside @ self.map_ - self.outside_scale_ * inside
            mapped = self.outside_scale_ * mapped + change @ self.axes_
        mapped += self.target_mean_
        return mapped


class CORAL(_CovarianceMatching):
    """Correlation alignment (Sun, Feng and Saenko, AAAI 2016).

    A source row becomes ``(x - source mean) Cs^(-1/2) Ct^(1/2) + target mean``, where Cs and Ct
    are the domains' covariances. Target rows stay as they are.

    Parameters
    ----------
    ridge : float, default=1.0
        Added to each covariance's diagonal, in units of its mean variance. On standardised
        features, 1 is the identity that the paper adds.
    target : str, default="target"
        The target's name in `domain`.

    Attributes
    ----------
    source_mean_, target_mean_ : ndarray of shape (n_features,)
        Each domain's mean row.
    map_ : ndarray of shape (n_features, n_features) or (n_axes, n_axes)
        The matrix that gives the centred source the target's covariance.
    axes_ : ndarray of shape (n_axes, n_features) or None
        With fewer rows than features, `map_` acts on these axes, which span the rows.
    outside_scale_ : float
        The map's factor in every direction outside `axes_`.

    Examples
    --------
    >>> from vistransfer.representation import CORAL
    >>> X, domain = [[0.0], [2.0], [10.0], [16.0]], ["studio", "studio", "target", "target"]
    >>> CORAL().fit(X, domain=domain).transform([[1.0], [2.0]], "studio").round(3).tolist()
    [[13.0], [16.0]]
    """

    def _match(self, source: Array, target: Array) -> Array:
        return psd_power(source, -0.5) @ psd_power(target, 0.5)


class LinearOT(_CovarianceMatching):
    """Optimal transport between two Gaussians (Flamary, Lounici and Ferrari, 2019).

    As `CORAL`, with the map that moves the rows least, the symmetric
    ``Cs^(-1/2) (Cs^(1/2) Ct Cs^(1/2))^(1/2) Cs^(-1/2)``.

    Parameters
    ----------
    ridge : float, default=1.0
        Added to each covariance's diagonal, in units of its mean variance.
    target : str, default="target"
        The target's name in `domain`.

    Attributes
    ----------
    source_mean_, target_mean_, map_, axes_, outside_scale_
        As in `CORAL`.
    """

    def _match(self, source: Array, target: Array) -> Array:
        root, inverse_root = psd_power(source, 0.5), psd_power(source, -0.5)
        return inverse_root @ psd_power(root @ target @ root, 0.5, rtol=1e-15) @ inverse_root
