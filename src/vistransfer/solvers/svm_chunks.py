"""Kernel SVMs with few support vectors, solved without the whole Gram matrix."""

from collections.abc import Callable

import numpy as np

from vistransfer._typing import Array
from vistransfer.solvers.svm import solve_kernel_svm

_FIRST_ROWS = 32
_LARGEST_SHARE = 0.2


def solve_in_chunks(
    gram_rows: Callable[[Array], Array], signs: Array, cost: Array, offsets: Array, tol: float
) -> tuple[Array, Array, bool]:
    """One offset SVM for each column of `signs`, on a set of rows that grows by the worst others.

    `gram_rows` gives the rows of the Gram matrix at some indices. Returns ``alpha * signs``, the
    biases, and whether they are optimal. If not, the set grew so large that the whole matrix is
    the cheaper way, and they are a warm start.
    """
    n, limit = len(signs), int(_LARGEST_SHARE * len(signs))
    dual, bias = np.zeros(signs.shape), np.zeros(signs.shape[1])
    K, chosen, new = np.empty((limit, n)), np.empty(0, int), np.arange(0, n, -(-n // _FIRST_ROWS))
    while (size := len(chosen) + len(new)) <= limit:
        K[len(chosen) : size], chosen = gram_rows(new), np.append(chosen, new)
        inner, solved = K[:size].take(chosen, axis=1), True
        for k, (y, offset) in enumerate(zip(signs[chosen].T, offsets[chosen].T, strict=True)):
            alpha, bias[k], converged = solve_kernel_svm(
                inner, y, cost[chosen], offset=offset, alpha=y * dual[chosen, k], tol=tol
            )
            dual[chosen, k], solved = alpha * y, solved and converged
        margins = signs * (K[:size].T @ dual[chosen] + bias + offsets)
        shortfall = (1 - margins).max(axis=1) * (cost > 0)
        shortfall[chosen] = 0
        wrong = np.flatnonzero(shortfall > tol / 2)
        if not len(wrong):
            return dual, bias, solved
        new = wrong[np.argsort(-shortfall[wrong], kind="stable")[: size // 2]]
    return dual, bias, False
