"""What all maps of two views into one space share."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, TransformerTags
from sklearn.utils.validation import check_array, check_is_fitted

from vistransfer._domains import canonical_order, dense
from vistransfer._typing import Array
from vistransfer._validation import check_choice
from vistransfer.exceptions import InputError


def check_rows(X: ArrayLike, name: str, width: int | None = None) -> Array:
    """A matrix of finite floats, with `width` columns if that is given."""
    rows = check_array(dense(X, "transfer between views"), dtype=np.float64, input_name=name)
    if width not in (None, rows.shape[1]):
        raise InputError(f"{name} has {rows.shape[1]} features; expected {width}")
    return rows


def check_correspondences(
    X_source: ArrayLike, X_target: ArrayLike, widths: tuple[int | None, int | None] = (None, None)
) -> tuple[Array, Array, Array]:
    """Both sides in canonical order, and that order."""
    source = check_rows(X_source, "the source side of the correspondences", widths[0])
    target = check_rows(X_target, "the target side of the correspondences", widths[1])
    if len(source) != len(target):
        raise InputError(
            f"corresponding rows come in pairs; got {len(source)} in the source view "
            f"and {len(target)} in the target view"
        )
    order = canonical_order(np.hstack([source, target]))
    return source[order], target[order], order


class ViewTransformer(BaseEstimator, ABC):
    """Maps the rows of two views into one space. Subclasses give `_fit` and `_transform`."""

    @abstractmethod
    def _fit(self, source: Array, target: Array) -> None: ...

    @abstractmethod
    def _transform(self, X: Array, side: int) -> Array:
        """`side` is 0 for the source view and 1 for the target view."""

    def _check_pairs(self, X_source: ArrayLike, X_target: ArrayLike) -> tuple[Array, Array, Array]:
        source, target, order = check_correspondences(X_source, X_target)
        self.n_source_features_, self.n_features_in_ = source.shape[1], target.shape[1]
        return source, target, order

    def fit(self, X_source: ArrayLike, X_target: ArrayLike) -> Self:
        """Learn the shared space from correspondences.

        Parameters
        ----------
        X_source : array-like of shape (n_pairs, n_source_features)
            Performances as the source view sees them.
        X_target : array-like of shape (n_pairs, n_features)
            The same performances, in the same order, as the target view sees them.
        """
        self._fit(*self._check_pairs(X_source, X_target)[:2])
        return self

    def transform(self, X: ArrayLike, view: str = "target") -> Array:
        """Map rows of one `view`, "source" or "target", into the shared space."""
        check_is_fitted(self)
        check_choice("view", view, ("source", "target"))
        side = int(view == "target")
        width = (self.n_source_features_, self.n_features_in_)[side]
        return self._transform(check_rows(X, "X", width), side)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags, tags.input_tags.sparse = TransformerTags(), True
        return tags
