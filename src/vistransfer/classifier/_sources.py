"""Methods that take fitted source models: checking them, and lining their scores up by class."""

import copy
import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from vistransfer._typing import Array
from vistransfer.exceptions import InputError, VistransferWarning


class SourceModelMixin:
    """Keeps the option `sources` fitted through `clone`, by sharing the models."""

    sources: Sequence[Any] | None

    def __sklearn_clone__(self: Any) -> Self:
        options = self.get_params(deep=False)
        sources = options.pop("sources")
        return type(self)(sources=sources, **copy.deepcopy(options))

    def _check_sources(self, *, single: bool = False) -> list[Any]:
        name = type(self).__name__
        if not isinstance(self.sources, list | tuple) or not self.sources:
            raise InputError(f"{name} needs a list of fitted classifiers: sources=[model, ...]")
        if single and len(self.sources) > 1:
            raise InputError(f"{name} takes one source; got {len(self.sources)}")
        for index, model in enumerate(self.sources):
            scores = hasattr(model, "decision_function") or hasattr(model, "predict_proba")
            if not (scores and hasattr(model, "classes_")):
                raise InputError(f"sources[{index}] is not a fitted classifier: {model!r}")
        return list(self.sources)


def own_scores(model: Any, X: Array) -> Array:
    """A model's scores for its own classes, as columns: only the second's if it has two."""
    if hasattr(model, "decision_function"):
        return np.reshape(model.decision_function(X), (len(X), -1))
    scores = 2 * model.predict_proba(X) - 1
    return scores[:, 1:] if scores.shape[1] == 2 else scores


def same_classes(known: ArrayLike, classes: Array) -> Array:
    """The 0/1 matrix that says which of `known` (rows) is which of `classes` (columns)."""
    return np.equal.outer(np.asarray(known).astype(object), classes.astype(object)).astype(float)


def class_match(model: Any, classes: Array) -> Array:
    """The matrix that turns `own_scores` into scores for the binary problems of `classes`.

    A class that the model lacks scores 0.
    """
    match = same_classes(model.classes_, classes)
    if len(classes) == 2:
        match = (match[:, 1:] - match[:, :1]) / max(match.sum(), 1)
    return match[1:] - match[:1] if len(match) == 2 else match


def matched_scores(models: Sequence[Any], X: Array, classes: Array) -> Array:
    """Each model's scores for `classes`, of shape (n_sources, n_rows, n_problems)."""
    return np.stack([own_scores(model, X) @ class_match(model, classes) for model in models])


def matched_weights(model: Any, classes: Array, n_features: int, method: str) -> Array:
    """A linear model's weights for `classes`, of shape (n_problems, n_features)."""
    if not hasattr(model, "coef_"):
        raise InputError(f"{method} needs a linear source model, one with coef_")
    if (width := np.shape(model.coef_)[1]) != n_features:
        raise InputError(f"the source has {width} features and the target {n_features}")
    return class_match(model, classes).T @ model.coef_


def warn_of_strangers(models: Sequence[Any], classes: Array) -> None:
    """Say which sources can give nothing, since classes are matched by name."""
    for index, model in enumerate(models):
        if not same_classes(model.classes_, classes).any():
            message = f"sources[{index}] shares no class with the target, and transfers nothing"
            warnings.warn(message, VistransferWarning, stacklevel=3)


def all_classes(models: Sequence[Any], *others: Array) -> Array:
    """The sorted classes that any of the models, or of `others`, has."""
    groups = [*(model.classes_ for model in models), *others]
    labels = {label for group in groups for label in np.asarray(group).tolist()}
    if len({isinstance(label, str) for label in labels}) > 1:
        raise InputError(f"the classes mix text and numbers: {sorted(labels, key=str)}")
    return np.array(sorted(labels))


def shares(amounts: Array) -> Array:
    """Non-negative `amounts` scaled to sum to 1, or all 0."""
    return amounts / amounts.sum() if amounts.any() else np.zeros(len(amounts))
