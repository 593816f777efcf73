"""Preparing features, each domain by its own statistics."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from vistransfer._domains import UNLABELLED, Domains, canonical_order, check_domains, encode_labels
from vistransfer._typing import Array
from vistransfer._validation import check_choice
from vistransfer.classifier.internal import same_classes
from vistransfer.exceptions import InputError
from vistransfer.selection._adaptation.class_mix import estimate_class_mix, mix_from_labels
from vistransfer.selection._adaptation.smoothing import Ridge, across_classes, some_rows
from vistransfer.solvers.linalg import unit_rows

# In a narrower row, the length or sum is as likely to tell the class as the direction is.
_WIDE = 32
# The target's variances are drawn towards the sources' as if by so many rows.
_PRIOR_ROWS = 20
_MIX_ROWS = 2000


class FeaturePreparation(TransformerMixin, BaseEstimator):
    """A square root for counts, each domain's own standardisation, then unit length.

    A domain's centre is the mean that it would have if all classes were equally common. For that,
    the class shares of an unlabelled target are estimated. A target with few rows
    is drawn towards the sources' centre (James-Stein) and variances. Each variance is averaged with
    the mean variance, so that a nearly constant feature is not blown up.

    Parameters
    ----------
    root : bool or "auto", default="auto"
        Scale each row to sum to 1 and take square roots. "auto" does so for 32 or more features
        that are all counts, or are non-negative with one sum for all rows.
    standardise : {"domain", "shared", "scale", "none"}, default="domain"
        "shared" gives every domain the sources' centre and variances. "scale" subtracts nothing,
        for methods that need non-negative features.
    unit_length : bool or "auto", default="auto"
        "auto" is true for 32 or more features.
    reference : FeaturePreparation, default=None
        A saved model's fitted preparation. It stands in for source rows when there are none.
    target : str, default="target"

    Attributes
    ----------
    root_, unit_length_ : bool
    centres_, variances_ : dict of domain name to ndarray of shape (n_features,)
    classes_ : ndarray of shape (n_classes,)
    layout_ : ndarray of shape (n_classes, n_features)
        Each class's mean less the centre.
    directions_ : ndarray of shape (n_classes, n_features)
        The weights of a linear classifier of centred rows.
    class_shares_ : ndarray of shape (n_classes,), or None
        The target's class shares; None if they were not estimated, and are taken to be even.
    """

    def __init__(
        self,
        *,
        root: bool | str = "auto",
        standardise: str = "domain",
        unit_length: bool | str = "auto",
        reference: Any = None,
        target: str = "target",
    ) -> None:
        self.root = root
        self.standardise = standardise
        self.unit_length = unit_length
        self.reference = reference
        self.target = target

    def __sklearn_clone__(self) -> Self:
        return type(self)(**self.get_params(deep=False))  # `reference` stays fitted

    def fit(
        self, X: ArrayLike, y: ArrayLike | None = None, domain: ArrayLike | None = None
    ) -> Self:
        """Learn from the rows of all domains. With no `domain`, all rows are the target's."""
        check_choice("root", self.root, ("auto", True, False))
        check_choice("standardise", self.standardise, ("domain", "shared", "scale", "none"))
        check_choice("unit_length", self.unit_length, ("auto", True, False))
        data = check_optional_sources(self, X, y, domain)
        wide = data.X.shape[1] >= _WIDE
        self.root_ = bool(wide and _are_counts(data.X) if self.root == "auto" else self.root)
        self.unit_length_ = bool(wide if self.unit_length == "auto" else self.unit_length)
        rows = _square_root(data.X) if self.root_ else data.X
        self.classes_, self.class_shares_ = data.classes, None
        self.centres_: dict[Any, Array] = {}
        self.variances_: dict[Any, Array] = {}
        if not len(data.classes) and self.reference is not None:
            self.classes_ = self.reference.classes_

        target, codes = rows[data.is_target], data.codes[data.is_target]
        labelled, means = _class_means(target, codes, len(self.classes_))
        complete = len(labelled) > 0 and labelled.all()
        self.layout_ = means - means.mean(axis=0) if complete else np.zeros_like(means)
        source = self._fit_sources(rows, data) if data.source_names else self._adopt_reference()
        centre, variance = target.mean(axis=0), target.var(axis=0)
        if source is None:
            self.directions_ = _directions(target, codes, len(self.classes_), _scale(variance))
        if complete:
            self.class_shares_ = self._shares_from_labels(target, codes, _scale(variance))
        elif source:
            self.class_shares_ = self._shares_from_sources(target, *source)
        if complete and np.mean(codes != UNLABELLED) >= 0.5:
            centre = means.mean(axis=0)
        elif self.class_shares_ is not None:
            centre = centre - self.class_shares_ @ self.layout_
        if source:
            centre, variance = _drawn_towards(centre, variance, len(target), *source)
        self.centres_[self.target], self.variances_[self.target] = centre, variance
        if self.standardise != "domain":
            centre, variance = source or (centre, variance)
            self.centres_ = dict.fromkeys(self.centres_, centre)
            self.variances_ = dict.fromkeys(self.centres_, variance)
        return self

    def _fit_sources(self, rows: Array, data: Domains) -> tuple[Array, Array]:
        """Set each source's statistics and the classes'; return the mean centre and variance."""
        n_classes = len(self.classes_)
        layout, directions = np.zeros((2, *self.layout_.shape))
        count = np.zeros(n_classes)
        for name in data.source_names:
            X, codes = (column[span_of(data, name)] for column in (rows, data.codes))
            known, means = _class_means(X, codes, n_classes)
            # The target's labels show where the centre would be if the source had every class.
            centre = ((means - self.layout_)[known] if known.any() else X).mean(axis=0)
            self.centres_[name], self.variances_[name] = centre, X.var(axis=0)
            layout[known] += means[known] - centre
            directions += _directions(X, codes, n_classes, _scale(self.variances_[name]))
            count += known
        self.layout_[count > 0] = layout[count > 0] / count[count > 0, None]
        self.directions_ = directions / np.maximum(count, 1)[:, None]
        return np.mean([*self.centres_.values()], 0), np.mean([*self.variances_.values()], 0)

    def _adopt_reference(self) -> tuple[Array, Array] | None:
        """The same, from a saved model's target."""
        if (saved := self.reference) is None:
            return None
        match = same_classes(self.classes_, saved.classes_)
        known, layout = match.any(axis=1), match @ saved.layout_
        offset = (layout - self.layout_)[known].sum(axis=0) / max(known.sum(), 1)
        self.layout_[known], self.directions_ = (layout - offset)[known], match @ saved.directions_
        return saved.centres_[saved.target] + offset, saved.variances_[saved.target]

    def _shares_from_labels(self, rows: Array, codes: Array, scale: Array) -> Array:
        known, unknown = np.flatnonzero(codes != UNLABELLED), np.flatnonzero(codes == UNLABELLED)
        counts = np.bincount(codes[known]).astype(float)
        if n_unknown := len(unknown):
            known = known[across_classes(codes[known], _MIX_ROWS)]
            sample = rows[unknown[some_rows(n_unknown, _MIX_ROWS)]] / scale
            labelled = rows[known] / scale, codes[known]
            counts += n_unknown * mix_from_labels(*labelled, sample, self.directions_ * scale)
        return counts / counts.sum()

    def _shares_from_sources(self, rows: Array, centre: Array, variance: Array) -> Array | None:
        if len(rows) < 2 or len(self.classes_) < 2 or not self.directions_.any(axis=1).all():
            return None
        scale = _scale(variance)
        sample = (rows[some_rows(len(rows), _MIX_ROWS)] - centre) / scale
        return estimate_class_mix(sample, self.layout_ / scale, self.directions_ * scale)

    def transform(self, X: ArrayLike, domain: ArrayLike | None = None) -> Array:
        """Map rows as their `domain` requires: one name, a name a row, or None for the target."""
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False, copy=True)
        names = np.asarray(self.target if domain is None else domain, dtype=object)
        if names.ndim and names.shape != (len(rows),):
            raise InputError(f"X has {len(rows)} rows but domain has {names.size}")
        rows = _square_root(rows) if self.root_ else rows
        for name in set(names.ravel()) if self.standardise != "none" else ():
            check_choice("domain", name, self.centres_)
            own = names == name if names.ndim else slice(None)
            if self.standardise != "scale":
                rows[own] -= self.centres_[name]
            rows[own] /= _scale(self.variances_[name]) * np.sqrt(rows.shape[1])
        return unit_rows(rows) if self.unit_length_ else rows

    def fit_transform(
        self, X: ArrayLike, y: ArrayLike | None = None, domain: ArrayLike | None = None
    ) -> Array:
        """Fit, then map each row as its domain requires."""
        return self.fit(X, y, domain).transform(X, domain)


def check_optional_sources(
    estimator: Any, X: ArrayLike, y: ArrayLike | None, domain: ArrayLike | None
) -> Domains:
    """`check_domains`, for an estimator that also works with target rows alone."""
    if domain is not None and (np.asarray(domain, dtype=object) != estimator.target).any():
        return check_domains(estimator, X, y, domain)
    rows = validate_data(estimator, X, dtype=np.float64)
    classes, codes = encode_labels(np.full(len(rows), None) if y is None else y)
    if len(codes) != len(rows):
        raise InputError(f"X has {len(rows)} rows but y has {len(codes)}")
    order, names = canonical_order(rows, codes), np.full(len(rows), estimator.target)
    return Domains(rows[order], classes, codes[order], names, np.ones(len(rows), bool), order)


def span_of(data: Domains, name: Any) -> slice:
    """Where a domain's rows lie. The canonical order keeps them together, so no copy is needed."""
    rows = np.flatnonzero(data.domain == name)
    return slice(rows[0], rows[-1] + 1)


def _drawn_towards(
    centre: Array, variance: Array, n_rows: int, source_centre: Array, source_variance: Array
) -> tuple[Array, Array]:
    """The statistics of `n_rows` target rows, drawn to the sources' as far as they are noise."""
    shift, scale = centre - source_centre, _scale(source_variance)
    noise, observed = (source_variance / scale**2).sum() / n_rows, np.sum((shift / scale) ** 2)
    trust = 1 - noise / observed if observed > noise else 0.0
    variance = (n_rows * variance + _PRIOR_ROWS * source_variance) / (n_rows + _PRIOR_ROWS)
    return source_centre + trust * shift, variance


def _are_counts(X: Array) -> bool:
    if X.min() < 0:
        return False
    sums = X.sum(axis=1)
    return bool((np.rint(X) == X).all() or np.allclose(sums[sums > 0], sums.max(), rtol=1e-3))


def _square_root(X: Array) -> Array:
    """Overwrites X."""
    sizes = np.abs(X)
    sums = sizes.sum(axis=1, keepdims=True)
    sizes /= np.where(sums > 0, sums, 1)
    return np.copysign(np.sqrt(sizes, out=sizes), X, out=X)


def _scale(variance: Array) -> Array:
    # A few features are probably measurements in different units, and keep their own variances.
    pooling = 0.5 if len(variance) >= _WIDE else 1e-6
    scale = np.sqrt((1 - pooling) * variance + pooling * variance.mean())
    return np.where(scale > 0, scale, 1.0)


def _class_means(X: Array, codes: Array, n_classes: int) -> tuple[Array, Array]:
    """Which classes have rows, and each class's mean row (0 without any)."""
    members = codes == np.arange(n_classes)[:, None]
    counts = members.sum(axis=1)
    return counts > 0, members @ X / np.maximum(counts, 1)[:, None]


def _directions(X: Array, codes: Array, n_classes: int, scale: Array) -> Array:
    """The weights of ridge regression on the classes, each counting equally; 0 for one not seen."""
    rows = np.flatnonzero(codes != UNLABELLED)
    rows = rows[some_rows(len(rows), _MIX_ROWS)]
    if not len(rows):
        return np.zeros((n_classes, X.shape[1]))
    members = np.eye(n_classes)[codes[rows]]
    targets = members * len(rows) / np.maximum(members.sum(axis=0), 1)
    return Ridge(X[rows] / scale).weights(targets).T / scale
