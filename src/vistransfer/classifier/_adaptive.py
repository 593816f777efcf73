"""The adaptive SVM in function form: source scores, plus a correction learned on the target."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from vistransfer._domains import read_rows
from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.classifier._base import (
    MARGIN_SHARPNESS,
    ScoreClassifier,
    labelled_rows,
    one_against_rest,
)
from vistransfer.classifier._machine import KernelRows, SparseIfLinear
from vistransfer.classifier._plain import as_svm
from vistransfer.classifier._sources import (
    SourceModelMixin,
    check_minus_one,
    matched_scores,
    mmd_weights,
    warn_of_strangers,
)


class AdaptiveSVM(SourceModelMixin, SparseIfLinear, ScoreClassifier):
    """The adaptive SVM, or A-SVM (Yang, Yan and Hauptmann, ACM Multimedia 2007).

    With ``f(x) = transfer * f_source(x) + v'phi(x) + b``, minimises
    ``||v||^2 / 2 + C * sum(hinge(y f(x)))`` on the target's labels. It needs no source data.

    Parameters
    ----------
    sources : list of one fitted classifier
        The source model, of any kind; an `SVM` has the scale that the hinge expects. Classes are
        matched by name, and a target class that the source lacks is learned from the target alone.
    transfer : float, default=1.0
        The weight of the source's scores. 0 gives the plain SVM.
    kernel, C, bandwidth, tol
        As in `SVM`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The classes that the target has labels for.
    residual_ : SVM
        The correction ``v'phi(x) + b``.
    sources_ : list of classifiers
        The source models, as they were given.
    source_weights_ : ndarray of shape (1,)
        The only source's weight, which is 1.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import load_digits
    >>> from vistransfer.classifier import SVM, AdaptiveSVM
    >>> digits, labels = load_digits(return_X_y=True)
    >>> smeared = (digits + np.roll(digits, 1, axis=1)) / 2
    >>> source = SVM().fit(digits[:300], labels[:300])
    >>> for model in SVM(), AdaptiveSVM(sources=[source], transfer=0.5):
    ...     model = model.fit(smeared[:10], labels[:10])
    ...     print(round(model.score(smeared[300:], labels[300:]), 2))
    0.57
    0.73
    """

    _sharpness = MARGIN_SHARPNESS

    def __init__(
        self,
        *,
        sources: Sequence[Any] | None = None,
        transfer: float = 1.0,
        kernel: str = "linear",
        C: float | None = None,
        bandwidth: float | None = None,
        tol: float = 1e-3,
    ) -> None:
        self.sources = sources
        self.transfer = transfer
        self.kernel = kernel
        self.C = C
        self.bandwidth = bandwidth
        self.tol = tol

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to target rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The target's rows.
        y : array-like of shape (n_rows,)
            Each row's class, or None or NaN if it has none.
        sample_weight : array-like of shape (n_rows,), default=None
            How much each row counts. None counts each once.
        """
        check_number("transfer", self.transfer)
        labelled, codes, weights = labelled_rows(self, X, y, sample_weight)
        self.sources_, self.source_weights_ = self._weigh_sources(X)
        check_minus_one(self.sources_, self.classes_)
        warn_of_strangers(self.sources_, self.classes_)
        rows = KernelRows(labelled, self.kernel, self.bandwidth, weights=weights)
        signs = one_against_rest(codes, len(self.classes_))
        offsets = self._offsets(labelled)
        machines = rows.solve(signs, rows.cost(self.C) * weights, offsets=offsets, tol=self.tol)
        self.residual_ = as_svm(rows, machines, self.classes_)
        return self

    def _weigh_sources(self, X: ArrayLike) -> tuple[list[Any], Array]:
        return self._check_sources(single=True), np.ones(1)

    def _offsets(self, X: Array) -> Array:
        scores = matched_scores(self.sources_, X, self.classes_)
        return self.transfer * np.tensordot(self.source_weights_, scores, axes=1)

    def _scores(self, X: Array) -> Array:
        return self._offsets(X) + self.residual_._scores(X)


class MultiSourceASVM(AdaptiveSVM):
    """A-SVM from a weighted mean of several sources' scores.

    Source s weighs ``exp(-beta * MMD_s^2)``, from its rows' maximum mean discrepancy to all the
    target's rows. That ignores labels: a source with wrong ones can get full weight. `MultiKT`
    weighs by the target's labels instead.

    Parameters
    ----------
    sources : list of fitted classifiers
        The source models. Classes are matched by name.
    source_rows : list of array-like of shape (n_rows, n_features), default=None
        A sample of each source's rows. Without it the weights are equal.
    beta : float, default=None
        How fast a source's weight falls with its discrepancy. None is 1 over the median squared
        discrepancy.
    transfer, kernel, C, bandwidth, tol
        As in `AdaptiveSVM`.

    Attributes
    ----------
    source_weights_ : ndarray of shape (n_sources,)
        Each source's weight. They sum to 1.
    classes_, residual_, sources_
        As in `AdaptiveSVM`.
    """

    def __init__(
        self,
        *,
        sources: Sequence[Any] | None = None,
        source_rows: Sequence[ArrayLike] | None = None,
        beta: float | None = None,
        transfer: float = 1.0,
        kernel: str = "linear",
        C: float | None = None,
        bandwidth: float | None = None,
        tol: float = 1e-3,
    ) -> None:
        super().__init__(
            sources=sources, transfer=transfer, kernel=kernel, C=C, bandwidth=bandwidth, tol=tol
        )
        self.source_rows = source_rows
        self.beta = beta

    def _weigh_sources(self, X: ArrayLike) -> tuple[list[Any], Array]:
        sources, rows = self._check_sources(), read_rows(self, X, reset=False)
        return sources, mmd_weights(len(sources), self.source_rows, rows, self.beta)
