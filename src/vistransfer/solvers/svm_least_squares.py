"""The weighted least-squares SVM, and the transfer that minimises its leave-one-out loss."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from vistransfer._typing import Array
from vistransfer.solvers.linalg import row_dots

_SEARCH_STEPS = 500


class LeastSquaresSolution(NamedTuple):
    """Each field is linear in the targets, and has one column for each of their columns.

    `left_out` is each row's residual under a model fitted without that row (Cawley, IJCNN 2006).
    """

    dual: Array
    bias: Array
    left_out: Array


def solve_kernel_lssvm(K: Array, targets: Array, cost: Array) -> LeastSquaresSolution:
    """Minimise ``||w||^2 / 2 + sum_i cost_i * (targets_i - w'phi(x_i) - b)^2 / 2``."""
    inverse = cho_solve(cho_factor(K + np.diag(1 / cost)), np.eye(len(K)))
    totals = inverse.sum(axis=0)
    P = inverse - np.outer(totals, totals) / totals.sum()
    dual = P @ targets
    return LeastSquaresSolution(dual, totals @ targets / totals.sum(), dual / np.diag(P)[:, None])


def solve_linear_lssvm(X: Array, targets: Array, cost: Array) -> LeastSquaresSolution:
    """The same for the linear kernel, in time linear in the rows."""
    design = np.column_stack([X, np.ones(len(X))])
    ridge = np.diag(np.append(np.ones(X.shape[1]), 0))
    weighted = design * cost[:, None]
    influence = cho_solve(cho_factor(design.T @ weighted + ridge), weighted.T)
    weights = influence @ targets
    residuals = targets - design @ weights
    left_out = residuals / (1 - row_dots(design, influence.T))[:, None]
    return LeastSquaresSolution(cost[:, None] * residuals, weights[-1], left_out)


def minimise_hinges(losses: Array, gains: Array) -> Array:
    """Minimise ``sum(max(0, losses - gains @ theta))`` over theta >= 0 with ``||theta|| <= 1``.

    Projected subgradient steps from 0, keeping the best point. On a piecewise linear function,
    steps that shrink geometrically get far closer than the usual ``1 / sqrt(t)``.
    """
    theta = best = np.zeros(gains.shape[1])
    lowest = np.inf
    for step in np.geomspace(0.3, 1e-5, _SEARCH_STEPS):
        remaining = losses - gains @ theta
        active = remaining > 0
        if (loss := float(remaining @ active)) < lowest:
            best, lowest = theta, loss
        descent = active @ gains
        descent[(theta == 0) & (descent < 0)] = 0
        if not descent.any():
            break
        theta = np.maximum(theta + step * descent / np.sqrt(descent @ descent), 0)
        theta /= max(np.sqrt(theta @ theta), 1)
    return best
