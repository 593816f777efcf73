"""Robust domain adaptation by low-rank reconstruction."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from vistransfer._domains import UNLABELLED, Domains, target_mask
from vistransfer._typing import Array
from vistransfer._validation import check_number, warn_not_converged
from vistransfer.exceptions import InputError
from vistransfer.representation._base import DomainTransformer, centre_in_place, leading_axes
from vistransfer.solvers.low_rank import rebuild


class LowRankReconstruction(DomainTransformer):
    """Robust adaptation by low-rank reconstruction (Jhuo, Liu, Lee and Chang, CVPR 2012).

    Rotates the source until the target's rows rebuild it, and discards what they cannot: it
    minimises ``|Z|_* + penalty * sum_i |E_i|`` where ``source W = Z target + E``. This is a
    reconstruction of the method: each source is rebuilt by itself, without the paper's term that
    ties several together. It cannot map new source rows, so take them from `fit_transform`. Target
    rows are only reduced by PCA.

    Parameters
    ----------
    n_components : int, default=30
        The most principal axes.
    penalty : float, default=1.0
        The price of an outlier, for rows scaled to a mean square length of 1.
    by_class : bool, default=True
        If the target has labels, rebuild each class from its own target rows, so that no class is
        rotated onto another. Classes that the target has no label for stay as they are.
    max_iter : int, default=500
        The most steps of the augmented Lagrangian for each source and class.
    tol : float, default=1e-4
        Stop when the constraints are met to within this.
    target : str, default="target"
        The target's name in `domain`.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
        The mean of the fitted rows, which is subtracted from every row.
    components_ : ndarray of shape (n_kept, n_features)
        The principal axes on which all rows are placed.
    source_rows_ : ndarray of shape (n_source_rows, n_kept)
        The rebuilt source rows, in the order given.
    n_iter_ : int
        The most steps that one source and class took.
    """

    def __init__(
        self,
        *,
        n_components: int = 30,
        penalty: float = 1.0,
        by_class: bool = True,
        max_iter: int = 500,
        tol: float = 1e-4,
        target: str = "target",
    ) -> None:
        self.n_components = n_components
        self.penalty = penalty
        self.by_class = by_class
        self.max_iter = max_iter
        self.tol = tol
        self.target = target

    def _fit(self, domains: Domains) -> None:
        check_number("n_components", self.n_components, 1, integer=True)
        check_number("penalty", self.penalty, positive=True)
        check_number("max_iter", self.max_iter, 1, integer=True)
        check_number("tol", self.tol)
        self.mean_ = centre_in_place(domains.X)
        self.components_ = leading_axes(domains.X, self.n_components)
        rows = domains.X @ self.components_.T
        unit = np.sqrt(np.vdot(rows, rows) / len(rows)) or 1.0
        self.n_iter_, converged = 0, True
        by_class = self.by_class and bool(domains.is_labelled[domains.is_target].any())
        for source, target in self._problems(domains, by_class):
            found = rebuild(
                rows[source] / unit, rows[target] / unit, self.penalty, self.max_iter, self.tol
            )
            rebuilt = unit * found.rebuilt
            rows[source] = _facing(rebuilt, rows[target]) if by_class else rebuilt
            self.n_iter_, converged = max(self.n_iter_, found.n_iter), converged and found.converged
        if not converged:
            warn_not_converged("LowRankReconstruction", self.max_iter)
        self.source_rows_ = domains.in_input_order(rows)[~domains.in_input_order(domains.is_target)]

    def _problems(self, domains: Domains, by_class: bool) -> Iterator[tuple[Array, Array]]:
        """Masks of the source rows to rebuild, and of the target rows to rebuild them from."""
        shown = np.setdiff1d(domains.codes[domains.is_target], UNLABELLED)
        parts = [domains.codes == code for code in shown if by_class]
        for part in parts or [True]:
            for name in domains.source_names:
                if (source := part & (domains.domain == name)).any():
                    yield source, part & domains.is_target

    def fit_transform(
        self, X: ArrayLike, y: ArrayLike | None = None, domain: ArrayLike | None = None
    ) -> Array:
        """Fit, and return the rebuilt source rows and the reduced target rows."""
        mapped = self.fit(X, y, domain)._map_target(self._check_rows(X))
        mapped[~target_mask(self, len(mapped), domain)] = self.source_rows_
        return mapped

    def _map_source(self, X: Array) -> Array:
        raise InputError("LowRankReconstruction cannot map new source rows; use fit_transform")

    def _map_target(self, X: Array) -> Array:
        return (X - self.mean_) @ self.components_.T


def _facing(rebuilt: Array, target: Array) -> Array:
    """Of the equally good mirror images of a rebuilt class, that on the side of its target rows.

    Mirroring a principal axis of the target changes W and Z, but not the objective.
    """
    axes = np.linalg.svd(target, full_matrices=False)[2]
    opposed = axes[(axes @ rebuilt.sum(axis=0)) * (axes @ target.sum(axis=0)) < 0]
    return rebuilt - 2 * rebuilt @ opposed.T @ opposed
