"""How common each class is among unlabelled rows."""

import numpy as np
from scipy.optimize import minimize, nnls
from scipy.special import log_softmax, softmax

from vistransfer._typing import Array
from vistransfer.solvers.linalg import row_dots


def em_shares(
    log_odds: Array, prior: Array, *, shrinkage: float = 0.0, max_iter: int = 200, tol: float = 1e-4
) -> tuple[Array, bool]:
    """The class shares that make the rows likeliest, and whether they settled to within `tol`.

    `log_odds` (n_rows, n_classes) must be calibrated for the class shares `prior`. Each round
    reweights the rows' probabilities by ``shares / prior`` and takes their mean as the new shares
    (Saerens, Latinne and Decaestecker, 2002), of which the part `shrinkage` is put back to `prior`.
    """
    ratios, shares = softmax(log_odds - np.log(prior), axis=1) + 1e-300, prior
    for _ in range(max_iter):
        expected = shares * (ratios.T @ (1 / (ratios @ shares))) / len(ratios)
        before, shares = shares, (1 - shrinkage) * expected + shrinkage * prior
        if np.abs(shares - before).sum() < tol:
            return shares, True
    return shares, False


def nearest_mixture(means: Array, point: Array) -> Array:
    """The shares, summing to 1, that bring ``shares @ means`` nearest to `point`."""
    stiffness = 1e3 * np.sqrt(row_dots(means, means).mean()) or 1.0  # of the sum's equation
    system = np.vstack([means.T, np.full(len(means), stiffness)])
    shares = nnls(system, np.append(point, stiffness), maxiter=50 * len(means))[0]
    return shares / shares.sum()


def calibrate(scores: Array, codes: Array) -> tuple[float, Array]:
    """The slope and biases under which held-out ``slope * scores + biases`` are good log-odds.

    This is bias-corrected temperature scaling (Alexandari, Kundaje and Shrikumar, 2020). As in
    Platt scaling, the labels are doubted a little, which keeps the slope finite if none is wrong.
    """
    n_rows, n_classes = scores.shape
    doubt, spread = 1 / (n_rows + 2), scores.std() or 1.0
    targets = np.eye(n_classes)[codes] * (1 - doubt) + doubt / n_classes

    def loss(values: Array) -> tuple[float, Array]:
        log_p = log_softmax(values[0] * scores / spread + values[1:], axis=1)
        errors = (np.exp(log_p) - targets) / n_rows
        gradient = np.append(np.sum(errors * scores) / spread, errors.sum(axis=0))
        return -np.sum(targets * log_p) / n_rows, gradient

    bounds = [(1e-3, None)] + [(None, None)] * n_classes
    values = minimize(loss, np.append(1.0, np.zeros(n_classes)), jac=True, bounds=bounds).x
    return float(values[0] / spread), values[1:]
