"""Weak learners for boosting, and AdaBoost over them."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.utils.validation import has_fit_parameter

from vistransfer._domains import canonical_order
from vistransfer._typing import Array
from vistransfer.classifier._machine import KernelRows, Machines
from vistransfer.classifier._sources import own_scores
from vistransfer.exceptions import InputError
from vistransfer.solvers.stumps import best_stump, sort_columns

_LEAST_ERROR = 1e-10


class Plane(NamedTuple):
    """A linear SVM or a stump."""

    weights: Array
    bias: float

    def decision_function(self, X: Array) -> Array:
        return X @ self.weights + self.bias


class Member(NamedTuple):
    """A weak classifier, its vote, and the index of the source that it came from.

    The classifier is a `Plane` or a fitted estimator. A negative vote reverses it.
    """

    model: Any
    vote: float = 1.0
    source: int = 0


class WeakLearner:
    """Fits stumps, linear SVMs or copies of an estimator to the same rows, as weights change."""

    def __init__(self, X: Array, kind: Any, C: float | None, seed: int | None) -> None:
        self.X, self.kind, self.rng = X, kind, np.random.default_rng(seed)
        self._by_content = canonical_order(X)  # so that the draws do not depend on the labels
        if kind == "stump":
            self._order = sort_columns(X)
        elif kind == "svm":
            self._rows = KernelRows(X)
            self._cost = self._rows.cost(C, 1.0)
            self._starts: dict[Hashable, Machines] = {}
        elif not (hasattr(kind, "get_params") and is_classifier(kind)):
            raise InputError(f"learner must be svm, stump or a classifier; got {kind!r}")
        elif C is not None:
            raise InputError('C is for learner="svm"; give the learner its own options')

    def fit(self, signs: Array, weights: Array, series: Hashable = 0) -> tuple[Any, Array]:
        """A model and its scores on the rows. SVMs in one `series` start from the last."""
        if self.kind == "stump":
            stump = Plane(*best_stump(self.X, self._order, signs * weights / weights.sum()))
            return stump, np.where(stump.decision_function(self.X) >= 0, 1.0, -1.0)
        weights = weights / weights[weights > 0].mean()
        if self.kind != "svm":
            model = self._fit_copy(signs, weights)
            return model, member_scores(model, self.X)
        start = self._starts.get(series)
        machines = self._rows.solve(signs[:, None], self._cost * weights, start=start)
        self._starts[series] = machines
        planes, biases = self._rows.hyperplanes(machines)
        return Plane(planes[0], biases[0]), self.X @ planes[0] + biases[0]

    def _fit_copy(self, signs: Array, weights: Array) -> Any:
        model = clone(self.kind)
        if model.get_params(deep=False).get("random_state", 0) is None:
            model.set_params(random_state=int(self.rng.integers(2**31)))
        if has_fit_parameter(model, "sample_weight"):
            rows = np.flatnonzero(weights)
            return model.fit(self.X[rows], signs[rows], sample_weight=weights[rows])
        rows = np.repeat(np.arange(len(signs)), self.resample(signs, weights))
        return model.fit(self.X[rows], signs[rows])

    def resample(self, signs: Array, weights: Array) -> Array:
        """How often each row is drawn, in proportion to its weight. Both sides are drawn."""
        rows, counts = self._by_content[weights[self._by_content] > 0], np.zeros(len(signs), int)
        counts[rows] = self.rng.multinomial(len(rows), weights[rows] / weights.sum())
        for side in (signs > 0, signs < 0):
            if not counts[side].any():
                counts[np.argmax(weights * side)] += 1
        return counts


def member_scores(model: Any, X: Array) -> Array:
    """A weak classifier's score for each row: positive for the label +1."""
    if hasattr(model, "decision_function") or hasattr(model, "predict_proba"):
        return own_scores(model, X)[:, 0]
    return model.predict(X)


def mistakes(scores: Array, signs: Array) -> Array:
    """Where the sign of a score is wrong."""
    return (scores >= 0) != (signs > 0)


def odds(error: float, least: float = _LEAST_ERROR) -> float:
    """``(1 - error) / error``, kept finite for a member that is always right or always wrong."""
    return max(1 - error, least) / max(error, least)


def balanced(signs: Array, weights: Array) -> Array:
    """The weights, scaled so that each side has half of a total of 1."""
    totals = np.bincount(signs > 0, weights, minlength=2)
    return weights / (2 * totals[(signs > 0).astype(int)])


def adaboost(learner: WeakLearner, signs: Array, weights: Array, n_rounds: int) -> list[Member]:
    """AdaBoost by resampling, from these weights.

    An SVM makes no error on a source that it sees whole, which would end the boosting with one
    member. On a sample it does, and so each round gives a different member.
    """
    first = weights = balanced(signs, weights)
    members = []
    for _ in range(n_rounds):
        model, scores = learner.fit(signs, learner.resample(signs, weights).astype(float))
        wrong = mistakes(scores, signs)
        if (error := float(weights @ wrong)) >= 0.5 - 1e-9:
            weights = first
            continue
        ratio = odds(error, 0.5 / np.count_nonzero(first))
        members.append(Member(model, np.log(ratio) / 2))
        weights = weights * np.where(wrong, ratio, 1)
        weights /= weights.sum()
    return members
