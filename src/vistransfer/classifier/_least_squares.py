"""Least-squares SVMs that choose how much to transfer by their leave-one-out loss."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from vistransfer._typing import Array
from vistransfer._validation import check_choice
from vistransfer.classifier._base import (
    MARGIN_SHARPNESS,
    ScoreClassifier,
    labelled_rows,
    one_against_rest,
)
from vistransfer.classifier._machine import KernelRows, Machines, SparseIfLinear
from vistransfer.classifier._plain import as_svm
from vistransfer.classifier._sources import (
    SourceModelMixin,
    check_minus_one,
    matched_scores,
    own_scores,
    score_owners,
    shares,
    warn_of_strangers,
)
from vistransfer.solvers.svm_least_squares import (
    LeastSquaresSolution,
    minimise_hinges,
    solve_kernel_lssvm,
    solve_linear_lssvm,
)


class MultiKT(SourceModelMixin, SparseIfLinear, ScoreClassifier):
    """Multi-model knowledge transfer (Tommasi, Orabona and Caputo, CVPR 2010 and TPAMI 2014).

    With ``f(x) = sum_j theta_j f_j(x) + v'phi(x) + b``, minimises
    ``||v||^2 / 2 + C / 2 * sum_i z_i (y_i - f(x_i))^2``, where z balances the two sides. The
    leave-one-out predictions have a closed form, and theta minimises their weighted hinge loss,
    subject to ``theta >= 0`` and ``||theta|| <= 1``. A useless source gets a theta near 0.

    Parameters
    ----------
    sources : list of fitted classifiers
        The source models, from any library.
    priors : {"matched", "all"}, default="matched"
        "matched" offers a class each source's score for the class of that name, and all classes
        share one theta. "all" offers it every score of every source, with a theta of its own;
        use it when the sources know other classes.
    kernel, C, bandwidth
        As in `SVM`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The classes that the target has labels for.
    theta_ : ndarray of shape (n_problems, n_priors)
        The weight of each source's score in each binary problem.
    source_weights_ : ndarray of shape (n_sources,)
        Each source's share of theta; all 0 if nothing was transferred.
    residual_ : SVM
        The correction ``v'phi(x) + b``.
    sources_ : list of classifiers
        The source models, as they were given.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import load_digits
    >>> from vistransfer.classifier import SVM, MultiKT
    >>> digits, labels = load_digits(return_X_y=True)
    >>> smeared = (digits + np.roll(digits, 1, axis=1)) / 2
    >>> good = SVM().fit(digits[:300], labels[:300])
    >>> useless = SVM().fit(digits[:300], np.roll(labels[:300], 5))
    >>> model = MultiKT(sources=[useless, good]).fit(smeared[:20], labels[:20])
    >>> model.source_weights_.round(1).tolist()
    [0.0, 1.0]
    """

    _sharpness = MARGIN_SHARPNESS
    _single: ClassVar[bool] = False

    def __init__(
        self,
        *,
        sources: Sequence[Any] | None = None,
        priors: str = "matched",
        kernel: str = "linear",
        C: float | None = None,
        bandwidth: float | None = None,
    ) -> None:
        self.sources = sources
        self.priors = priors
        self.kernel = kernel
        self.C = C
        self.bandwidth = bandwidth

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to the target rows that have a label.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The target's rows.
        y : array-like of shape (n_rows,)
            Each row's class, or None or NaN if it has none.
        sample_weight : array-like of shape (n_rows,), default=None
            How much each row counts. None counts each once.
        """
        check_choice("priors", self.priors, ("matched", "all"))
        self.sources_ = self._check_sources(single=self._single)
        X, codes, weights = labelled_rows(self, X, y, sample_weight)
        check_minus_one(self.sources_, self.classes_)
        rows = KernelRows(X, self.kernel, self.bandwidth, weights=weights)
        signs = one_against_rest(codes, len(self.classes_)).T
        balance = weights / (1 + signs * np.average(signs, axis=1, weights=weights, keepdims=True))
        # The fit is linear in its targets, so fit the labels and each prior, and combine later.
        fits = [
            _solve(rows, np.column_stack([labels, priors]), rows.cost(self.C) * z)
            for labels, priors, z in zip(signs, self._priors(X), balance, strict=True)
        ]
        dual, bias, left_out = map(np.array, zip(*fits, strict=True))
        hinges = (balance * signs)[..., None] * left_out
        if self.priors == "matched":
            warn_of_strangers(self.sources_, self.classes_)
            theta = minimise_hinges(hinges[..., 0].ravel(), np.vstack(list(hinges[..., 1:])))
            self.theta_, self.source_weights_ = np.tile(theta, (len(signs), 1)), shares(theta)
        else:
            self.theta_ = np.array([minimise_hinges(h[:, 0], h[:, 1:]) for h in hinges])
            owners = score_owners(self.sources_, X)
            self.source_weights_ = shares(np.bincount(owners, self.theta_.sum(axis=0)))
        mix = np.column_stack([np.ones(len(signs)), -self.theta_])
        machines = Machines(np.einsum("kij,kj->ik", dual, mix), (bias * mix).sum(axis=1))
        self.residual_ = as_svm(rows, machines, self.classes_)
        return self

    def _priors(self, X: Array) -> Array:
        """The scores on offer, of shape (n_problems, n_rows, n_priors)."""
        if self.priors == "matched":
            return matched_scores(self.sources_, X, self.classes_).T
        scores = np.hstack([own_scores(model, X) for model in self.sources_])
        n_problems = 1 if len(self.classes_) == 2 else len(self.classes_)
        return np.broadcast_to(scores, (n_problems, *scores.shape))

    def _scores(self, X: Array) -> Array:
        return np.einsum("kij,kj->ik", self._priors(X), self.theta_) + self.residual_._scores(X)


class LSSVMAdaptation(MultiKT):
    """Least-squares SVM adaptation from one source (Tommasi and Caputo, BMVC 2009).

    The source's scores are added with the weight in [0, 1] that has the lowest leave-one-out
    loss. The objective is that of `MultiKT`.

    Parameters
    ----------
    sources : list of one fitted classifier
        The source model, from any library.
    priors, kernel, C, bandwidth
        As in `MultiKT`.

    Attributes
    ----------
    classes_, theta_, source_weights_, residual_, sources_
        As in `MultiKT`.
    """

    _single = True


def _solve(rows: KernelRows, targets: Array, cost: Array) -> LeastSquaresSolution:
    if rows.linear and isinstance(rows.X, np.ndarray) and len(rows.X) > rows.X.shape[1]:
        return solve_linear_lssvm(rows.X - rows.centre, targets, cost)
    return solve_kernel_lssvm(rows.gram, targets, cost)
