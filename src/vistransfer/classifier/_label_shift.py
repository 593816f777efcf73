"""Correcting a classifier for a target whose classes have other shares than the source's."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from vistransfer._domains import check_domains
from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.classifier._base import ScoreClassifier, by_class, check_classes
from vistransfer.classifier._plain import LogisticClassifier
from vistransfer.classifier._sources import own_scores
from vistransfer.solvers.shares import calibrate, em_shares, nearest_mixture

_DESCRIPTION = """
    It assumes that a class looks the same in both domains, and can do great harm where the features
    have moved too. `ClassifierGuard` tests that first. Target labels are not used.

    Parameters
    ----------
    estimator : classifier, default=None
        The classifier of the source's rows. None is `LogisticClassifier()`.
    n_splits : int, default=3
        The folds of the source that give held-out scores, on which the classifier is calibrated.
    target : str, default="target"
        The target's name in `domain`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's classes.
    class_shares_ : ndarray of shape (n_classes,)
        The estimate of how common each class is in the target.
    estimator_ : classifier
        The source's classifier, uncorrected.
    slope_ : float
        The factor that calibrates its scores.
    offsets_ : ndarray of shape (n_classes,)
        What is then added to each class's score: the calibration's bias, and the logarithm of the
        class's share in the target over that in the source.

    Examples
    --------
    >>> import numpy as np
    >>> from vistransfer import stack_domains
    >>> from vistransfer.classifier import {name}
    >>> rng = np.random.default_rng(0)
    >>> even, lopsided = np.repeat([0, 1], [500, 500]), np.repeat([0, 1], [900, 100])
    >>> source, target = (rng.normal(3 * y, 1)[:, None] for y in (even, lopsided))
    >>> X, y, domain = stack_domains({{"source": (source, even), "target": (target, None)}})
    >>> {name}().fit(X, y, domain=domain).class_shares_.round(1)
    array([0.9, 0.1])
    """


class _LabelShift(ScoreClassifier):
    def __init__(self, *, estimator: Any = None, n_splits: int = 3, target: str = "target") -> None:
        self.estimator = estimator
        self.n_splits = n_splits
        self.target = target

    def fit(self, X: ArrayLike, y: ArrayLike, domain: ArrayLike | None = None) -> Self:
        """Fit to the source's labelled rows, and estimate the class shares of the target's rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows of all domains.
        y : array-like of shape (n_rows,)
            Their classes, with None or NaN for an unlabelled row.
        domain : array-like of shape (n_rows,)
            The name of each row's domain.
        """
        check_number("n_splits", self.n_splits, 2, integer=True)
        data = check_domains(self, X, y, domain, source_labels=True)
        taught = data.is_labelled & ~data.is_target
        present, codes = np.unique(data.codes[taught], return_inverse=True)
        self.classes_ = check_classes(self, data.classes[present])
        counts = np.bincount(codes)

        estimator = LogisticClassifier() if self.estimator is None else self.estimator
        rows, held_out = data.X[taught], np.empty((len(codes), len(present)))
        # The canonical order sorts rows along a direction, so taking turns mixes them well.
        fold = np.argsort(np.argsort(codes, kind="stable")) % self.n_splits
        for held in (fold == index for index in np.unique(fold)):
            known = ~held | (counts[codes] == 1)  # a class's only row cannot be held out
            held_out[held] = _by_class(clone(estimator).fit(rows[known], codes[known]), rows[held])
        self.estimator_ = clone(estimator).fit(rows, self.classes_[codes])
        self.slope_, biases = calibrate(held_out, codes)

        target = _by_class(self.estimator_, data.X[data.is_target])
        source_shares = counts / counts.sum()
        self.class_shares_ = self._estimate(
            self.slope_ * held_out + biases, codes, source_shares, self.slope_ * target + biases
        )
        # A class that seems absent keeps the share of half a row, so that it can still be found.
        floor = 0.5 / len(target)
        self.offsets_ = biases + np.log(np.maximum(self.class_shares_, floor) / source_shares)
        return self

    def _estimate(self, held_out: Array, codes: Array, shares: Array, target: Array) -> Array:
        """From the source's held-out log-odds, classes and shares, and the target's log-odds."""
        raise NotImplementedError

    def _scores(self, X: Array) -> Array:
        return self.slope_ * _by_class(self.estimator_, X) + self.offsets_


class LabelShiftEM(_LabelShift):
    __doc__ = """The likeliest class shares, by EM (Saerens, Latinne and Decaestecker, 2002).

    The shares q maximise ``sum_i log sum_k q_k p(k | x_i) / s_k`` over the target's rows, where s
    holds the source's shares and p its calibrated probabilities (Alexandari et al., 2020).
    """ + _DESCRIPTION.format(name="LabelShiftEM")

    def _estimate(self, held_out: Array, codes: Array, shares: Array, target: Array) -> Array:
        found, settled = em_shares(target, shares, max_iter=2000)
        if not settled:
            warnings.warn("the class shares did not settle", ConvergenceWarning, stacklevel=3)
        return found


class BlackBoxShift(_LabelShift):
    __doc__ = """Black-box shift estimation (Lipton, Wang and Smola, ICML 2018).

    The shares q solve ``q @ C = m``, where C is the confusion matrix of held-out source rows, with
    rows that sum to 1, and m holds the shares of the classes that are predicted in the target.
    Unlike in the paper, q is the least-squares solution among shares that are not negative, and
    the classifier's probabilities are reweighted in place of a second fit.
    """ + _DESCRIPTION.format(name="BlackBoxShift")

    def _estimate(self, held_out: Array, codes: Array, shares: Array, target: Array) -> Array:
        confusion = np.zeros((len(shares), len(shares)))
        np.add.at(confusion, (codes, held_out.argmax(axis=1)), 1)
        predicted = np.bincount(target.argmax(axis=1), minlength=len(shares)) / len(target)
        return nearest_mixture(confusion / confusion.sum(axis=1, keepdims=True), predicted)


def _by_class(model: Any, X: Array) -> Array:
    scores = own_scores(model, X)
    return by_class(scores[:, 0]) if scores.shape[1] == 1 else scores
