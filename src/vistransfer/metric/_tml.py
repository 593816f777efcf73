"""Transfer metric learning."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import fmin_l_bfgs_b, minimize_scalar

from vistransfer._typing import Array
from vistransfer._validation import check_number, warn_not_converged
from vistransfer.exceptions import InputError
from vistransfer.metric._base import MahalanobisMetric, differences, mean_square
from vistransfer.metric._itml import check_metric
from vistransfer.solvers.linalg import psd_factor, row_dots

_LEAST_FREEDOM = 1e-6


class TML(MahalanobisMetric):
    """Transfer metric learning, after Zhang and Yeung (KDD 2010).

    With ``A = [vec(M_1), ..., vec(M_S), vec(M)]``, minimises over M and a task covariance Omega::

        mean(hinge(y (1 - v'Mv))) + alpha/2 ||M||^2 + transfer/2 trace(A inv(Omega) A')

    Omega has trace 1 and treats the sources as independent. Its entries may be negative, so a
    source can count for the target, against it, or not at all. The differences v, and each
    source's metric M_s, are first scaled to a mean squared distance of 1 on the target's pairs.

    Parameters
    ----------
    sources : sequence of array-like of shape (n_features, n_features)
        The sources' Mahalanobis matrices.
    alpha : float, default=0.01
        The penalty on the size of M.
    transfer : float, default=0.01
        How strongly M is tied to the sources' metrics. 0 ignores the sources.
    max_iter : int, default=100
        The most alternations between M and Omega.
    tol : float, default=1e-4
        Stop when an alternation lowers the objective by less than this fraction.

    Attributes
    ----------
    components_ : ndarray of shape (n_features, n_features)
        The map L to where the learned distance is Euclidean.
    source_coef_ : ndarray of shape (n_sources,)
        M is drawn toward this combination of the scaled sources.
    task_covariance_ : ndarray of shape (n_sources + 1, n_sources + 1)
        Omega, with the target last.
    objective_ : ndarray of shape (n_iter_ + 1,)
        The objective at the start and after each alternation.
    threshold_ : float
        A pair is "same" when `pair_score`, minus its squared distance, is above this.
    n_iter_ : int
        The alternations that were taken.
    slope_ : float
        Turns the score's distance above `threshold_` into the log-odds of "same".
    classes_ : ndarray of shape (2,)
        The labels for "not same" and "same", as `y` gave them.
    """

    def __init__(
        self,
        *,
        sources: Sequence[ArrayLike] = (),
        alpha: float = 0.01,
        transfer: float = 0.01,
        max_iter: int = 100,
        tol: float = 1e-4,
    ) -> None:
        self.sources = sources
        self.alpha = alpha
        self.transfer = transfer
        self.max_iter = max_iter
        self.tol = tol

    def _fit(self, pairs: Array, same: Array) -> None:
        check_number("alpha", self.alpha, positive=True)
        check_number("transfer", self.transfer)
        check_number("max_iter", self.max_iter, 1, integer=True)
        check_number("tol", self.tol)
        V, signs = differences(pairs), np.where(same, 1.0, -1.0)
        unit = np.sqrt(mean_square(V))
        V = V / unit
        sources = check_sources(self.sources, V.shape[1], "TML")
        sources = np.array([M / (row_dots(V @ M, V).mean() or 1.0) for M in sources])

        def assess(M: Array) -> tuple[float, Array, float]:
            trace_term, coef, freedom = best_task_covariance(M, sources)
            loss = np.maximum(1 - signs * (1 - row_dots(V @ M, V)), 0).mean()
            penalty = self.alpha * np.square(M).sum() + self.transfer * trace_term
            return loss + penalty / 2, coef, freedom

        # Starting at a source's metric would leave M no freedom to move away from it.
        dual = np.full(len(V), 0.5)
        M, dual = hinge_metric(V, signs, np.zeros_like(sources[0]), self.alpha, dual, self.tol)
        value, coef, freedom = assess(M)
        history = [value]
        for _ in range(self.max_iter):
            pull = self.transfer / freedom
            centre = pull / (self.alpha + pull) * np.tensordot(coef, sources, 1)
            step, dual = hinge_metric(V, signs, centre, self.alpha + pull, dual, self.tol)
            if (assessed := assess(step))[0] < value:  # the M step is inexact
                M, (value, coef, freedom) = step, assessed
            history.append(value)
            if history[-2] - value <= self.tol * value:
                break
        else:
            warn_not_converged("TML", self.max_iter)

        own = (1 - freedom) / (len(coef) + coef @ coef)
        self.task_covariance_ = np.diag([*[own] * len(coef), 1 - len(coef) * own])
        self.task_covariance_[-1, :-1] = self.task_covariance_[:-1, -1] = own * coef
        self.components_, self.source_coef_ = psd_factor(M) / unit, coef
        self.objective_, self.n_iter_ = np.array(history), len(history) - 1


def check_sources(sources: Sequence[ArrayLike], n_features: int, method: str) -> Array:
    """The sources' metrics, positive definite and stacked."""
    if not len(sources):
        raise InputError(f"{method} needs the sources' metrics: sources=[matrix, ...]")
    return np.array([check_metric(M, n_features, "a source's metric") for M in sources])


def best_task_covariance(M: Array, sources: Array) -> tuple[float, Array, float]:
    """The least ``trace(A inv(Omega) A')``, and the r and s that describe its Omega.

    By a Schur complement the trace is ``T (S + r'r) / (1 - s) + ||M - sum(r M_s)||^2 / s``, with
    T the sources' total squared norm. For a given s, the best r is a ridge regression.
    """
    A = sources.reshape(len(sources), -1)
    values, vectors = np.linalg.eigh(A @ A.T)
    overlap, total, size = vectors.T @ (A @ M.ravel()), values.sum(), np.square(M).sum()

    def rotated_coef(s: float) -> Array:
        return overlap / (values + total * s / (1 - s))

    def trace_term(s: float) -> float:
        return total * len(A) / (1 - s) + max(size - overlap @ rotated_coef(s), 0) / s

    bounds = (_LEAST_FREEDOM, 1 - _LEAST_FREEDOM)
    best = minimize_scalar(trace_term, bounds=bounds, options={"xatol": 1e-7})
    return float(best.fun), vectors @ rotated_coef(best.x), float(best.x)


def hinge_metric(
    V: Array, signs: Array, centre: Array, stiffness: float, start: Array, tol: float
) -> tuple[Array, Array]:
    """Minimise ``mean(hinge(signs (1 - v'Mv))) + stiffness/2 ||M - centre||^2`` over PSD M.

    Solves the dual from `start`. Returns M and the dual variables, which lie in [0, 1].
    """

    def metric(dual: Array) -> Array:
        values, vectors = np.linalg.eigh(centre - (V.T * (dual * signs)) @ V / (stiffness * len(V)))
        return (vectors * np.maximum(values, 0)) @ vectors.T

    def negated_dual(dual: Array) -> tuple[float, Array]:
        M = metric(dual)
        shortfall = 1 - signs * (1 - row_dots(V @ M, V))
        return -dual @ shortfall - len(V) * stiffness / 2 * np.square(M - centre).sum(), -shortfall

    factr = tol / 10 / np.finfo(float).eps
    dual = fmin_l_bfgs_b(negated_dual, start, bounds=[(0, 1)] * len(V), factr=factr, m=5)[0]
    return metric(dual), dual
