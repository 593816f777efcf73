"""The path of virtual views between two projections, and the search for its ends."""

import numpy as np

from vistransfer._typing import Array
from vistransfer.solvers.linalg import fix_signs


def virtual_path(ends: Array, n_views: int) -> Array:
    """The first end, `n_views` projections in between, and the second; columns have unit length.

    `ends` has shape (2, d, m), and the result (n_views + 2, d, m).
    """
    position = np.linspace(0, 1, n_views + 2)[:, None, None]
    path = (1 - position) * ends[0] + position * ends[1]
    return path / np.maximum(np.linalg.norm(path, axis=1, keepdims=True), 1e-12)


def first_ends(source: Array, target: Array, width: int) -> Array:
    """Each view's principal axes, with the target's signs turned toward the source's."""
    bases = []
    for X in (source, target):
        centred = X - X.mean(axis=0)
        # The small ramp orders the axes along which too few rows leave no variance.
        scatter = centred.T @ centred
        scatter += np.diag(np.linspace(1e-6, 0, X.shape[1])) * (scatter.trace() or 1)
        bases.append(fix_signs(np.linalg.eigh(scatter)[1].T[::-1][:width]).T)
    bases[1] *= np.where(np.einsum("ij,ij->j", *bases) < 0, -1, 1)
    return np.stack(bases)


def information(
    ends: Array, covariances: Array, weights: Array, ridge: float
) -> tuple[float, Array]:
    """``sum_k weights[k] logdet(W' C_k W + ridge I)`` for W = both ends, and its gradient.

    Every view on the path is linear in those 2m projections, so they carry all its entropy.
    """
    W = np.hstack(list(ends))
    mapped = covariances @ W
    projected = W.T @ mapped + ridge * np.eye(W.shape[1])
    gradient = 2 * np.tensordot(weights, mapped @ np.linalg.inv(projected), axes=1)
    return float(weights @ np.linalg.slogdet(projected)[1]), np.stack(np.hsplit(gradient, 2))


def ascend(
    ends: Array, covariances: Array, weights: Array, ridge: float, n_steps: int
) -> tuple[Array, list[float]]:
    """Raise `information` over orthonormal ends. Returns them, and the value after each step."""
    value, gradient = information(ends, covariances, weights, ridge)
    values, step = [value], 1.0
    for _ in range(n_steps):
        overlap = ends.mT @ gradient
        tangent = gradient - ends @ (overlap + overlap.mT) / 2
        length = np.linalg.norm(tangent)
        while step * length > 1e-6:
            moved = _orthonormal(ends + step / length * tangent)
            value, slope = information(moved, covariances, weights, ridge)
            if value > values[-1] + 1e-4 * step * length:
                break
            step /= 2
        else:
            break
        ends, gradient, step = moved, slope, 1.5 * step
        values.append(value)
    return ends, values


def _orthonormal(bases: Array) -> Array:
    Q, R = np.linalg.qr(bases)
    return Q * np.where(np.diagonal(R, axis1=1, axis2=2) < 0, -1, 1)[:, None]
