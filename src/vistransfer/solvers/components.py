"""Directions of large variance along which given gaps between means are small."""

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.linalg import LinearOperator, eigsh

from vistransfer._typing import Array

_DENSE_WIDTH = 1000


def transfer_components(
    root: Array, gaps: Array, mu: float, n_components: int
) -> tuple[Array, Array]:
    """The leading solutions of ``root'root w = value (gaps'gaps + mu I) w``.

    Returns the values, falling, and the vectors as rows, scaled so that the right-hand matrix
    gives each the length 1. That matrix is the identity plus a low rank, so its inverse square
    root is known, and an ordinary symmetric problem remains. Null directions are dropped.
    """
    _, lengths, directions = np.linalg.svd(gaps, full_matrices=False)
    shrink = (1 - np.sqrt(mu / (mu + lengths**2)))[:, None] * directions

    def damp(rows: Array) -> Array:
        return rows - rows @ directions.T @ shrink

    width = root.shape[1]
    count = min(n_components, width)
    if width <= max(_DENSE_WIDTH, 10 * count) or not root.any():
        damped = damp(root)
        values, vectors = eigh(damped.T @ damped, subset_by_index=(width - count, width - 1))
    else:
        operator = LinearOperator(
            (width, width), lambda v: damp(root @ damp(v) @ root), dtype=float
        )
        start = np.random.default_rng(0).normal(size=width)
        values, vectors = eigsh(operator, count, v0=start, tol=1e-10)
    falling = np.argsort(-values)
    keep = falling[: max(np.count_nonzero(values > 1e-13 * values.max()), 1)]
    return values[keep] / mu, damp(vectors[:, keep].T) / np.sqrt(mu)
