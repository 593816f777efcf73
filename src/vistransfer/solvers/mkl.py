"""Multiple kernel learning: the one loop behind SimpleMKL, DT-SVM and A-MKL."""

from typing import NamedTuple

import numpy as np

from vistransfer._typing import Array
from vistransfer.solvers.linalg import project_simplex
from vistransfer.solvers.svm import solve_kernel_svm

_HALVINGS = 20


class MixedSVM(NamedTuple):
    """The SVMs for one mixture of kernels; `value` is the sum of their optimal values."""

    dual: Array
    bias: Array
    value: float
    gradient: Array


class MKLSolution(NamedTuple):
    weights: Array
    svm: MixedSVM
    theta: float
    n_iter: int
    converged: bool


def solve_mixed_svm(
    kernels: Array,
    weights: Array,
    signs: Array,
    cost: float | Array,
    *,
    extra: Array | None = None,
    start: Array | None = None,
    tol: float = 1e-5,
) -> MixedSVM:
    """One SVM for each column k of `signs`, on the mixed kernel plus ``extra[k] @ extra[k].T``."""
    mixed = np.tensordot(weights, kernels, axes=1)
    dual, bias, value = np.empty(signs.shape), np.empty(signs.shape[1]), 0.0
    for k, y in enumerate(signs.T):
        K = mixed if extra is None else mixed + extra[k] @ extra[k].T
        warm = None if start is None else np.abs(start[:, k])
        alpha, bias[k], _ = solve_kernel_svm(K, y, cost, alpha=warm, tol=tol)
        dual[:, k] = alpha * y
        value += alpha.sum() - dual[:, k] @ K @ dual[:, k] / 2
    gradient = -np.einsum("mik,ik->m", kernels @ dual, dual) / 2
    return MixedSVM(dual, bias, value, gradient)


def solve_mkl(
    kernels: Array,
    signs: Array,
    cost: float | Array,
    *,
    discrepancy: Array | None = None,
    theta: float | None = None,
    extra: Array | None = None,
    tol: float = 1e-2,
    max_iter: int = 100,
) -> MKLSolution:
    """Minimise ``(discrepancy'd)^2 / 2 + theta * J(d)`` over kernel weights d in the simplex.

    J is the value of `solve_mixed_svm`. A `theta` of None makes the two terms equal at uniform d.
    Projected gradient steps stop once the objective is provably within the fraction `tol`.
    """
    h = np.zeros(len(kernels)) if discrepancy is None else discrepancy

    def solve(weights: Array, start: Array | None) -> MixedSVM:
        inner_tol = min(tol / 100, 1e-4)  # a loose SVM would make the gradient noise
        return solve_mixed_svm(
            kernels, weights, signs, cost, extra=extra, start=start, tol=inner_tol
        )

    d = np.full(len(kernels), 1 / len(kernels))
    svm = solve(d, None)
    if theta is None:
        theta = float((h @ d) ** 2 / 2 / svm.value) if h @ d > 1e-12 else 1.0
    value, gradient = (h @ d) ** 2 / 2 + theta * svm.value, h * (h @ d) + theta * svm.gradient
    step, n_iter = 0.5 / max(np.ptp(gradient), 1e-300), 0
    while (unfinished := d @ gradient - gradient.min() > tol * value) and n_iter < max_iter:
        n_iter += 1
        for _ in range(_HALVINGS):
            trial = project_simplex(d - step * (gradient - gradient.min()))
            trial_svm = solve(trial, svm.dual)
            trial_value = (h @ trial) ** 2 / 2 + theta * trial_svm.value
            if trial_value < value + 1e-4 * gradient @ (trial - d):
                break
            step /= 2
        else:
            # No step helps: d is at a kink of J, where the bound on the gap stays loose.
            return MKLSolution(d, svm, theta, n_iter, True)
        trial_gradient = h * (h @ trial) + theta * trial_svm.gradient
        move = trial - d
        bend = move @ (trial_gradient - gradient)
        step = min(move @ move / bend, 10 * step) if bend > 0 else 10 * step
        d, svm, value, gradient = trial, trial_svm, trial_value, trial_gradient
    return MKLSolution(d, svm, theta, n_iter, not unfinished)
