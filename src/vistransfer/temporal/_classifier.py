"""Classifying each sample of a recording by what is around it in time."""

from collections.abc import Iterator
from functools import reduce
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from vistransfer._domains import check_labels, check_weights
from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.exceptions import InputError
from vistransfer.temporal._context import in_context, recording_offsets, trusted_length
from vistransfer.temporal._discriminant import Scatter
from vistransfer.temporal._steps import Steps


class ContextClassifier(ClassifierMixin, BaseEstimator):
    """Linear discriminant analysis of each sample together with those before and after it.

    Rows are samples in order of time. Each is replaced by the means of windows that grow wider with
    their distance from it. Every bout is divided into phases, such as its beginning, middle and
    end, and each phase of each class is a Gaussian. All share one covariance.

    Parameters
    ----------
    width : float, default=1.5
        The standard deviation, in samples, of the window on the sample itself.
    n_context : int, default=3
        The number of windows on each side. They lie at about 2, 5 and 13 times `width`.
    n_phases : int, default=3
        The number of equal parts of a bout that are told apart.
    centre : bool, default=False
        Move each recording to the common mean. That removes what is particular to a person or a
        day, and assumes that recordings have a like mix of classes.
    shrinkage : float, default=0.8
        From 0 to 1: how far the covariance is moved towards a multiple of the identity.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    coef_ : ndarray of shape (n_classes * n_phases, (2 * n_context + 1) * n_features)
        Each phase's weights on the windows' means.
    intercept_ : ndarray of shape (n_classes * n_phases,)
        Each phase's constant.
    counts_ : ndarray of shape (n_classes * n_phases,)
        The weight of the rows that each phase was fitted on.
    mean_ : ndarray of shape (n_features,)
        The common mean.
    full_length_ : float
        A recording with fewer rows than this is centred only in part.
    n_features_in_ : int
        The number of columns of X.

    Examples
    --------
    >>> import numpy as np
    >>> from vistransfer.temporal import ContextClassifier
    >>> X = np.r_[np.arange(20), np.arange(20)[::-1]][:, None]  # the same values, in two orders
    >>> y = np.repeat(["rising", "falling"], 20)
    >>> ContextClassifier(shrinkage=0.01).fit(X, y).predict(X)[[10, 30]].tolist()
    ['rising', 'falling']
    """

    def __init__(
        self,
        width: float = 1.5,
        n_context: int = 3,
        n_phases: int = 3,
        centre: bool = False,
        shrinkage: float = 0.8,
    ) -> None:
        self.width = width
        self.n_context = n_context
        self.n_phases = n_phases
        self.centre = centre
        self.shrinkage = shrinkage

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        recording: ArrayLike | None = None,
        cuts: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn each phase of each class.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Evenly spaced samples, in order of time.
        y : array-like of shape (n_samples,)
            Their classes; None or NaN where that is not known.
        recording : array-like of shape (n_samples,), default=None
            A new recording begins wherever this changes. None is one recording.
        cuts : array-like of bool, shape (n_samples,), default=None
            Which samples begin a new shot. No window reaches across a cut.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each sample counts. None counts each once.
        """
        check_number("width", self.width)
        check_number("n_context", self.n_context, 0, 8, integer=True)
        check_number("n_phases", self.n_phases, 1, integer=True)
        check_number("shrinkage", self.shrinkage, 0, 1)
        rows = validate_data(self, X, dtype=[np.float64, np.float32])
        self.classes_, codes = check_labels(self, y, len(rows))
        if not len(self.classes_):
            raise InputError("no sample has a label")
        steps, weights = (
            Steps.of(len(rows), recording, cuts),
            check_weights(sample_weight, len(rows)),
        )
        self.mean_, self.full_length_ = rows.mean(axis=0, dtype=float), trusted_length(steps)
        states, n_states = steps.phases(codes, self.n_phases), len(self.classes_) * self.n_phases
        chunks = _joined(self._in_context(rows, steps))
        parts = (Scatter.of(own, states[at], n_states, weights[at]) for at, own in chunks)
        scatter = reduce(Scatter.plus, parts)
        self.counts_ = scatter.counts
        self.coef_, self.intercept_ = scatter.discriminant(self.n_phases, self.shrinkage)
        return self

    def phase_scores(
        self, X: ArrayLike, recording: ArrayLike | None = None, cuts: ArrayLike | None = None
    ) -> Array:
        """Each phase's log-likelihood, up to a constant for each row, for a :class:`BoutDecoder`.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Evenly spaced samples, in order of time.
        recording, cuts : array-like of shape (n_samples,), default=None
            As in `fit`.

        Returns
        -------
        ndarray of shape (n_samples, n_classes * n_phases)
            A class's phases are side by side.
        """
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        coef = self.coef_.T.astype(rows.dtype)
        chunks = self._in_context(rows, Steps.of(len(rows), recording, cuts))
        return np.vstack([own @ coef for _, own in chunks]) + self.intercept_

    def predict_proba(
        self, X: ArrayLike, recording: ArrayLike | None = None, cuts: ArrayLike | None = None
    ) -> Array:
        """Each class's probability at each sample, with no regard to order or lengths of bouts.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Evenly spaced samples, in order of time.
        recording, cuts : array-like of shape (n_samples,), default=None
            As in `fit`.
        """
        scores = self.phase_scores(X, recording, cuts) + np.log(self.counts_ + 1e-9)
        return softmax(scores, axis=1).reshape(len(scores), -1, self.n_phases).sum(axis=2)

    def predict(
        self, X: ArrayLike, recording: ArrayLike | None = None, cuts: ArrayLike | None = None
    ) -> Array:
        """The most probable class at each sample.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Evenly spaced samples, in order of time.
        recording, cuts : array-like of shape (n_samples,), default=None
            As in `fit`.
        """
        best = self.predict_proba(X, recording, cuts).argmax(axis=1)
        return self.classes_[best]

    def _in_context(self, X: Array, steps: Steps) -> Iterator[tuple[slice, Array]]:
        moved = X - self.mean_.astype(X.dtype)
        if self.centre:
            moved -= recording_offsets(X, steps, self.mean_, self.full_length_)[steps.numbers]
        return in_context(moved, steps, self.width, self.n_context)


def _joined(
    chunks: Iterator[tuple[slice, Array]], least: int = 2048
) -> Iterator[tuple[slice, Array]]:
    """Larger chunks, since each costs a matrix of products however few rows it has."""
    start, held = 0, []
    for at, rows in chunks:
        held.append(rows)
        if at.stop - start >= least:
            yield slice(start, at.stop), np.vstack(held)
            start, held = at.stop, []
    if held:
        yield slice(start, None), np.vstack(held)
