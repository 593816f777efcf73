"""Methods that relate the principal subspaces of the two domains."""

import numpy as np

from vistransfer._domains import Domains
from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.representation._base import (
    WeightedDomainTransformer,
    centre_in_place,
    leading_axes,
    weigh_rows,
)
from vistransfer.solvers.linalg import fix_signs, unit_rows


def _subspace(domains: Domains, in_side: Array, n_components: int) -> tuple[Array, Array]:
    """The mean and the leading principal axes of the rows in the mask `in_side`."""
    check_number("n_components", n_components, 1, integer=True)
    X, weights = domains.X[in_side], domains.weights[in_side]
    return centre_in_place(X, weights), leading_axes(weigh_rows(X, weights), n_components)


class SubspaceAlignment(WeightedDomainTransformer):
    """Subspace alignment (Fernando, Habrard, Sebban and Tuytelaars, ICCV 2013).

    With the domains' principal axes Ps and Pt as columns, a centred source row becomes
    ``x Ps Ps' Pt`` and a centred target row ``x Pt``.

    Parameters
    ----------
    n_components : int, default=80
        The most axes of each domain.
    target : str, default="target"
        The target's name in `domain`.

    Attributes
    ----------
    source_mean_, target_mean_ : ndarray of shape (n_features,)
        Each domain's mean row.
    source_components_, target_components_ : ndarray of shape (n_kept, n_features)
        The maps of each domain's centred rows into the target's subspace.
    """

    def __init__(self, *, n_components: int = 80, target: str = "target") -> None:
        self.n_components = n_components
        self.target = target

    def _fit(self, domains: Domains) -> None:
        self.source_mean_, source = _subspace(domains, ~domains.is_target, self.n_components)
        self.target_mean_, target = _subspace(domains, domains.is_target, self.n_components)
        self.source_components_, self.target_components_ = target @ source.T @ source, target

    def _map_source(self, X: Array) -> Array:
        return (X - self.source_mean_) @ self.source_components_.T

    def _map_target(self, X: Array) -> Array:
        return (X - self.target_mean_) @ self.target_components_.T


class GFK(WeightedDomainTransformer):
    """The geodesic flow kernel (Gong, Shi, Sha and Grauman, CVPR 2012), as explicit features.

    The dot product of two mapped rows is ``x'Gz``, where G is the mean of the projections onto
    all subspaces on the shortest path from the source's principal subspace to the target's.
    Both domains get the same map, so standardise each one first.

    Parameters
    ----------
    n_components : int, default=20
        The subspaces' dimension, or the lower of the domains' ranks. The output is twice as wide.
    target : str, default="target"
        The target's name in `domain`.

    Attributes
    ----------
    components_ : ndarray of shape (2 * n_kept, n_features)
        The map of both domains: ``G = components_.T @ components_``.
    angles_ : ndarray of shape (n_kept,)
        The principal angles between the two subspaces, in radians.
    """

    def __init__(self, *, n_components: int = 20, target: str = "target") -> None:
        self.n_components = n_components
        self.target = target

    def _fit(self, domains: Domains) -> None:
        _, source = _subspace(domains, ~domains.is_target, self.n_components)
        _, target = _subspace(domains, domains.is_target, len(source))
        self.components_, self.angles_ = geodesic_flow(source[: len(target)], target)

    def _map_target(self, X: Array) -> Array:
        return X @ self.components_.T


def geodesic_flow(source: Array, target: Array) -> tuple[Array, Array]:
    """A factor of the kernel between two bases of orthonormal rows, and their principal angles."""
    left, cosines, right = np.linalg.svd(source @ target.T)
    start = left.T @ source
    rest = right @ target - cosines[:, None] * start
    angles = np.arctan2(np.linalg.norm(rest, axis=1), cosines)
    # Each direction turns in its own plane, where the mean projection has its axes at half the
    # angle and at right angles to that, with the eigenvalues (1 +- sin(angle) / angle) / 2.
    across, half = unit_rows(rest), angles[:, None] / 2
    spread = np.sinc(angles / np.pi)[:, None]
    major = np.sqrt((1 + spread) / 2) * (np.cos(half) * start + np.sin(half) * across)
    minor = np.sqrt((1 - spread) / 2) * (np.cos(half) * across - np.sin(half) * start)
    return fix_signs(np.vstack([major, minor])), angles
