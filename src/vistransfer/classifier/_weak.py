"""Weak learners for boosting, and AdaBoost over them. Each is the sign of a hyperplane."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from vistransfer._typing import Array
from vistransfer._validation import check_choice
from vistransfer.classifier._machine import KernelRows, Machines
from vistransfer.solvers.stumps import best_stump, sort_columns

_LEAST_ERROR = 1e-10


class Member(NamedTuple):
    """A weak classifier, its vote, and the index of the source that it came from."""

    weights: Array
    bias: float
    vote: float = 1.0
    source: int = 0


class WeakLearner:
    """Fits stumps or linear SVMs to the same rows under changing weights."""

    def __init__(self, X: Array, kind: str, C: float | None) -> None:
        check_choice("learner", kind, ("svm", "stump"))
        self.X, self._rows = X, KernelRows(X)
        self._order = sort_columns(X) if kind == "stump" else None
        self._cost = self._rows.cost(C, 1.0)
        self._starts: dict[Hashable, Machines] = {}

    def fit(self, signs: Array, weights: Array, series: Hashable = 0) -> tuple[Member, Array]:
        """A member and its scores on the rows. Fits in one `series` start from the last."""
        if self._order is not None:
            plane, bias = best_stump(self.X, self._order, signs * weights / weights.sum())
            return Member(plane, bias), np.where(self.X @ plane + bias >= 0, 1.0, -1.0)
        cost = self._cost * weights / weights[weights > 0].mean()
        machines = self._rows.solve(signs[:, None], cost, start=self._starts.get(series))
        self._starts[series] = machines
        planes, biases = self._rows.hyperplanes(machines)
        return Member(planes[0], biases[0]), self.X @ planes[0] + biases[0]


def mistakes(scores: Array, signs: Array) -> Array:
    """Where the sign of a score is wrong."""
    return (scores >= 0) != (signs > 0)


def odds(error: float) -> float:
    """``(1 - error) / error``, kept finite for a member that is always right or always wrong."""
    return max(1 - error, _LEAST_ERROR) / max(error, _LEAST_ERROR)


def adaboost(learner: WeakLearner, signs: Array, rows: Array, n_rounds: int) -> list[Member]:
    """AdaBoost on the rows in the mask `rows`."""
    weights, members = rows / rows.sum(), []
    for _ in range(n_rounds):
        member, scores = learner.fit(signs, weights)
        wrong = mistakes(scores, signs)
        error = weights @ wrong
        if error >= 0.5 - 1e-9:
            break
        members.append(member._replace(vote=np.log(odds(error)) / 2))
        if error == 0:
            break
        weights = weights * np.where(wrong, odds(error), 1)
        weights /= weights.sum()
    return members
