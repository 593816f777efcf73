"""A space whose axes are phrases."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted

from vistransfer._domains import read_rows
from vistransfer._estimators import RowEstimator
from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.exceptions import InputError
from vistransfer.solvers.linalg import unit_rows


class TextSpace(TransformerMixin, RowEstimator):
    """Describes a row by its cosine to each phrase of a bank. It needs no source data.

    The vectors of all texts point much the same way, so each phrase is taken relative to the
    bank's mean. :func:`vistransfer.tasks.text_space` gives one for the xclip encoder.

    Parameters
    ----------
    vectors : array-like of shape (n_phrases, n_features)
        The phrases, embedded in the rows' space.
    phrases : sequence of str, default=None
        Their text. None numbers them.
    sharpness : float, default=None
        Return ``softmax(sharpness * cosines)``, each phrase's share of the row, which suits
        methods made for word counts.

    Attributes
    ----------
    phrases_ : list of str
        The phrase of each axis.
    components_ : ndarray of shape (n_phrases, n_features)
        Each phrase's unit vector, relative to the bank's mean.
    """

    def __init__(
        self,
        *,
        vectors: ArrayLike | None = None,
        phrases: Sequence[str] | None = None,
        sharpness: float | None = None,
    ) -> None:
        self.vectors = vectors
        self.phrases = phrases
        self.sharpness = sharpness

    def fit(self, X: ArrayLike | None = None, y: object = None) -> Self:
        """Prepare the axes.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features), default=None
            Only its width is checked; nothing is learned from it.
        y : array-like of shape (n_rows,), default=None
            Not used.
        """
        if self.vectors is None:
            raise InputError("TextSpace needs the phrases' vectors")
        if self.sharpness is not None:
            check_number("sharpness", self.sharpness, positive=True)
        vectors = unit_rows(check_array(self.vectors, ensure_min_samples=2))
        self.phrases_ = list(
            map(str, range(len(vectors)) if self.phrases is None else self.phrases)
        )
        if len(self.phrases_) != len(vectors):
            raise InputError(f"there are {len(self.phrases_)} phrases but {len(vectors)} vectors")
        self.components_ = unit_rows(vectors - vectors.mean(axis=0))
        self.n_features_in_ = vectors.shape[1]
        if X is not None:
            read_rows(self, X, reset=False)
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Each row's score for every phrase, shape (n_rows, n_phrases)."""
        check_is_fitted(self)
        rows = read_rows(self, X, reset=False)
        cosines = unit_rows(rows) @ self.components_.T
        return cosines if self.sharpness is None else softmax(self.sharpness * cosines, axis=1)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """The phrases. `input_features` is there for scikit-learn, and is not used."""
        check_is_fitted(self)
        return np.array(self.phrases_, dtype=object)
