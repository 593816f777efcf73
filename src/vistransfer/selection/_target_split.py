"""Cross-validation across domains: on the target's labels, or without them."""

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
        The number of folds.
    target : str, default="target"
        The target's name in `domain`.
    random_state : int, default=0
        Deals the rows into the folds.

    Examples
    --------
    >>> from sklearn.model_selection import cross_val_score
    >>> from vistransfer import stack_domains
    >>> from vistransfer.classifier import Pooled
    >>> from vistransfer.selection import TargetKFold
    >>> studio, street = ([[0], [9]], [0, 1]), ([[1], [2], [7], [8], [5]], [0, 0, 1, 1, None])
    >>> X, y, domain = stack_domains({"studio": studio, "target": street})
    >>> cross_val_score(Pooled(), X, y, cv=TargetKFold(domain, 2), params={"domain": domain})
    array([1., 1.])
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
        """The number of folds.

        Parameters
        ----------
        X, y, groups : object, default=None
            Not used; scikit-learn passes them.
        """
        return self.n_splits

    def split(
        self, X: Any, y: ArrayLike, groups: ArrayLike | None = None
    ) -> Iterator[tuple[Array, Array]]:
        """Yield the indices of each fold's training rows and test rows.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            Not used.
        y : array-like of shape (n_rows,)
            Each row's class, or None or NaN if it has none.
        groups : array-like of shape (n_rows,), default=None
            Rows that share a value are held out together.
        """
        check_number("n_splits", self.n_splits, 2, integer=True)
        codes, domain = encode_labels(y)[1], np.asarray(self.domain, dtype=object)
        if domain.shape != codes.shape:
            raise InputError(f"y has {len(codes)} rows but domain has {domain.size}")
        for test in self._tests(codes, domain == self.target, groups):
            yield np.setdiff1d(np.arange(len(codes)), test), test

    def _tests(self, codes: Array, is_target: Array, groups: ArrayLike | None) -> list[Array]:
        return self._deal(np.where(is_target, codes, UNLABELLED), groups, "labelled target")

    def _deal(self, codes: Array, groups: ArrayLike | None, kind: str) -> list[Array]:
        folds = deal_folds(codes, self.n_splits, groups, self.random_state)
        if len(folds) < self.n_splits:
            raise InputError(
                f"the {kind} rows fill {len(folds)} of {self.n_splits} folds; a class "
                "needs two examples, in different groups, for one to be held out"
            )
        return folds


class DomainKFold(TargetKFold):
    """Folds over the labelled source rows and the unlabelled target rows. Other rows always train.

    It is for the scorers that need no target labels, such as `importance_weighted_score`. They
    tell the domains apart by which of a fold's rows have a label.

    Parameters
    ----------
    domain : array-like of shape (n_rows,)
        Each row's domain.
    n_splits : int, default=3
        The number of folds.
    target : str, default="target"
        The target's name in `domain`.
    random_state : int, default=0
        Deals the rows into the folds.

    Examples
    --------
    >>> from vistransfer.selection import DomainKFold
    >>> y, domain = ["run", "run", None, None], ["studio", "studio", "target", "target"]
    >>> [test.tolist() for _, test in DomainKFold(domain, n_splits=2).split(None, y)]
    [[1, 3], [0, 2]]
    """

    def _tests(self, codes: Array, is_target: Array, groups: ArrayLike | None) -> list[Array]:
        unlabelled = np.where(is_target & (codes == UNLABELLED), 0, UNLABELLED)
        source = self._deal(np.where(is_target, UNLABELLED, codes), groups, "labelled source")
        target = self._deal(unlabelled, groups, "unlabelled target")
        return [np.union1d(*rows) for rows in zip(source, target, strict=True)]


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
