"""The SVM on a learned mixture of Gaussian kernels."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from vistransfer._domains import Domains, check_domains
from vistransfer._typing import Array
from vistransfer._validation import check_number, warn_not_converged
from vistransfer.classifier._base import (
    MARGIN_SHARPNESS,
    ScoreClassifier,
    check_classes,
    labelled_rows,
    one_against_rest,
)
from vistransfer.classifier._machine import DEFAULT_COST
from vistransfer.classifier._sources import shares
from vistransfer.exceptions import InputError
from vistransfer.solvers.kernels import (
    check_gram_size,
    kernel_product,
    median_squared_distance,
    squared_distances,
)
from vistransfer.solvers.mkl import MKLSolution, solve_mkl

BANDWIDTH_FACTORS = (0.25, 0.5, 1.0, 2.0, 4.0)


class SimpleMKL(ScoreClassifier):
    """An SVM that learns its kernel (Rakotomamonjy, Bach, Canu and Grandvalet, JMLR 2008).

    Minimises J(d), the optimal value of the SVM on ``sum_m d_m K_m`` summed over the classes, for
    d in the simplex. The base kernels are Gaussian, each scaled to unit variance in its feature
    space. There is no transfer beyond pooling the labelled rows.

    Parameters
    ----------
    feature_groups : sequence of int, default=None
        The widths of the kinds of feature that stand side by side in X. Each gets its own kernels.
    bandwidth_factors : sequence of float, default=(0.25, 0.5, 1, 2, 4)
        The kernels' bandwidths, as multiples of the median squared distance.
    C : float, default=10.0
        The price of a margin error.
    max_iter : int, default=100
        The most steps on the kernel weights.
    tol : float, default=1e-2
        Stop when the objective is within this fraction of its minimum.
    target : str, default="target"
        The target's name in `domain`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The classes that it predicts, in sorted order.
    kernel_weights_ : ndarray of shape (n_kernels,)
        The weights d: those of the first group's kernels, then those of the next group's.
    bandwidths_ : ndarray of shape (n_kernels,)
        Each kernel is ``exp(-|a - b|^2 / bandwidth)``.
    columns_ : ndarray of shape (n_kernels, 2)
        Where each kernel's features start and stop.
    source_weights_ : ndarray of shape (n_sources,)
        Each source's share of the dual weight on source rows, in the order of their names.
    support_vectors_ : ndarray of shape (n_support, n_features)
        The rows that the scores depend on.
    dual_coef_ : ndarray of shape (n_kernels, n_support, n_problems)
        Each support vector's weight under each kernel.
    intercept_ : ndarray of shape (n_problems,)
        The bias of each binary problem.
    n_iter_ : int
        The steps that were taken on the kernel weights.
    """

    _sharpness = MARGIN_SHARPNESS

    def __init__(
        self,
        *,
        feature_groups: Sequence[int] | None = None,
        bandwidth_factors: Sequence[float] = BANDWIDTH_FACTORS,
        C: float = DEFAULT_COST,
        max_iter: int = 100,
        tol: float = 1e-2,
        target: str = "target",
    ) -> None:
        self.feature_groups = feature_groups
        self.bandwidth_factors = bandwidth_factors
        self.C = C
        self.max_iter = max_iter
        self.tol = tol
        self.target = target

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        domain: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Fit to the rows that have a label.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The training rows.
        y : array-like of shape (n_rows,)
            Each row's class, or None or NaN if it has none.
        domain : array-like of shape (n_rows,), default=None
            Each row's domain. It serves only for `source_weights_`.
        sample_weight : array-like of shape (n_rows,), default=None
            How much each row counts. None counts each once.
        """
        if domain is None:
            rows, codes, weights = labelled_rows(self, X, y, sample_weight)
            members = np.zeros((0, len(rows)), dtype=bool)
        else:
            data = check_domains(self, X, y, domain, sample_weight=sample_weight)
            rows, codes, weights, members = self._labelled(data)
        kernels, scales = self._base_kernels(rows)
        solution = self._mix(kernels, one_against_rest(codes, len(self.classes_)), weights)
        self._keep(rows, members, scales, solution)
        return self

    def _labelled(self, data: Domains) -> tuple[Array, Array, Array, Array]:
        """The labelled rows, their codes and weights, and a mask of them for each source."""
        self.classes_, known = check_classes(self, data.classes), data.is_labelled
        members = np.array(data.source_names)[:, None] == data.domain[known]
        return data.X[known], data.codes[known], data.weights[known], members

    def _base_kernels(self, X: Array) -> tuple[Array, Array]:
        """The kernels on X, and the factor by which each was scaled."""
        groups = np.atleast_1d(X.shape[1] if self.feature_groups is None else self.feature_groups)
        factors = np.atleast_1d(self.bandwidth_factors)
        for width in groups:
            check_number("each of feature_groups", width, 1, integer=True)
        for factor in factors.tolist() or [None]:
            check_number("each of bandwidth_factors", factor, positive=True)
        if groups.sum() != X.shape[1]:
            raise InputError(f"feature_groups add up to {groups.sum()}, not {X.shape[1]} features")
        n_kernels = len(groups) * len(factors)
        advice = f"each of {n_kernels} kernels needs every pair of rows, so use the linear Pooled"
        check_gram_size(len(X), n_kernels * len(X), f"{advice} (pooled), or fewer rows")
        spans = np.column_stack([groups.cumsum() - groups, groups.cumsum()])
        self.columns_ = np.repeat(spans, len(factors), axis=0)
        medians = [median_squared_distance(X[:, start:stop]) for start, stop in spans]
        self.bandwidths_ = np.outer(medians, factors).ravel()
        kernels = np.empty((n_kernels, len(X), len(X)))
        for m, (start, stop) in enumerate(self.columns_):
            if m % len(factors) == 0:
                distances = squared_distances(X[:, start:stop], X[:, start:stop])
            np.exp(distances / -self.bandwidths_[m], out=kernels[m])
        variances = 1 - kernels.mean(axis=(1, 2))
        scales = 1 / np.where(variances > 1e-12, variances, 1)
        kernels *= scales[:, None, None]
        return kernels, scales

    def _mix(self, kernels: Array, signs: Array, weights: Array, **terms: Any) -> MKLSolution:
        check_number("C", self.C, positive=True)
        check_number("max_iter", self.max_iter, 1, integer=True)
        check_number("tol", self.tol, positive=True)
        solution = solve_mkl(
            kernels, signs, self.C * weights, tol=self.tol, max_iter=self.max_iter, **terms
        )
        if not solution.converged:
            warn_not_converged(type(self).__name__, self.max_iter)
        self.kernel_weights_, self.n_iter_ = solution.weights, max(solution.n_iter, 1)
        return solution

    def _keep(
        self, X: Array, members: Array, scales: Array, solution: MKLSolution, added: ArrayLike = 0.0
    ) -> None:
        dual = (solution.weights[:, None, None] * solution.svm.dual + added) * scales[:, None, None]
        support = dual.any(axis=(0, 2))
        self.support_vectors_, self.dual_coef_ = X[support], dual[:, support]
        self.intercept_ = solution.svm.bias
        self.source_weights_ = shares(members @ np.abs(solution.svm.dual).sum(axis=1))

    def _scores(self, X: Array) -> Array:
        scores = np.tile(self.intercept_, (len(X), 1))
        for span, width, dual in zip(self.columns_, self.bandwidths_, self.dual_coef_, strict=True):
            if dual.any():
                rows, support = X[:, slice(*span)], self.support_vectors_[:, slice(*span)]
                scores += kernel_product(rows, support, dual, "gaussian", width)
        return scores
