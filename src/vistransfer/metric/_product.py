"""A linear SVM on the element-wise product of a pair."""

import numpy as np

from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.metric._base import PairClassifier
from vistransfer.solvers.svm import solve_linear_svm


class ProductSVM(PairClassifier):
    """Scores a pair by ``w'(a * b)``, with w from a linear SVM. Cheap at any width.

    Parameters
    ----------
    C : float, default=1.0
        The SVM's cost, for products scaled to unit total variance.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        The weights w.
    threshold_ : float
        A pair is "same" when `pair_score` is above this.
    slope_ : float
        Turns the score's distance above `threshold_` into the log-odds of "same".
    classes_ : ndarray of shape (2,)
        The labels for "not same" and "same", as `y` gave them.
    """

    def __init__(self, *, C: float = 1.0) -> None:
        self.C = C

    def _fit(self, pairs: Array, same: Array) -> None:
        check_number("C", self.C, positive=True)
        products = pairs.prod(axis=1)
        products -= products.mean(axis=0)
        unit = np.sqrt(products.var(axis=0).sum()) or 1.0
        products /= unit
        self.coef_ = solve_linear_svm(products, np.where(same, 1.0, -1.0), self.C).weights / unit

    def _pair_score(self, pairs: Array) -> Array:
        return pairs.prod(axis=1) @ self.coef_
