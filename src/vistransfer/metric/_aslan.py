"""Twelve similarities of two histograms, combined by a linear SVM."""

import numpy as np
from scipy.special import entr

from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.exceptions import InputError
from vistransfer.metric._base import PairClassifier
from vistransfer.solvers.linalg import row_dots
from vistransfer.solvers.svm import solve_linear_svm

MEASURES = (
    "product",
    "root-product",
    "root-bhattacharyya",
    "cosine",
    "euclidean",
    "hellinger",
    "manhattan",
    "chi-square",
    "root-chi-square",
    "intersection",
    "jaccard",
    "jensen-shannon",
)
_BLOCK_VALUES = 2**16


class SimilaritySVM(PairClassifier):
    """A linear SVM on twelve similarities of a pair, in the style of the ASLAN baseline.

    After Kliper-Gross, Hassner and Wolf (TPAMI 2012); the list of measures is a reconstruction.
    They are the dot product and its root, the root of the Bhattacharyya coefficient, the cosine,
    the Euclidean, Hellinger and Manhattan distances, chi-square and its root, intersection,
    intersection over union, and the Jensen-Shannon divergence. They are meant for histograms: a
    signed vector counts as two, its positive part and its negative part.

    Parameters
    ----------
    n_channels : int, default=1
        The features are this many descriptors of equal width, each measured by itself.
    C : float, default=1.0
        The SVM's cost, for standardised measures.

    Attributes
    ----------
    coef_ : ndarray of shape (n_channels, 12)
        The weight of each measure, in the order above.
    threshold_ : float
        A pair is "same" when `pair_score` is above this.
    slope_ : float
        Turns the score's distance above `threshold_` into the log-odds of "same".
    classes_ : ndarray of shape (2,)
        The labels for "not same" and "same", as `y` gave them.
    """

    def __init__(self, *, n_channels: int = 1, C: float = 1.0) -> None:
        self.n_channels = n_channels
        self.C = C

    def _fit(self, pairs: Array, same: Array) -> None:
        check_number("n_channels", self.n_channels, 1, integer=True)
        check_number("C", self.C, positive=True)
        if pairs.shape[2] % self.n_channels:
            raise InputError(f"{pairs.shape[2]} features are not {self.n_channels} equal channels")
        weights = weigh_measures(_by_channel(pairs, self.n_channels), same, self.C)
        self.coef_ = weights.reshape(self.n_channels, len(MEASURES))

    def _pair_score(self, pairs: Array) -> Array:
        return _by_channel(pairs, len(self.coef_)) @ self.coef_.ravel()


def similarities(pairs: Array) -> Array:
    """Each pair's `MEASURES`, shape (n_pairs, 12)."""
    step = max(_BLOCK_VALUES // pairs.shape[2], 1)
    blocks = (pairs[start : start + step].astype(float) for start in range(0, len(pairs), step))
    return np.vstack([_measure(block) for block in blocks])


def weigh_measures(measures: Array, same: Array, cost: float = 1.0) -> Array:
    """The weights that a linear SVM on the standardised columns gives to the raw ones."""
    spread = np.where(np.ptp(measures, axis=0) > 0, measures.std(axis=0), np.inf)
    standard = (measures - measures.mean(axis=0)) / spread
    return solve_linear_svm(standard, np.where(same, 1.0, -1.0), cost).weights / spread


def _by_channel(pairs: Array, n_channels: int) -> Array:
    return np.hstack([similarities(part) for part in np.split(pairs, n_channels, axis=2)])


def _measure(pairs: Array) -> Array:
    if (pairs < 0).any():
        pairs = np.maximum(np.concatenate([pairs, -pairs], axis=2), 0)
    a, b = pairs[:, 0], pairs[:, 1]
    total, gap, root_a, root_b = a + b, np.abs(a - b), np.sqrt(a), np.sqrt(b)
    product, overlap = row_dots(a, b), np.minimum(a, b).sum(axis=1)
    chi_square = row_dots(gap, _ratio(gap, total))
    return np.column_stack(
        [
            product,
            np.sqrt(product),
            np.sqrt(row_dots(root_a, root_b)),
            _ratio(product, np.sqrt(row_dots(a, a) * row_dots(b, b))),
            np.linalg.norm(gap, axis=1),
            np.linalg.norm(root_a - root_b, axis=1),
            gap.sum(axis=1),
            chi_square,
            np.sqrt(chi_square),
            overlap,
            _ratio(overlap, total.sum(axis=1) - overlap),
            (entr(total / 2) - (entr(a) + entr(b)) / 2).sum(axis=1),
        ]
    )


def _ratio(top: Array, bottom: Array) -> Array:
    return top / np.where(bottom > 0, bottom, 1)
