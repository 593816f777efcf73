"""Rebuilding one sample from another with coefficients of low rank. Samples are rows."""

from typing import NamedTuple

import numpy as np

from vistransfer._typing import Array


class Reconstruction(NamedTuple):
    """``source @ rotation = rebuilt + errors``, and the objective's value there."""

    rotation: Array
    rebuilt: Array
    errors: Array
    objective: float
    n_iter: int
    converged: bool


def rebuild(
    source: Array,
    target: Array,
    penalty: float,
    max_iter: int,
    tol: float,
    *,
    hold: int = 20,
    max_mu: float = 1e6,
) -> Reconstruction:
    """Minimise ``|Z|_* + penalty * sum_i |E_i|`` where ``source W = Z target + E``, W orthogonal.

    An augmented Lagrangian, with W held at the identity for the first `hold` rounds. Z is kept in
    the target's left singular vectors, so no matrix has an entry for each pair of rows.
    """
    _, lengths, axes = np.linalg.svd(target, full_matrices=False)
    T, W = lengths[:, None] * axes, np.eye(source.shape[1])
    Z, Y2 = np.zeros((2, len(source), len(T)))
    E, Y1 = np.zeros((2, *source.shape))
    mu, turned, done, converged = 0.1, source, 0, False
    # The source may not span the space; the slight pull keeps W still where nothing decides it.
    inertia = 1e-9 * np.vdot(source, source) + 1e-300
    while done < max_iter and not converged:
        U, values, V = np.linalg.svd(Z + Y2 / mu, full_matrices=False)
        J = (U * np.maximum(values - 1 / mu, 0)) @ V
        if done >= hold:
            left, _, right = np.linalg.svd(source.T @ (Z @ T + E - Y1 / mu) + inertia * W)
            W = left @ right
            turned = source @ W
        Z, before = ((turned - E + Y1 / mu) @ T.T + J - Y2 / mu) / (1 + lengths**2), Z
        rest = turned - Z @ T
        E = rest + Y1 / mu
        norms = np.linalg.norm(E, axis=1, keepdims=True)
        E *= 1 - penalty / np.maximum(mu * norms, penalty)
        Y1 += mu * (rest - E)
        Y2 += mu * (Z - J)
        mu, done = min(1.1 * mu, max_mu), done + 1
        converged = max(np.abs(gap).max() for gap in (rest - E, Z - J, Z - before)) < tol
    objective = np.linalg.norm(Z, "nuc") + penalty * np.linalg.norm(E, axis=1).sum()
    return Reconstruction(W, Z @ T, E, float(objective), done, converged)
