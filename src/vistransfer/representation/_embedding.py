"""Maximum mean discrepancy embedding."""

import warnings

import numpy as np

from vistransfer._domains import Domains
from vistransfer._typing import Array
from vistransfer._validation import check_number, warn_not_converged
from vistransfer.exceptions import InputError, VistransferWarning
from vistransfer.representation._base import DomainTransformer, contrast, leading_axes
from vistransfer.solvers.kernels import nearest_rows
from vistransfer.solvers.linalg import row_dots
from vistransfer.solvers.unfolding import connected_edges, unfold

MAX_ROWS = 20_000


class MMDE(DomainTransformer):
    """Maximum mean discrepancy embedding (Pan, Kwok and Yang, AAAI 2008).

    Places the rows anew so that the domains' means meet and the variance grows, while neighbours
    keep their distances. The paper's semidefinite program is solved at a low rank, for at most
    20,000 rows. It cannot map new rows: `transform` warns, and puts each at the mean of the
    nearest fitted rows. So fit it on every row that will be classified.

    Parameters
    ----------
    n_components : int, default=20
        The width of the embedding. The program is solved in five more dimensions.
    n_neighbors : int, default=8
        The neighbours to which each row keeps its distance.
    spread : float, default=0.1
        The reward for the rows' mean squared length, against the squared gap between the means.
    max_iter : int, default=50
        The most rounds of the augmented Lagrangian.
    tol : float, default=0.02
        The error allowed in the squared distances, as a share of their mean.
    target : str, default="target"
        The target's name in `domain`.

    Attributes
    ----------
    rows_ : ndarray of shape (n_rows, n_features)
        The fitted rows.
    embedding_ : ndarray of shape (n_rows, n_kept)
        The places of `rows_`, which are sorted. `fit_transform` keeps the order given.
    n_iter_ : int
        The rounds that were taken.
    """

    def __init__(
        self,
        *,
        n_components: int = 20,
        n_neighbors: int = 8,
        spread: float = 0.1,
        max_iter: int = 50,
        tol: float = 0.02,
        target: str = "target",
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.spread = spread
        self.max_iter = max_iter
        self.tol = tol
        self.target = target

    def _fit(self, domains: Domains) -> None:
        for name in ("n_components", "n_neighbors", "max_iter"):
            check_number(name, getattr(self, name), 1, integer=True)
        check_number("spread", self.spread)
        check_number("tol", self.tol)
        if len(domains.X) > MAX_ROWS:
            raise InputError(f"MMDE takes at most {MAX_ROWS:,} rows; TCA is its scalable form")
        self.rows_, X = domains.X, domains.X - domains.X.mean(axis=0)
        edges = connected_edges(X, self.n_neighbors)
        sides = X[edges[:, 0]] - X[edges[:, 1]]
        lengths = row_dots(sides, sides)
        unit = np.sqrt(lengths.mean()) or 1.0
        # A dimension that starts at exactly zero has no gradient, and would stay empty.
        start = 1e-3 * np.random.default_rng(0).normal(size=(len(X), self.n_components + 5))
        axes = leading_axes(X, start.shape[1])
        start[:, : len(axes)] = X @ axes.T / unit
        Z, self.n_iter_, converged = unfold(
            start,
            edges,
            lengths / unit**2,
            contrast(domains.is_target),
            self.spread,
            self.max_iter,
            self.tol,
        )
        if not converged:
            warn_not_converged("MMDE", self.max_iter)
        self.embedding_ = unit * Z @ leading_axes(Z, self.n_components).T

    @property
    def _n_features_out(self) -> int:
        return self.embedding_.shape[1]

    def _map_target(self, X: Array) -> Array:
        nearest = nearest_rows(X, self.rows_, self.n_neighbors)
        places = self.embedding_[nearest[:, 0]]
        gaps = np.abs(X - self.rows_[nearest[:, 0]]).max(axis=1)
        if (new := gaps > 1e-6 * np.ptp(self.rows_, axis=0).max()).any():
            message = "MMDE cannot map rows it was not fitted on; they take their neighbours' place"
            warnings.warn(message, VistransferWarning, stacklevel=2)
            places[new] = self.embedding_[nearest[new]].mean(axis=1)
        return places
