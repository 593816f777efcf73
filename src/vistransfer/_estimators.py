"""What the estimators on rows share, so that they fit into ordinary scikit-learn code."""

import inspect
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags

from vistransfer._domains import UNLABELLED, encode_labels
from vistransfer.exceptions import InputError


class RowEstimator(BaseEstimator):
    """Takes dense or sparse rows, and under metadata routing gets `domain` without asking for it.

    Subclasses read X with `read_rows`, which makes sparse rows dense unless `_keeps_sparse`.
    """

    @property
    def _keeps_sparse(self) -> bool:
        return False

    def __init_subclass__(cls, **options: Any) -> None:
        for name in ("fit", "transform"):
            if name in vars(cls) and "domain" in inspect.signature(vars(cls)[name]).parameters:
                setattr(cls, f"_RowEstimator__metadata_request__{name}", {"domain": True})
        super().__init_subclass__(**options)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class NumberedFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin):
    """A transformer whose columns are named after its class, so that it has `set_output`."""

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)


class RowClassifier(ClassifierMixin, RowEstimator):
    """A classifier that can be scored on the labels that it can be fitted on."""

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy on the rows that have a label.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            Rows of the target.
        y : array-like of shape (n_rows,)
            Their true classes. Rows with None or NaN are left out.
        sample_weight : array-like of shape (n_rows,), default=None
            How much each row counts. None counts each once.
        """
        predicted = np.array(self.predict(X).tolist())
        classes, codes = encode_labels(np.ravel(np.asarray(y, dtype=object)))
        if len(codes) != len(predicted):
            raise InputError(f"X has {len(predicted)} rows but y has {len(codes)}")
        if not (known := codes != UNLABELLED).any():
            raise InputError("no row has a label to score; see `importance_weighted_score`")
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        return float(accuracy_score(classes[codes[known]], predicted[known], sample_weight=weights))
