"""Cross-validation that holds out target rows only."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import BaseCrossValidator

from vistransfer._domains import UNLABELLED, encode_labels
from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.exceptions import InputError


class TargetKFold(BaseCrossValidator):
    """Folds over the labelled target rows. Source rows and unlabelled rows always train.

    Each class is spread evenly over the folds, and rows that share a value of `groups` are held out
    together. A row is not tested if holding it out would leave its class no target example.

    Parameters
    ----------
    domain : array-like of shape (n_rows,)
        Each row's domain.
    n_splits : int, default=3
    target : str, default="target"
    random_state : int, default=0

    Examples
    --------
    >>> search = GridSearchCV(estimator, grid, cv=TargetKFold(domain))  # doctest: +SKIP
    >>> search.fit(X, y, domain=domain)  # doctest: +SKIP
    """

    def __init__(
        self,
        domain: ArrayLike,
        n_splits: int = 3,
        *,
        target: str = "target",
        random_state: int | None = 0,
    ) -> None:
        self.domain = domain
        self.n_splits = n_splits
        self.target = target
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of folds."""
        return self.n_splits

    def split(
        self, X: Any, y: ArrayLike, groups: ArrayLike | None = None
    ) -> Iterator[tuple[Array, Array]]:
        """Yield the indices of each fold's training rows and test rows."""
        check_number("n_splits", self.n_splits, 2, integer=True)
        codes, domain = encode_labels(y)[1], np.asarray(self.domain, dtype=object)
        if domain.shape != codes.shape:
            raise InputError(f"y has {len(codes)} rows but domain has {domain.size}")
        codes[domain != self.target] = UNLABELLED
        folds = deal_folds(codes, self.n_splits, groups, self.random_state)
        if len(folds) < self.n_splits:
            raise InputError(
                f"the labelled target rows fill {len(folds)} of {self.n_splits} folds; a class "
                "needs two examples, in different groups, for one to be held out"
            )
        for test in folds:
            yield np.setdiff1d(np.arange(len(codes)), test), test


def deal_folds(
    codes: Array, n_splits: int, groups: ArrayLike | None = None, seed: int | None = 0
) -> list[Array]:
    """The rows of up to `n_splits` folds, dealt out class by class. None is empty."""
    rows = np.flatnonzero(codes != UNLABELLED)
    units = np.arange(len(rows))
    if groups is not None:
        group = encode_labels(groups)[1][rows]
        units = np.where(group == UNLABELLED, units, len(rows) + group)
    _, first, units = np.unique(units, return_index=True, return_inverse=True)
    order = np.lexsort((np.random.default_rng(seed).random(len(first)), codes[rows[first]]))
    fold = (np.argsort(order) % n_splits)[units]
    folds = [
        rows[(fold == k) & np.isin(codes[rows], codes[rows[fold != k]])] for k in range(n_splits)
    ]
    return [test for test in folds if len(test)]
