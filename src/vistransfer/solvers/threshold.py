"""From one score to a decision or a probability."""

import numpy as np
from scipy.special import expit

from vistransfer._typing import Array


def svm_1d(scores: Array, positive: Array, cost: float = 1.0) -> tuple[float, float]:
    """Minimise ``w^2 / 2 + cost * sum(hinge(y (w s + b)))`` over ``w >= 0`` and b, exactly.

    With the best b, the loss pairs the k-th lowest positive with the k-th highest negative and
    charges ``max(0, 2 - w gap_k)``, which leaves a search along the sorted gaps.
    """
    rising, falling = np.sort(scores[positive]), np.sort(scores[~positive])[::-1]
    n_matched = min(len(rising), len(falling))
    gaps = rising[:n_matched] - falling[:n_matched]
    kinks = np.divide(2, gaps, out=np.full(n_matched, np.inf), where=gaps > 0)
    weight = max(np.minimum(cost * np.cumsum(gaps), kinks).max(), 0.0)
    bias_kinks = np.sort(np.where(positive, 1.0, -1.0) - weight * scores)
    return float(weight), float(bias_kinks[len(rising) - 1 : len(rising) + 1].mean())


def best_cut(scores: Array, positive: Array) -> float:
    """The threshold between two distinct scores above which "positive" is most often right."""
    values, position = np.unique(scores, return_inverse=True)
    if len(values) == 1:
        return float(values[0])
    gain = np.cumsum(np.bincount(position, np.where(positive, -1.0, 1.0)))[:-1]
    return float(values[gain.argmax() : gain.argmax() + 2].mean())


def svm_threshold(scores: Array, positive: Array, cost: float = 1.0) -> float:
    """The boundary of a linear SVM on the standardised score, or the best cut if it finds none."""
    centre, spread = scores.mean(), scores.std() or 1.0
    weight, bias = svm_1d((scores - centre) / spread, positive, cost)
    return float(centre - spread * bias / weight) if weight > 1e-9 else best_cut(scores, positive)


def fit_sigmoid(
    scores: Array, positive: Array, *, centre: float | None = None
) -> tuple[float, float]:
    """Platt's scaling: the slope and centre of ``p = sigmoid(slope * (score - centre))``.

    Both outcomes get equal total weight, so p assumes an even chance beforehand. The slope is
    positive: a calibration never reverses a ranking. A given `centre` is held fixed.
    """
    n_positive, n_negative = positive.sum(), (~positive).sum()
    # Targets short of 0 and 1 keep the slope finite when the scores are separable.
    certainty = 1 - 1 / (min(n_positive, n_negative) + 2)
    targets = np.where(positive, certainty, 1 - certainty)
    weights = np.where(positive, 0.5 / n_positive, 0.5 / n_negative)
    origin, spread = float(weights @ scores) if centre is None else centre, scores.std() or 1.0
    design = np.c_[(scores - origin) / spread, np.full(len(scores), float(centre is None))]

    coef = np.zeros(2)
    for _ in range(100):
        p = expit(design @ coef)
        hessian = design.T @ (design * (weights * p * (1 - p))[:, None]) + 1e-12 * np.eye(2)
        step = np.linalg.solve(hessian, design.T @ (weights * (targets - p)))
        coef += step / max(1.0, np.abs(step).max())
        if np.abs(step).max() < 1e-9:
            break
    if coef[0] < 1e-3:
        return float(1e-3 / spread), origin
    return float(coef[0] / spread), float(origin - spread * coef[1] / coef[0])


def calibration_bins(
    probabilities: Array, positive: Array, n_bins: int = 10
) -> tuple[Array, Array, Array]:
    """Each occupied bin's share of the rows, its mean probability and its share of positives.

    Both outcomes get equal total weight, since the probabilities assume an even chance.
    """
    weights = 1 / np.bincount(positive.astype(int))[positive.astype(int)]
    bins = np.minimum(probabilities * n_bins, n_bins - 1).astype(int)
    mass, predicted, observed = (
        np.bincount(bins, weights * values) for values in (1, probabilities, positive)
    )
    used = mass > 0
    return mass[used] / mass.sum(), predicted[used] / mass[used], observed[used] / mass[used]
