"""Logistic discriminant metric learning."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from vistransfer._typing import Array
from vistransfer._validation import check_number, warn_not_converged
from vistransfer.metric._base import MahalanobisMetric, differences, mean_square
from vistransfer.solvers.linalg import principal_axes, row_dots


class LDML(MahalanobisMetric):
    """Logistic discriminant metric learning (Guillaumin, Verbeek and Schmid, ICCV 2009).

    Models ``P(same) = sigmoid(b - v'Mv)`` for a pair's difference v, and minimises the mean log
    loss plus ``alpha * trace(M)`` over b and ``M = L'L``.

    Parameters
    ----------
    n_components : int, default=None
        The rank of M. None is full rank.
    alpha : float, default=1e-3
        The trace penalty, for differences scaled to a mean squared length of 1. It keeps M
        finite when the pairs are separable.
    max_iter : int, default=1000
    tol : float, default=1e-6
        Stop when a step lowers the objective by less than this.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
    threshold_ : float
        A pair is "same" when `pair_score`, minus its squared distance, is above this.
    n_iter_ : int
    """

    def __init__(
        self,
        *,
        n_components: int | None = None,
        alpha: float = 1e-3,
        max_iter: int = 1000,
        tol: float = 1e-6,
    ) -> None:
        self.n_components = n_components
        self.alpha = alpha
        self.max_iter = max_iter
        self.tol = tol

    def _fit(self, pairs: Array, same: Array) -> None:
        check_number("alpha", self.alpha)
        check_number("max_iter", self.max_iter, 1, integer=True)
        check_number("tol", self.tol)
        if self.n_components is not None:
            check_number("n_components", self.n_components, 1, self.n_features_in_, integer=True)
        V = differences(pairs)
        unit = np.sqrt(mean_square(V))
        # The optimum lies in the span of the differences, which is small when pairs are few.
        _, axes = principal_axes(V)
        V = V @ axes.T / unit
        start = np.eye(len(axes))[: self.n_components]
        result = minimize(
            ldml_objective,
            np.append(start, 1.0),
            args=(V, same, self.alpha, start.shape),
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": self.max_iter, "ftol": self.tol, "gtol": 0},
        )
        if result.status == 1:
            warn_not_converged("LDML", self.max_iter)
        self.components_ = result.x[:-1].reshape(start.shape) @ axes / unit
        self.n_iter_ = result.nit


def ldml_objective(
    parameters: Array, V: Array, same: Array, alpha: float, shape: tuple[int, int]
) -> tuple[float, Array]:
    """The objective and its gradient; `parameters` is L, flattened from `shape`, and then b."""
    L, bias = parameters[:-1].reshape(shape), parameters[-1]
    projected = V @ L.T
    log_odds = bias - row_dots(projected, projected)
    loss = np.logaddexp(0, np.where(same, -log_odds, log_odds)).mean()
    errors = (same - expit(log_odds)) / len(V)
    gradient = 2 * ((projected.T * errors) @ V + alpha * L)
    return loss + alpha * np.square(L).sum(), np.append(gradient, -errors.sum())
