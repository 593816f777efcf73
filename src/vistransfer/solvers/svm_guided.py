"""Support vector regression guided by source scores: the problem of DAM and DSM."""

from collections.abc import Callable
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from vistransfer._typing import Array
from vistransfer.solvers.svm import solve_kernel_svr

_EXHAUSTIVE_SOURCES = 10


class GuidedSolution(NamedTuple):
    dual: Array
    bias: float
    beta: Array
    objective: float


class GuidedProblem(NamedTuple):
    """For weights g on the sources, minimise over w, b, beta and a free value t_i for each row::

        (||w||^2 + ||beta||^2) / 2 + cost * sum_i max(0, |f(x_i) - t_i| - epsilon)
            + label_weight / 2 * sum_labelled (t_i - signs_i)^2
            + sum_s g_s / 2 * sum_unlabelled (t_i - scores_is)^2

    ``f(x) = w'phi(x) + b + beta'scores(x)``, where beta is 0 unless `use_scores` and g_s > 0.
    `signs` is 0 on an unlabelled row.
    """

    K: Array
    signs: Array
    scores: Array
    cost: float
    epsilon: float
    label_weight: float
    use_scores: bool = False
    tol: float = 1e-3

    def disagreement(self, g: Array) -> float:
        """What the sources' scatter about their mean costs: a lower bound on the objective."""
        scores = self.scores[self.signs == 0]
        mean = scores @ g / (g.sum() or 1)
        return float(np.square(scores - mean[:, None]).sum(axis=0) @ g / 2)

    def solve(self, g: Array) -> GuidedSolution:
        """Eliminating t leaves a plain regression, with a larger diagonal."""
        total = g.sum()
        rows = np.flatnonzero((self.signs != 0) | (total > 0))
        signs, scores = self.signs[rows], self.scores[rows]
        targets = np.where(signs != 0, signs, scores @ g / (total or 1))
        features = scores * ((g > 0) & self.use_scores)
        K = self.K[np.ix_(rows, rows)]
        if self.use_scores:
            K += features @ features.T
        K[np.diag_indices_from(K)] += 1 / np.where(signs != 0, self.label_weight, total)
        a, bias, _ = solve_kernel_svr(K, targets, self.cost, self.epsilon, tol=self.tol)
        value = targets @ a - a @ K @ a / 2 - self.epsilon * np.abs(a).sum()
        dual = np.zeros(len(self.K))
        dual[rows] = a
        return GuidedSolution(dual, bias, a @ features, float(value) + self.disagreement(g))


def select_sources(
    problem: GuidedProblem, candidates: list[int], weight: float, min_size: int
) -> tuple[Array, GuidedSolution]:
    """The subset of `candidates`, as a mask, whose objective is lowest when each has `weight`.

    The search is exact up to ten candidates. Beyond that it adds, drops or swaps one at a time.
    """
    min_size = min(min_size, len(candidates))

    def mask(subset: frozenset[int]) -> Array:
        return np.isin(np.arange(problem.scores.shape[1]), list(subset))

    solve: Callable[[frozenset[int]], GuidedSolution] = cache(
        lambda subset: problem.solve(weight * mask(subset))
    )

    def best_of(subsets: list[frozenset[int]]) -> frozenset[int]:
        bounds = [problem.disagreement(weight * mask(subset)) for subset in subsets]
        best = subsets[int(np.argmin(bounds))]
        for index in np.argsort(bounds, kind="stable"):
            if bounds[index] >= solve(best).objective:
                break
            if solve(subsets[index]).objective < solve(best).objective:
                best = subsets[index]
        return best

    if len(candidates) <= _EXHAUSTIVE_SOURCES:
        sizes = range(min_size, len(candidates) + 1)
        best = best_of([frozenset(s) for size in sizes for s in combinations(candidates, size)])
        return mask(best), solve(best)
    best = best_of([frozenset(s) for s in combinations(candidates, min(min_size, 2))])
    while True:
        toggled = [best ^ {s} for s in candidates]
        if len(best) < min_size:
            best = best_of([subset for subset in toggled if subset > best])
            continue
        swapped = [best ^ {old, new} for old in best for new in candidates if new not in best]
        better = best_of([best, *(s for s in toggled + swapped if len(s) >= min_size)])
        if solve(better).objective >= solve(best).objective:
            return mask(best), solve(best)
        best = better
