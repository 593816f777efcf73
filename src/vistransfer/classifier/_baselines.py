"""What transfer has to beat: the source alone, the target alone, both pooled, and a mixture."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from vistransfer._domains import check_domains, read_rows
from vistransfer._estimators import RowClassifier
from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.classifier._base import (
    MARGIN_SHARPNESS,
    ScoreClassifier,
    as_decision,
    by_class,
    check_classes,
    fit_weighted,
)
from vistransfer.classifier._machine import SparseIfLinear
from vistransfer.classifier._plain import SVM, LogisticClassifier
from vistransfer.classifier._sources import matched_scores, who_knows

_SHARES = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.1, 0.9, 0.0, 1.0)
_OPTIONS = """

    Parameters
    ----------
    estimator : classifier, default=None
        What is fitted. None is `LogisticClassifier()`. Only vistransfer's own classifiers can be
        saved.
    target : str, default="target"
        The target's name in `domain`.

    Attributes
    ----------
    estimator_ : classifier
        The fitted copy of `estimator`.
    classes_ : ndarray of shape (n_classes,)
        The classes among the rows that it was fitted to.

    Examples
    --------
    >>> from vistransfer import stack_domains
    >>> from vistransfer.classifier import Pooled, SourceOnly, TargetOnly
    >>> studio, street = ([[0], [4]], ["walk", "run"]), ([[3], [7]], ["walk", "run"])
    >>> X, y, domain = stack_domains({"studio": studio, "target": street})
    >>> for model in SourceOnly(), Pooled(), TargetOnly():
    ...     print(model, model.fit(X, y, domain=domain).predict([[3], [4]]))
    SourceOnly() ['run' 'run']
    Pooled() ['walk' 'run']
    TargetOnly() ['walk' 'walk']
    """


def _inner_has(name: str) -> Any:
    return lambda self: self.estimator is None or hasattr(self.estimator, name)


class _Baseline(RowClassifier):
    _keeps_sparse = True
    _uses_source: ClassVar[bool] = False
    _uses_target: ClassVar[bool] = False

    def __init__(self, *, estimator: Any = None, target: str = "target") -> None:
        self.estimator = estimator
        self.target = target

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        domain: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Fit to the rows of all domains.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows of all domains, in any order.
        y : array-like of shape (n_rows,)
            Each row's class, or None or NaN if it has none.
        domain : array-like of shape (n_rows,)
            Each row's domain. Every name but `target` is a source.
        sample_weight : array-like of shape (n_rows,), default=None
            How much each row counts. None counts each once.
        """
        source, target = self._uses_source, self._uses_target
        data = check_domains(
            self,
            X,
            y,
            domain,
            source_labels=source,
            target_labels=not source,
            sample_weight=sample_weight,
        )
        used = data.is_labelled & np.where(data.is_target, target, source)
        rows, labels = data.X[used], data.classes[data.codes[used]]
        weights = None if sample_weight is None else data.weights[used]
        del data  # with a large source, one copy of the rows fewer matters
        check_classes(self, np.unique(labels))
        estimator = LogisticClassifier() if self.estimator is None else clone(self.estimator)
        self.estimator_ = fit_weighted(estimator, rows, labels, weights)
        self.classes_ = self.estimator_.classes_
        return self

    def _call(self, method: str, X: ArrayLike) -> Array:
        check_is_fitted(self, "classes_")
        return getattr(self.estimator_, method)(read_rows(self, X, reset=False))

    @available_if(_inner_has("decision_function"))
    def decision_function(self, X: ArrayLike) -> Array:
        """The classifier's scores for target rows."""
        return self._call("decision_function", X)

    @available_if(_inner_has("predict_proba"))
    def predict_proba(self, X: ArrayLike) -> Array:
        """Probabilities for target rows, in the order of `classes_`."""
        return self._call("predict_proba", X)

    def predict(self, X: ArrayLike) -> Array:
        """The classes of target rows."""
        return self._call("predict", X)


class SourceOnly(_Baseline):
    __doc__ = "A classifier fitted to the labelled source rows alone." + _OPTIONS
    _uses_source = True


class TargetOnly(_Baseline):
    __doc__ = "A classifier fitted to the labelled target rows alone." + _OPTIONS
    _uses_target = True


class Pooled(_Baseline):
    __doc__ = "A classifier fitted to every labelled row, whatever its domain." + _OPTIONS
    _uses_source = _uses_target = True


class MixSVM(SparseIfLinear, ScoreClassifier):
    """The mixture of a source and a target SVM (Bergamo and Torresani, NeurIPS 2010).

    Scores ``source_share * f_source(x) + (1 - source_share) * f_target(x)``. A class that only one
    of them knows takes that one's score.

    Parameters
    ----------
    source_share : float, default=None
        The weight of the source's SVM. None picks from 0, 0.1, ..., 1 by cross-validation on the
        target's labels. Ties go towards 0.5, as does a target with a class of one example.
    kernel, C, bandwidth
        As in `SVM`.
    target : str, default="target"
        The target's name in `domain`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The classes that it predicts, in sorted order.
    estimators_ : list of SVM
        The source's and the target's.
    source_share_ : float
        The share that was given or chosen.
    """

    _sharpness = MARGIN_SHARPNESS

    def __init__(
        self,
        *,
        source_share: float | None = None,
        kernel: str = "linear",
        C: float | None = None,
        bandwidth: float | None = None,
        target: str = "target",
    ) -> None:
        self.source_share = source_share
        self.kernel = kernel
        self.C = C
        self.bandwidth = bandwidth
        self.target = target

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        domain: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Fit to the rows of all domains.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows of all domains, in any order.
        y : array-like of shape (n_rows,)
            Each row's class, or None or NaN if it has none.
        domain : array-like of shape (n_rows,)
            Each row's domain. Every name but `target` is a source.
        sample_weight : array-like of shape (n_rows,), default=None
            How much each row counts. None counts each once.
        """
        if self.source_share is not None:
            check_number("source_share", self.source_share, 0, 1)
        data = check_domains(
            self, X, y, domain, source_labels=True, target_labels=True, sample_weight=sample_weight
        )
        labels = data.classes[data.codes]
        svm = SVM(kernel=self.kernel, C=self.C, bandwidth=self.bandwidth)
        self.estimators_ = [
            clone(svm).fit(data.X, labels, sample_weight=data.weights * (side & data.is_labelled))
            for side in (~data.is_target, data.is_target)
        ]
        self.classes_, self.source_share_ = data.classes, self.source_share
        if self.source_share is None:
            known = data.is_target & data.is_labelled
            self.source_share_ = self._best_share(
                svm, data.X[known], labels[known], data.weights[known]
            )
        return self

    def _best_share(self, svm: SVM, X: Array, labels: Array, weights: Array) -> float:
        n_folds = min(np.unique(labels, return_counts=True)[1].min(), 5)
        if n_folds < 2:
            return 0.5
        source = matched_scores(self.estimators_[:1], X, self.classes_)[0]
        target = np.empty(source.shape)
        # The rows are sorted by class, so taking them in turn stratifies the folds.
        for held_out in np.arange(len(labels)) % n_folds == np.arange(n_folds)[:, None]:
            model = clone(svm).fit(X[~held_out], labels[~held_out], weights[~held_out])
            target[held_out] = matched_scores([model], X[held_out], self.classes_)[0]

        def hits(share: float) -> float:
            decision = as_decision(self._mix(source, target, share))
            return weights @ (self.classes_[by_class(decision).argmax(axis=1)] == labels)

        return max(_SHARES, key=hits)

    def _mix(self, source: Array, target: Array, share: Any) -> Array:
        in_source, in_target = who_knows(self.estimators_, self.classes_)
        share = np.where(in_source & in_target, share, in_source)
        return share * source + (1 - share) * target

    def _scores(self, X: Array) -> Array:
        source, target = matched_scores(self.estimators_, X, self.classes_)
        return self._mix(source, target, self.source_share_)
