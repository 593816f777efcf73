"""Bregman projections for the LogDet divergence."""

from typing import NamedTuple

import numpy as np

from vistransfer._typing import Array
from vistransfer.solvers.compiling import compiled


class LogDetSolution(NamedTuple):
    metric: Array
    multipliers: Array
    n_sweeps: int
    converged: bool


def project_logdet(
    V: Array, signs: Array, bounds: Array, prior: Array, gamma: float, max_iter: int, tol: float
) -> LogDetSolution:
    """Find the metric nearest to `prior` under soft bounds on the distances ``v_i' M v_i``.

    Minimises ``D(M, prior) + gamma * sum(xi/c - log(xi/c) - 1)`` over M and the slacks xi, subject
    to ``signs_i * (v_i' M v_i - xi_i) <= 0``. D is the LogDet divergence and c is `bounds`.
    """
    d = V.shape[1]
    # The compiled loops take four rows of M at a time; zeros in the padding stay zero.
    padding = -d % 4
    M = np.pad(prior.astype(np.float64), (0, padding))
    padded = np.ascontiguousarray(np.pad(V, ((0, 0), (0, padding))), dtype=np.float64)
    multipliers, inverse_slack = np.zeros(len(V)), 1 / bounds
    converged, n_sweeps = False, 0
    while not converged and n_sweeps < max_iter:
        previous = multipliers.copy()
        _sweep(M, padded, signs.astype(np.float64), multipliers, inverse_slack, float(gamma))
        M = (M + M.T) / 2
        size = np.linalg.norm(multipliers) + np.linalg.norm(previous)
        converged = bool(np.abs(multipliers - previous).sum() <= tol * size)
        n_sweeps += 1
    return LogDetSolution(M[:d, :d], multipliers, n_sweeps, converged)


@compiled(fastmath=True, error_model="numpy")
def _sweep(
    M: Array, V: Array, signs: Array, multipliers: Array, inverse_slack: Array, gamma: float
) -> None:
    d = len(M)
    q = np.empty(d)
    for i in range(len(V)):
        p = 0.0
        for r in range(0, d, 4):
            q0 = q1 = q2 = q3 = 0.0
            for c in range(d):
                q0 += M[r, c] * V[i, c]
                q1 += M[r + 1, c] * V[i, c]
                q2 += M[r + 2, c] * V[i, c]
                q3 += M[r + 3, c] * V[i, c]
            q[r], q[r + 1], q[r + 2], q[r + 3] = q0, q1, q2, q3
            p += q0 * V[i, r] + q1 * V[i, r + 1] + q2 * V[i, r + 2] + q3 * V[i, r + 3]
        if p * inverse_slack[i] < 1e-12:
            continue
        step = min(multipliers[i], signs[i] * gamma / (gamma + 1) * (1 / p - inverse_slack[i]))
        if step == 0:
            continue
        multipliers[i] -= step
        inverse_slack[i] += signs[i] * step / gamma
        beta = signs[i] * step / (1 - signs[i] * step * p)
        for r in range(0, d, 4):
            q0, q1, q2, q3 = beta * q[r], beta * q[r + 1], beta * q[r + 2], beta * q[r + 3]
            for c in range(d):
                column = q[c]
                M[r, c] += q0 * column
                M[r + 1, c] += q1 * column
                M[r + 2, c] += q2 * column
                M[r + 3, c] += q3 * column
