"""Telling a target whose classes are uneven from one whose features have moved.

Both shift the target's mean, and only the second should be subtracted.
"""

import numpy as np
from scipy.optimize import nnls

from vistransfer._typing import Array
from vistransfer.selection._adaptation.smoothing import (
    Ridge,
    neighbour_agreement,
    neighbour_count,
    neighbour_graph,
    score_spread,
    votes,
)
from vistransfer.solvers.linalg import row_dots, unit_rows

# Set on image, digit and text data, with even classes and with thinned ones.
_CLEAR_LOSS, _SLIGHT_LOSS, _SHIFT_ALONG_CLASSES = 0.045, 0.015, 0.12
_SAY_OF_SOURCES = 0.7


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

    fitted = _nearest_mixture(layout, mean)
    along_classes = np.sum((fitted @ layout) ** 2) > _SHIFT_ALONG_CLASSES * size

    graph = neighbour_graph(unit_rows(centred), neighbour_count(len(X), len(layout)))
    before, after = (neighbour_agreement(graph, rows @ directions.T) for rows in (X, centred))
    if before - after > (_SLIGHT_LOSS if along_classes else _CLEAR_LOSS):
        return predicted(fitted)
    trust = max(after, 0) ** 2
    return trust * predicted(even) + (1 - trust) * even


def mix_from_labels(X: Array, codes: Array, unlabelled: Array, directions: Array) -> Array:
    """The class shares of the `unlabelled` rows, when the rows X have labels of every class.

    The mean of two estimates. The mixture of class means that is nearest to the rows' mean errs
    towards even shares; the count of predicted classes errs away from them.
    """
    members = np.eye(len(directions))[codes]
    members /= members.sum(axis=0)
    centre = np.vstack([X, unlabelled]).mean(axis=0)
    X, unlabelled = unit_rows(X - centre), unit_rows(unlabelled - centre)
    means = members.T @ X
    mixture = _nearest_mixture(means, unlabelled.mean(axis=0))

    X, unlabelled = (unit_rows(rows - means.mean(axis=0)) for rows in (X, unlabelled))
    own, other = unlabelled @ Ridge(X).weights(members), unlabelled @ directions.T
    scores = own / score_spread(own) + _SAY_OF_SOURCES * other / score_spread(other)
    return (mixture + votes(scores).mean(axis=0)) / 2


def _nearest_mixture(means: Array, point: Array) -> Array:
    """The shares, summing to 1, that bring ``shares @ means`` nearest to `point`."""
    stiffness = 1e3 * np.sqrt(row_dots(means, means).mean()) or 1.0  # of the sum's equation
    system = np.vstack([means.T, np.full(len(means), stiffness)])
    return nnls(system, np.append(point, stiffness), maxiter=50 * len(means))[0]
