"""The decision stump of least weighted error."""

import numpy as np

from vistransfer._typing import Array
from vistransfer.solvers.compiling import compiled


def sort_columns(X: Array) -> Array:
    """For each feature, as a row, the order of X's rows. Boosting needs it only once."""
    order = np.empty(X.shape[::-1], dtype=np.uint32)
    for feature, column in enumerate(X.T):
        order[feature] = np.argsort(column, kind="stable")
    return order


def best_stump(X: Array, order: Array, signed_weights: Array) -> tuple[Array, float]:
    """The hyperplane across one feature, or the constant, whose sign errs on the least weight."""
    feature, threshold, polarity = _scan(X, order, np.ascontiguousarray(signed_weights))
    weights = np.zeros(X.shape[1])
    if feature < 0:
        return weights, polarity
    weights[feature] = polarity
    return weights, -polarity * threshold


@compiled()
def _scan(X: Array, order: Array, signed_weights: Array) -> tuple[int, float, float]:
    total = signed_weights.sum()
    feature, threshold, edge = -1, 0.0, total
    for j in range(len(order)):
        below, previous = 0.0, X[order[j, 0], j]
        for i in order[j]:
            if signed_weights[i] == 0:
                continue
            # Rounding must not decide between stumps that are equally good.
            if abs(total - 2 * below) > abs(edge) * (1 + 1e-9) and X[i, j] > previous:
                feature, threshold, edge = j, (previous + X[i, j]) / 2, total - 2 * below
            below, previous = below + signed_weights[i], X[i, j]
    return feature, threshold, 1.0 if edge > 0 else -1.0
