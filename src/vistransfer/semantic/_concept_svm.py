"""The linear SVM behind each axis of a semantic space, with its cost cross-validated."""

from collections.abc import Iterator, Sequence

import numpy as np

from vistransfer._typing import Array
from vistransfer.solvers.svm import solve_kernel_svm, solve_linear_svm

_MOST_ROWS_FOR_GRAM = 5000
_FOLDS = 5


class ConceptTrainer:
    """Trains many SVMs on subsets of one matrix, sharing its Gram matrix while that is small."""

    def __init__(self, X: Array, costs: Sequence[float]) -> None:
        self.mean = X.mean(axis=0)
        self.X = X - self.mean
        self.gram = self.X @ self.X.T if len(X) <= _MOST_ROWS_FOR_GRAM else None
        self.costs = sorted(costs)

    def train(self, positive: Array, negative: Array) -> tuple[Array, float]:
        """The weights and bias that separate two masks of rows. Other rows play no part."""
        rows = np.flatnonzero(positive | negative)
        signs = np.where(positive[rows], 1.0, -1.0)
        # Costs are relative to the spread of the rows, so the grid suits any units.
        unit = self.X[rows].var(axis=0).sum() or 1.0
        costs = np.divide(self.costs, unit)
        best = self._best_cost(rows, signs, costs)
        *_, (weights, bias) = self._path(rows, signs, costs[: best + 1])
        return weights, bias - weights @ self.mean

    def _best_cost(self, rows: Array, signs: Array, costs: Array) -> int:
        n_folds = min(_FOLDS, (signs > 0).sum(), (signs < 0).sum())
        if n_folds < 2 or len(costs) == 1:
            return len(costs) // 2
        fold = np.where(signs > 0, np.cumsum(signs > 0), np.cumsum(signs < 0)) % n_folds
        scores = np.empty((len(costs), len(rows)))
        for held in (fold == k for k in range(n_folds)):
            X_held = self.X[rows[held]]
            for i, (weights, bias) in enumerate(self._path(rows[~held], signs[~held], costs)):
                scores[i, held] = X_held @ weights + bias
        return int(((scores * signs > 0) @ _balance(signs)).round(9).argmax())

    def _path(self, rows: Array, signs: Array, costs: Array) -> Iterator[tuple[Array, float]]:
        """The solution at each of the rising costs, each started from the one before."""
        X, alpha = self.X[rows], None
        gram = None if self.gram is None else self.gram[np.ix_(rows, rows)]
        for cost in costs:
            if gram is None:
                linear = solve_linear_svm(X, signs, cost * _balance(signs), alpha=alpha)
                alpha = linear.alpha
                yield linear.weights, linear.bias
            else:
                dual = solve_kernel_svm(gram, signs, cost * _balance(signs), alpha=alpha)
                alpha = dual.alpha
                yield (alpha * signs) @ X, dual.bias


def _balance(signs: Array) -> Array:
    return len(signs) / (2 * np.where(signs > 0, (signs > 0).sum(), (signs < 0).sum()))
