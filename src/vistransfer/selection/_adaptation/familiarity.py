"""Which rows look like no known class."""

from typing import Any, TypeAlias

import numpy as np
from scipy.special import bdtrc

from vistransfer._typing import Array
from vistransfer.selection._adaptation.evidence import Evidence
from vistransfer.selection._adaptation.smoothing import some_rows
from vistransfer.solvers.kernels import nearest_rows, squared_distances
from vistransfer.solvers.linalg import row_dots

Familiar: TypeAlias = dict[str, Any]

# Of rows of known classes: the share beyond the radius, and a share of them worth a warning
# (benchmarks/adapt_harm.py).
_FALSE_ALARMS, _WORTH_SAYING = 0.02, 0.1
_LEAST_ROWS, _MOST_ROWS = 10, 3000


def fit_familiar(evidence: Evidence) -> Familiar | None:
    """The class means, and the squared distance from all of them at which a row is a stranger.

    That radius holds nearly all labelled rows, each left out of its own mean. In another domain
    all rows lie further out, so it grows to midway between the target's closer rows and a labelled
    row's distance from the nearest class that is not its own. None if labelled rows are too few.
    """
    means, counts = evidence.class_means
    X, codes = evidence.labelled_sample(_MOST_ROWS)
    X, codes = X[counts[codes] > 1], codes[counts[codes] > 1]
    if len(X) < _LEAST_ROWS or not counts.all():
        return None
    distances, own = squared_distances(X, means), (np.arange(len(X)), codes)
    left_out = distances[own] * (counts[codes] / (counts[codes] - 1)) ** 2
    distances[own] = np.inf
    foreign = distances.min(axis=1)
    radius = np.quantile(np.minimum(left_out, foreign), 1 - _FALSE_ALARMS)
    target = evidence.X[some_rows(len(evidence.X), _MOST_ROWS, evidence.seed)]
    closer = min(np.quantile(_distances(target, means), 0.25), np.median(foreign))
    return {"means": means, "radius": float(max(radius, (closer + np.median(foreign)) / 2))}


def are_strangers(familiar: Familiar, X: Array) -> Array:
    """A mask of the rows that lie beyond the radius of every class."""
    return _distances(X, familiar["means"]) > familiar["radius"]


def stranger_note(strangers: Array) -> str | None:
    """A sentence, if more rows are strangers than false alarms would explain."""
    count, n_rows = int(strangers.sum()), len(strangers)
    if count < _WORTH_SAYING * n_rows or bdtrc(count - 1, n_rows, _FALSE_ALARMS) > 0.05:
        return None
    return (
        f"{count} of {n_rows} rows look like none of the model's classes, yet each gets one. They "
        "may be of another class, or from another kind of footage."
    )


def _distances(X: Array, means: Array) -> Array:
    offsets = X - means[nearest_rows(X, means)[:, 0]]
    return row_dots(offsets, offsets)
