"""Joining a transformer or a weighter of instances to a classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from vistransfer._domains import UNLABELLED, encode_labels, target_mask
from vistransfer._typing import Array
from vistransfer.classifier import LogisticClassifier
from vistransfer.exceptions import InputError


def _classifier_has(name: str) -> Any:
    return available_if(lambda self: self.classifier is None or hasattr(self.classifier, name))


class DomainPipeline(ClassifierMixin, BaseEstimator):
    """Adapt the domains with all their rows, then train a classifier on the labelled ones.

    Parameters
    ----------
    adapter : estimator
        A transformer between domains, such as `TCA`; a weighter of rows, such as `KMM`, whose
        `weights_` become the classifier's ``sample_weight``; or any ordinary transformer, which
        is fitted on the rows of all domains without their labels.
    classifier : estimator, default=None
        None is `vistransfer.classifier.LogisticClassifier`. It sees no unlabelled row, and after
        `SelfTaught` or `SparsePrototypes` only the target's rows.
    target : str, default=None
        The target's name in `domain`. None is the adapter's `target`, or else "target".

    Attributes
    ----------
    adapter_, classifier_ : estimator
        The fitted copies.
    classes_ : ndarray of shape (n_classes,)
    """

    def __init__(self, adapter: Any, classifier: Any = None, *, target: str | None = None) -> None:
        self.adapter = adapter
        self.classifier = classifier
        self.target = target

    def fit(self, X: ArrayLike, y: ArrayLike, domain: ArrayLike | None = None) -> Self:
        """Fit on the rows of all domains. `y` is None or NaN for an unlabelled row."""
        rows = validate_data(self, X, dtype=np.float64)
        classes, codes = encode_labels(y)
        if len(codes) != len(rows):
            raise InputError(f"X has {len(rows)} rows but y has {len(codes)}")
        adapter = clone(self.adapter)
        classifier = LogisticClassifier() if self.classifier is None else clone(self.classifier)
        between_domains = has_fit_parameter(adapter, "domain")
        if between_domains and self.target is not None:
            adapter.set_params(target=self.target)
        train, side = codes != UNLABELLED, ""
        if getattr(adapter, "_trains_on_target_alone", False):
            train, side = train & target_mask(adapter, len(rows), domain), "target "
        if len(np.unique(codes[train])) < 2:
            raise InputError(f"{type(adapter).__name__} needs {side}labels of at least two classes")

        weights = {}
        if not between_domains:
            rows = adapter.fit_transform(rows)
        elif hasattr(adapter, "transform"):
            rows = adapter.fit_transform(rows, y, domain=domain)
        elif has_fit_parameter(classifier, "sample_weight"):
            weights["sample_weight"] = adapter.fit(rows, y, domain=domain).weights_[train]
        else:
            raise InputError(f"{type(classifier).__name__} cannot take weighted rows")
        self.adapter_ = adapter
        self.classifier_ = classifier.fit(rows[train], classes[codes[train]], **weights)
        self.classes_ = self.classifier_.classes_
        return self

    def predict(self, X: ArrayLike) -> Array:
        """The class of each target row."""
        features = self._features(X)
        return self.classifier_.predict(features)

    @_classifier_has("predict_proba")
    def predict_proba(self, X: ArrayLike) -> Array:
        """Each target row's probability of each of `classes_`."""
        features = self._features(X)
        return self.classifier_.predict_proba(features)

    @_classifier_has("decision_function")
    def decision_function(self, X: ArrayLike) -> Array:
        """The classifier's scores for target rows."""
        features = self._features(X)
        return self.classifier_.decision_function(features)

    def _features(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        return self.adapter_.transform(rows) if hasattr(self.adapter_, "transform") else rows
