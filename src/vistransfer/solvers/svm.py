"""The support vector machine with an offset and a cost for each row.

With ``f(x) = offset(x) + v'phi(x) + b`` it minimises::

    ||v||^2 / 2 + sum_i cost_i * max(0, 1 - signs_i * f(x_i))

and ``v = sum_i alpha_i * signs_i * phi(x_i)``. A row of cost 0 takes no part.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vistransfer._typing import Array
from vistransfer.solvers.svm_loops import coordinate_descent, smo

MAX_STEPS = 10_000_000
MAX_PASSES = 1000


class KernelSolution(NamedTuple):
    alpha: Array
    bias: float
    converged: bool


class LinearSolution(NamedTuple):
    weights: Array
    bias: float
    alpha: Array
    converged: bool


class RegressionSolution(NamedTuple):
    coefficients: Array
    bias: float
    converged: bool


def solve_kernel_svm(
    K: Array,
    signs: ArrayLike,
    cost: ArrayLike,
    *,
    offset: ArrayLike | None = None,
    alpha: Array | None = None,
    tol: float = 1e-3,
    max_iter: int = MAX_STEPS,
) -> KernelSolution:
    """Solve the dual for the Gram matrix K, with a free bias, in at most `max_iter` SMO steps.

    `alpha` is a warm start; it need not be feasible.
    """
    y, box, wanted, start = _prepare(len(K), signs, cost, offset, alpha)
    beta, bias, converged = _run_smo(K, np.arange(len(K)), y, box, wanted, start, tol, max_iter)
    return KernelSolution(np.abs(beta), bias, converged)


def solve_linear_svm(
    X: Array,
    signs: ArrayLike,
    cost: ArrayLike,
    *,
    offset: ArrayLike | None = None,
    alpha: Array | None = None,
    centre: Array | None = None,
    bias_scale: float = 1.0,
    tol: float = 1e-2,
    max_iter: int = MAX_PASSES,
) -> LinearSolution:
    """Solve the dual for the rows X in at most `max_iter` passes of coordinate descent.

    As in LIBLINEAR, the bias is the weight of a constant feature, `bias_scale`, and so is
    penalised. Rows are taken relative to `centre`, without a copy; the returned weights and
    bias apply to the rows as they were given.
    """
    y, box, wanted, start = _prepare(len(X), signs, cost, offset, alpha)
    centre = np.zeros(X.shape[1]) if centre is None else np.array(centre, dtype=np.float64)
    weights, bias, converged = coordinate_descent(
        np.ascontiguousarray(X, dtype=np.float64),
        centre,
        float(bias_scale) ** 2,
        y,
        box,
        wanted,
        start,
        float(tol),
        int(max_iter),
    )
    return LinearSolution(weights, bias - float(weights @ centre), start, converged)


def solve_kernel_svr(
    K: Array,
    targets: Array,
    cost: float,
    epsilon: float,
    *,
    tol: float = 1e-3,
    max_iter: int = MAX_STEPS,
) -> RegressionSolution:
    """Minimise ``||v||^2 / 2 + cost * sum_i max(0, |v'phi(x_i) + b - targets_i| - epsilon)``.

    Each wall of the tube is a hinge, so this is the machine above with every row taken twice.
    """
    n = len(K)
    rows, y = np.tile(np.arange(n), 2), np.repeat([1.0, -1.0], n)
    wanted, box = targets[rows] - y * epsilon, np.full(2 * n, float(cost))
    beta, bias, converged = _run_smo(K, rows, y, box, wanted, np.zeros(2 * n), tol, max_iter)
    return RegressionSolution(beta[:n] + beta[n:], bias, converged)


def solve_simplex_qp(Q: Array, linear: Array, *, tol: float = 1e-6) -> tuple[Array, bool]:
    """Minimise ``g'Qg / 2 - linear'g`` over the simplex by SMO, and say whether it converged."""
    n = len(Q)
    g = (np.arange(n) == linear.argmax()).astype(np.float64)
    Q, linear = (np.ascontiguousarray(array, dtype=np.float64) for array in (Q, linear))
    return g, smo(Q, np.arange(n), linear, np.zeros(n), np.ones(n), g, tol, MAX_STEPS)[1]


def _prepare(
    n: int, signs: ArrayLike, cost: ArrayLike, offset: ArrayLike | None, alpha: Array | None
) -> tuple[Array, Array, Array, Array]:
    # Broadcasting checks the lengths, which the compiled loops do not.
    y, box, shift, start = (
        np.array(np.broadcast_to(0 if values is None else values, n), dtype=np.float64)
        for values in (signs, cost, offset, alpha)
    )
    return y, box, y - shift, np.clip(start, 0, box)


def _run_smo(
    K: Array, rows: Array, y: Array, box: Array, wanted: Array, start: Array, tol: float, cap: int
) -> tuple[Array, float, bool]:
    if K.shape != (len(K), len(K)):
        raise ValueError(f"a Gram matrix must be square; got shape {K.shape}")
    # Shrinking the heavier class restores signs'alpha = 0 and stays inside the box.
    sides = (y > 0, y < 0)
    totals = [start[side].sum() for side in sides]
    for side, total in zip(sides, totals, strict=True):
        if total > min(totals) * (1 + 1e-12):
            start[side] *= min(totals) / total
    beta = y * start
    low, high = np.minimum(y * box, 0), np.maximum(y * box, 0)
    gram = np.ascontiguousarray(K, dtype=np.float64)
    bias, converged = smo(gram, rows, wanted, low, high, beta, float(tol), int(cap))
    return beta, bias, converged
