"""A weighted mean of cosines."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from vistransfer._typing import Array
from vistransfer.exceptions import InputError
from vistransfer.metric._base import PairClassifier
from vistransfer.metric._cosine import Cosine
from vistransfer.metric._indexed import IndexedPairs


class CosineBlend(PairClassifier):
    """The weighted mean of several cosines, each in its own space or on its own columns.

    Parameters
    ----------
    members : sequence of pair estimators, default=None
        Each scores a pair by the dot product of its `transform`, as :class:`Cosine` does. None is
        one centred cosine.
    weights : sequence of float, default=None
        Each member's weight. None is equal weights.
    columns : sequence of (start, stop), default=None
        The features that each member sees. None is all of them.

    Attributes
    ----------
    members_ : list of pair estimators
        The fitted copies of `members`.
    weights_ : ndarray of shape (n_members,)
        The weights, scaled to sum to 1.
    columns_ : list of (start, stop)
        The features that each member sees.
    threshold_ : float
        A pair is "same" when `pair_score` is above this.
    slope_ : float
        Turns the score's distance above `threshold_` into the log-odds of "same".
    classes_ : ndarray of shape (2,)
        The labels for "not same" and "same", as `y` gave them.
    """

    _takes_index = True

    def __init__(
        self,
        *,
        members: Sequence[Any] | None = None,
        weights: Sequence[float] | None = None,
        columns: Sequence[tuple[int, int]] | None = None,
    ) -> None:
        self.members = members
        self.weights = weights
        self.columns = columns

    def _fit(self, pairs: IndexedPairs, same: Array) -> None:
        members = self.members or [Cosine(center=True)]
        weights = np.ones(len(members)) if self.weights is None else np.array(self.weights, float)
        self.columns_ = list(self.columns or [(0, pairs.shape[2])] * len(members))
        if not len(members) == len(weights) == len(self.columns_) or weights.min() <= 0:
            raise InputError("each member needs one positive weight and one range of columns")
        self.weights_ = weights / weights.sum()
        self.members_ = [
            clone(member).fit(pairs.columns(start, stop), same)
            for member, (start, stop) in zip(members, self.columns_, strict=True)
        ]

    def _pair_score(self, pairs: IndexedPairs) -> Array:
        parts = zip(self.members_, self.columns_, strict=True)
        return self.weights_ @ [member.pair_score(pairs.columns(*span)) for member, span in parts]

    def transform(self, X: ArrayLike) -> Array:
        """Unit vectors whose dot products are the scores."""
        rows, parts = self._check_rows(X), zip(self.members_, self.columns_, strict=True)
        mapped = [member.transform(rows[:, start:stop]) for member, (start, stop) in parts]
        return np.hstack([w**0.5 * Z for w, Z in zip(self.weights_, mapped, strict=True)])
