"""Kernel mean matching."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq

from vistransfer._domains import check_domains
from vistransfer._estimators import RowEstimator
from vistransfer._typing import Array
from vistransfer._validation import check_choice, check_number, warn_not_converged
from vistransfer.representation._base import centre_in_place
from vistransfer.solvers import kernels
from vistransfer.solvers.proximal import accelerated_descent, largest_eigenvalue


class KMM(RowEstimator):
    """Kernel mean matching (Huang, Smola, Gretton, Borgwardt and Schoelkopf, NIPS 2006).

    Weights the source rows so that their mean in the kernel's space is the target's. It minimises
    ``b'(Kss + ridge I) b / 2 - (n_source / n_target) b'Kst 1`` over weights b. It suits a shift in
    which rows are common, and not one in how a class looks. Give it to `DomainPipeline`.

    Parameters
    ----------
    kernel : {"gaussian", "linear"}, default="gaussian"
        The kernel in whose space the means are matched.
    bandwidth : float, default=None
        The kernel is ``exp(-|a - b|^2 / bandwidth)``. None is the median squared distance.
    max_weight : float, default=1000
        The most that one row may weigh.
    slack : float, default=None
        How far the mean weight may be from 1. None is ``1 - 1 / sqrt(n_source)``.
    ridge : float, default=0.1
        In units of the kernel's mean diagonal. Larger values give more even weights.
    max_iter : int, default=5000
        The most steps of projected gradient descent.
    tol : float, default=1e-4
        Stop when a step is this fraction of the first.
    target : str, default="target"
        The target's name in `domain`.

    Attributes
    ----------
    weights_ : ndarray of shape (n_rows,)
        Each row's weight, in the order given; 1 on the target.
    effective_size_ : float
        ``sum(b)^2 / sum(b^2)``: how many source rows the weighted ones are worth.
    n_iter_ : int
        The steps that were taken.

    Examples
    --------
    >>> import numpy as np
    >>> from vistransfer.representation import KMM
    >>> X, domain = [[0], [5], [10], [9], [10], [11]], ["studio"] * 3 + ["target"] * 3
    >>> int(np.argmax(KMM().fit(X, domain=domain).weights_[:3]))
    2
    """

    def __init__(
        self,
        *,
        kernel: str = "gaussian",
        bandwidth: float | None = None,
        max_weight: float = 1000,
        slack: float | None = None,
        ridge: float = 0.1,
        max_iter: int = 5000,
        tol: float = 1e-4,
        target: str = "target",
    ) -> None:
        self.kernel = kernel
        self.bandwidth = bandwidth
        self.max_weight = max_weight
        self.slack = slack
        self.ridge = ridge
        self.max_iter = max_iter
        self.tol = tol
        self.target = target

    def fit(
        self, X: ArrayLike, y: ArrayLike | None = None, domain: ArrayLike | None = None
    ) -> Self:
        """Weight the source rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows of all domains, in any order.
        y : array-like of shape (n_rows,), default=None
            Not used.
        domain : array-like of shape (n_rows,)
            Each row's domain. Every name but `target` is a source.
        """
        check_choice("kernel", self.kernel, kernels.KERNELS)
        check_number("max_weight", self.max_weight, 1)
        check_number("slack", self.slack or 0, 0, 1)
        check_number("ridge", self.ridge)
        check_number("max_iter", self.max_iter, 1, integer=True)
        check_number("tol", self.tol)
        domains = check_domains(self, X, None, domain)
        centre_in_place(domains.X)
        source, target = domains.X[~domains.is_target], domains.X[domains.is_target]
        n, linear = len(source), self.kernel == "linear"
        bandwidth = kernels.resolve_bandwidth(domains.X, self.kernel, self.bandwidth)
        K = source if linear else kernels.kernel_matrix(source, source, "gaussian", bandwidth)
        ridge = self.ridge * (np.vdot(source, source) / n if linear else 1)
        shares = np.full(len(target), n / len(target))
        pull = kernels.kernel_product(source, target, shares, self.kernel, bandwidth)
        slack = 1 - n**-0.5 if self.slack is None else self.slack

        def product(b: Array) -> Array:
            return K @ (b @ K if linear else b) + ridge * b

        weights, self.n_iter_, converged = accelerated_descent(
            lambda b: product(b) - pull,
            lambda b: _project(b, self.max_weight, slack),
            np.ones(n),
            1 / (largest_eigenvalue(product, n) or 1.0),
            self.max_iter,
            self.tol,
        )
        if not converged:
            warn_not_converged("KMM", self.max_iter)
        everywhere = np.ones(len(domains.X))
        everywhere[~domains.is_target] = weights
        self.weights_ = domains.in_input_order(everywhere)
        self.effective_size_ = effective_size(weights)
        return self


def effective_size(weights: Array) -> float:
    """How many rows of equal weight the weighted ones are worth."""
    return float(weights.sum() ** 2 / (weights @ weights or 1.0))


def _project(b: Array, ceiling: float, slack: float) -> Array:
    """The nearest weights in [0, `ceiling`] whose mean is within `slack` of 1."""
    mean = b.clip(0, ceiling).mean()
    if abs(mean - 1) <= slack:
        return b.clip(0, ceiling)
    wanted = np.clip(mean, 1 - slack, 1 + slack)
    shift = brentq(lambda t: (b - t).clip(0, ceiling).mean() - wanted, b.min() - 3, b.max())
    return (b - shift).clip(0, ceiling)
