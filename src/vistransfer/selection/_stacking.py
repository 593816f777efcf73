"""The weights with which held-out rows would blend candidates' class scores."""

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax, softmax

from vistransfer._typing import Array

# In units of log-likelihood. With the first, a weight strays about 0.2 from its prior before any
# row has spoken (benchmarks/adapt.py). The second is worth a few rows (experiment cross-view).
_PULL_TO_PRIOR, _PULL_TO_ZERO = 25.0, 2.0


def stack_weights(
    scores: Array, codes: Array, prior: Array | None = None, importance: Array | None = None
) -> Array:
    """Non-negative weights under which ``sum_m weight_m * scores[m]`` are good log-odds.

    `scores` has shape (n_candidates, n_rows, n_classes), and `codes` holds the true classes. The
    weights minimise the log loss, with rows counted by their `importance`, plus a pull towards a
    multiple of `prior`. So a few rows leave the blend near its prior, and many move it to whichever
    candidates are best. With no `prior`, a slight pull towards zero keeps the weights spread out.
    With one candidate, the weight is the inverse of its temperature.
    """
    n_candidates, n_rows, n_classes = scores.shape
    counts = np.ones(n_rows) if importance is None else importance / importance.mean()
    doubt = 1 / (n_rows + 2)  # keeps the weights finite when no row is wrong
    targets = np.equal.outer(codes, np.arange(n_classes)) * (1 - doubt) + doubt / n_classes

    def loss(weights: Array) -> tuple[float, Array]:
        log_p = log_softmax(np.tensordot(weights, scores, 1), axis=1)
        slopes = (np.exp(log_p) - targets) * counts[:, None]
        return -counts @ np.sum(targets * log_p, axis=1), np.tensordot(scores, slopes, 2)

    if prior is None:
        start = np.full(n_candidates, 1 / n_candidates)
        centre, strength, slope = np.zeros(n_candidates), _PULL_TO_ZERO, 1.0
    else:
        start, centre, strength = prior, prior, _PULL_TO_PRIOR
        slope = minimize_scalar(lambda slope: loss(slope * start)[0], bounds=(0.1, 30)).x

    def objective(weights: Array) -> tuple[float, Array]:
        value, gradient = loss(slope * weights)
        pull = strength * (weights - centre)
        return value + float(pull @ (weights - centre)) / 2, slope * gradient + pull

    weights = minimize(objective, start, jac=True, bounds=[(0, None)] * n_candidates).x
    # If nothing predicts the labels, the ranking is kept and the probabilities go flat.
    return slope * weights if weights.any() else 1e-3 * start


def brier_merit(log_odds: Array, codes: Array) -> Array:
    """Minus half each row's Brier score, from -1 to 0. It ranks on fewer rows than accuracy can."""
    errors = softmax(log_odds, axis=1) - np.equal.outer(codes, np.arange(log_odds.shape[1]))
    return -np.square(errors).sum(axis=1) / 2
