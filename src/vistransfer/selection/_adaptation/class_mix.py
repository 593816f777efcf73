"""Telling a target whose classes are uneven from one whose features have moved.

Both shift the target's mean, and only the second should be subtracted.
"""

import numpy as np
from scipy.optimize import nnls

from vistransfer._typing import Array
from vistransfer.selection._adaptation.smoothing import (
    neighbour_agreement,
    neighbour_count,
    neighbour_graph,
    votes,
)
from vistransfer.solvers.linalg import row_dots, unit_rows

# Set on image, digit and text data with even and with thinned classes: benchmarks/adapt_safety.py.
_CLEAR_LOSS, _SLIGHT_LOSS, _SHIFT_ALONG_CLASSES = 0.045, 0.015, 0.12


def estimate_class_mix(X: Array, layout: Array, directions: Array) -> Array:
    """The target's class shares.

    X holds target rows and `layout` the sources' class means, both about the sources' centre and
    in units of their spread. `directions` are the weights of a linear classifier of such rows.

    The mix is plainly uneven if subtracting the target's mean makes neighbouring rows disagree
    more, above all when that mean lies along the differences between classes. Otherwise the
    predicted shares are trusted over even ones as far as neighbours agree.
    """
    mean, size = X.mean(axis=0), row_dots(layout, layout).mean()
    centred, even = X - mean, np.full(len(layout), 1 / len(layout))
    if size < 1e-12:
        return even

    def predicted(shares: Array) -> Array:
        for _ in range(3):
            shares = votes((centred + shares @ layout) @ directions.T).mean(axis=0)
        return shares

    stiffness = 1e3 * np.sqrt(size)  # one heavy equation makes the shares sum to 1
    system = np.vstack([layout.T, np.full(len(layout), stiffness)])
    fitted = nnls(system, np.append(mean, stiffness), maxiter=50 * len(layout))[0]
    along_classes = np.sum((fitted @ layout) ** 2) > _SHIFT_ALONG_CLASSES * size

    graph = neighbour_graph(unit_rows(centred), neighbour_count(len(X), len(layout)))
    before, after = (neighbour_agreement(graph, rows @ directions.T) for rows in (X, centred))
    if before - after > (_SLIGHT_LOSS if along_classes else _CLEAR_LOSS):
        return predicted(fitted)
    trust = max(after, 0) ** 2
    return trust * predicted(even) + (1 - trust) * even
