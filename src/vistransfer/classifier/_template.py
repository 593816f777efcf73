"""Transfer of a linear model's weights, or template (Aytar and Zisserman, ICCV 2011).

The published objectives have no factor 1/2 on the norm, so the solver is given ``C / 2``.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.classifier._base import labelled_rows, one_against_rest
from vistransfer.classifier._machine import KernelRows, MachineClassifier
from vistransfer.classifier._sources import SourceModelMixin, check_minus_one, matched_weights
from vistransfer.exceptions import InputError
from vistransfer.solvers.linalg import unit_rows


class _TemplateTransfer(SourceModelMixin, MachineClassifier):
    C: float | None
    tol: float
    transfer: Any

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to the target rows that have a label.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The target's rows.
        y : array-like of shape (n_rows,)
            Each row's class, or None or NaN if it has none.
        sample_weight : array-like of shape (n_rows,), default=None
            How much each row counts. None counts each once.
        """
        (source,), name = self._check_sources(single=True), type(self).__name__
        if self.transfer is not None:
            check_number("transfer", self.transfer)
        X, codes, weights = labelled_rows(self, X, y, sample_weight)
        check_minus_one([source], self.classes_)
        templates = matched_weights(source, self.classes_, X.shape[1], name)
        if not templates.any():
            raise InputError(
                f"{name} found no source weights for the target's classes {self.classes_}; "
                f"the source's are {source.classes_}"
            )
        rows = KernelRows(X, weights=weights)
        signs = one_against_rest(codes, len(self.classes_))
        cost = rows.cost(self.C) / 2 * weights
        self.coef_, self.intercept_ = self._adapt(rows, signs, templates, cost)
        return self

    def _adapt(
        self, rows: KernelRows, signs: Array, templates: Array, cost: Array
    ) -> tuple[Array, Array]:
        raise NotImplementedError

    def _scaled(self, templates: Array) -> Array:
        return templates / 2 if self.transfer is None else self.transfer * unit_rows(templates)

    def _hyperplane(
        self, features: Array, signs: Array, cost: Array, offset: ArrayLike = 0.0
    ) -> tuple[Array, float]:
        rows = KernelRows(features)
        offsets = np.reshape(offset, (-1, 1))
        weights, bias = rows.hyperplanes(
            rows.solve(signs[:, None], cost, offsets=offsets, tol=self.tol)
        )
        return weights[0], bias[0]


class AdaptiveWeightSVM(_TemplateTransfer):
    """The adaptive SVM in weight form (Aytar and Zisserman, ICCV 2011).

    Minimises ``||w - transfer * u||^2 + C * sum(hinge(y (w'x + b)))``, where u is the source's
    weight vector at unit length.

    Parameters
    ----------
    sources : list of one fitted linear classifier
        The source model. Classes are matched by name; one that it lacks is learned from the target
        alone.
    transfer : float, default=None
        The length of the source's template. 0 gives the plain SVM. None is half the length that the
        source's weights have.
    C, tol
        As in `SVM`.

    Attributes
    ----------
    classes_, coef_, intercept_
        As in `SVM`.
    """

    def __init__(
        self,
        *,
        sources: Sequence[Any] | None = None,
        transfer: float | None = None,
        C: float | None = None,
        tol: float = 1e-3,
    ) -> None:
        self.sources = sources
        self.transfer = transfer
        self.C = C
        self.tol = tol

    def _adapt(
        self, rows: KernelRows, signs: Array, templates: Array, cost: Array
    ) -> tuple[Array, Array]:
        start = self._scaled(templates)
        shift = start @ rows.centre  # left in the offsets, it would strain a penalised bias
        machines = rows.solve(signs, cost, offsets=rows.X @ start.T - shift, tol=self.tol)
        change, bias = rows.hyperplanes(machines)
        return start + change, bias - shift


class PMTSVM(_TemplateTransfer):
    """The projective model transfer SVM (Aytar and Zisserman, ICCV 2011).

    Minimises ``||w||^2 + transfer * ||P w||^2 + C * sum(hinge(y (w'x + b)))`` subject to
    ``w'u >= 0``. u is the direction of the source's weights and ``P = I - uu'``, so only the part
    of w across the source costs extra.

    Parameters
    ----------
    sources : list of one fitted linear classifier
        The source model. Classes are matched by name; one that it lacks is learned from the target
        alone.
    transfer : float, default=1.0
        The extra price of weights across the source's direction. 0 keeps only the constraint.
    C, tol
        As in `SVM`.

    Attributes
    ----------
    classes_, coef_, intercept_
        As in `SVM`.
    """

    def __init__(
        self,
        *,
        sources: Sequence[Any] | None = None,
        transfer: float = 1.0,
        C: float | None = None,
        tol: float = 1e-3,
    ) -> None:
        self.sources = sources
        self.transfer = transfer
        self.C = C
        self.tol = tol

    def _adapt(
        self, rows: KernelRows, signs: Array, templates: Array, cost: Array
    ) -> tuple[Array, Array]:
        check_number("transfer", self.transfer)
        weights, biases = np.empty(templates.shape), np.empty(len(templates))
        for k, u in enumerate(unit_rows(templates)):
            across = 1 / np.sqrt(1 + self.transfer) if u.any() else 1.0
            # Shrinking the features across u makes this a plain SVM. If that one opposes the
            # source, the constraint is active, and the features along u are dropped.
            for along in (1.0, 0.0):
                features = across * rows.X + (along - across) * np.outer(rows.X @ u, u)
                w, biases[k] = self._hyperplane(features, signs[:, k], cost)
                weights[k] = across * w + (along - across) * (w @ u) * u
                if w @ u >= 0:
                    break
        return weights, biases


class DeformableSVM(_TemplateTransfer):
    """The deformable adaptive SVM (Aytar and Zisserman, ICCV 2011). It is not `DASVM`.

    A flow F moves the source's unit-length template u between the cells of a grid, giving
    ``tau_i = sum_j F_ij u_j``. One convex problem minimises, over w, b and F::

        ||w - transfer * tau||^2 + C * sum(hinge(y (w'x + b))) + stiffness * sum(D * (F - I)^2)

    D holds the distances between cells, with `stay_cost` on its diagonal.

    Parameters
    ----------
    sources : list of one fitted linear classifier
        The source model. Classes are matched by name; one that it lacks is learned from the target
        alone.
    grid : (int, int)
        The rows and columns of cells. Features run cell by cell, along each row of the grid.
    transfer : float, default=None
        The length of the source's template. None is half the length that the source's weights have.
    stiffness : float, default=None
        The price of deforming the template. Large values give `AdaptiveWeightSVM`. None is the
        square of `transfer`.
    stay_cost : float, default=0.5
        The price of changing a cell's own weight, where a move to the next cell costs 1.
    reach : int, default=4
        Weight moves at most so many cells in each direction.
    C, tol
        As in `SVM`.

    Attributes
    ----------
    flow_ : ndarray of shape (n_problems, n_moves)
        The entries of F that are within reach.
    moves_ : ndarray of shape (2, n_moves)
        Their rows and columns: the cell that receives, and the cell that gives.
    classes_, coef_, intercept_
        As in `SVM`.
    """

    def __init__(
        self,
        *,
        sources: Sequence[Any] | None = None,
        grid: Sequence[int] | None = None,
        transfer: float | None = None,
        stiffness: float | None = None,
        stay_cost: float = 0.5,
        reach: int = 4,
        C: float | None = None,
        tol: float = 1e-3,
    ) -> None:
        self.sources = sources
        self.grid = grid
        self.transfer = transfer
        self.stiffness = stiffness
        self.stay_cost = stay_cost
        self.reach = reach
        self.C = C
        self.tol = tol

    def _moves(self, n_features: int) -> tuple[int, Array, Array]:
        """The number of cells, the pairs of them within reach, and each pair's entry of D."""
        check_number("stay_cost", self.stay_cost, positive=True)
        check_number("reach", self.reach, integer=True)
        if self.grid is None or np.shape(self.grid) != (2,):
            raise InputError(f"grid must be the (rows, columns) of cells; got {self.grid!r}")
        for side in self.grid:
            check_number("each side of grid", side, 1, integer=True)
        n_cells = self.grid[0] * self.grid[1]
        if n_features % n_cells:
            raise InputError(f"{n_features} features do not divide among {n_cells} cells")
        places = np.indices(self.grid).reshape(2, -1).T
        moves = KDTree(places).query_pairs(self.reach, p=np.inf, output_type="ndarray")
        moves = np.vstack([moves, moves[:, ::-1], np.tile(np.arange(n_cells), (2, 1)).T]).T
        distances = np.linalg.norm(places[moves[0]] - places[moves[1]], axis=1)
        return n_cells, moves, np.where(distances > 0, distances, self.stay_cost)

    def _adapt(
        self, rows: KernelRows, signs: Array, templates: Array, cost: Array
    ) -> tuple[Array, Array]:
        if self.stiffness is not None:
            check_number("stiffness", self.stiffness, positive=True)
        d = rows.X.shape[1]
        n_cells, self.moves_, distances = self._moves(d)
        (to, origin), X = self.moves_, rows.X - rows.centre
        self.flow_ = np.empty((len(templates), len(distances)))
        weights, biases = np.empty(templates.shape), np.empty(len(templates))
        for k, start in enumerate(self._scaled(templates)):
            # Each entry of F - I is the weight of one more feature, so nothing alternates.
            give = 1 / np.sqrt((self.stiffness or start @ start or 1) * distances)
            cells = start.reshape(n_cells, -1)
            moved = np.array([(x.reshape(n_cells, -1) @ cells.T)[to, origin] for x in X])
            w, bias = self._hyperplane(np.hstack([X, moved * give]), signs[:, k], cost, X @ start)
            self.flow_[k] = (to == origin) + give * w[d:]
            weights[k] = w[:d] + (csr_array((self.flow_[k], (to, origin))) @ cells).ravel()
            biases[k] = bias - weights[k] @ rows.centre
        return weights, biases
