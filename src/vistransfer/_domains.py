"""The convention for rows of several domains: ``fit(X, y, domain=names)``."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from vistransfer._typing import Array
from vistransfer.exceptions import InputError

UNLABELLED = -1


def stack_domains(
    domains: Mapping[str, tuple[ArrayLike, ArrayLike | None]],
) -> tuple[Array, Array, Array]:
    """Stack the rows of several domains for ``fit(X, y, domain=domain)``.

    Parameters
    ----------
    domains : mapping of str to (X, y)
        Each domain's rows and labels, by name. `y` is None for a domain with no labels.

    Returns
    -------
    X : ndarray of shape (n_rows, n_features)
    y : ndarray of objects, shape (n_rows,)
        None for an unlabelled row.
    domain : ndarray of str, shape (n_rows,)
    """
    blocks = {name: np.asarray(X) for name, (X, _) in domains.items()}
    if len({X.shape[1:] for X in blocks.values()}) != 1:
        shapes = ", ".join(f"{name} {X.shape}" for name, X in blocks.items())
        raise InputError(f"the domains must have one width; got {shapes}")
    labels = []
    for name, (_, y) in domains.items():
        n_rows = len(blocks[name])
        labels.append(np.full(n_rows, None) if y is None else np.array(y, dtype=object))
        if labels[-1].shape != (n_rows,):
            raise InputError(f"{name} has {n_rows} rows but labels of shape {labels[-1].shape}")
    domain = np.repeat(list(blocks), [len(X) for X in blocks.values()])
    return np.vstack(list(blocks.values())), np.concatenate(labels), domain


def encode_labels(y: ArrayLike) -> tuple[Array, Array]:
    """The sorted classes, and each row's index into them: UNLABELLED where `y` is None or NaN."""
    labels = np.asarray(y, dtype=object)
    if labels.ndim != 1:
        raise InputError(f"y must have one label a row; got shape {labels.shape}")
    known = np.array([label is not None and label == label for label in labels], dtype=bool)
    classes, known_codes = np.unique(labels[known].tolist(), return_inverse=True)
    codes = np.full(len(labels), UNLABELLED)
    codes[known] = known_codes
    return classes, codes


def content_keys(X: Array) -> Array:
    """A number for each row, linear in its content, that unequal rows almost never share."""
    return np.einsum("ij,j->i", X, np.random.default_rng(0).normal(size=X.shape[1]))


def canonical_order(X: Array, *keys: Array) -> Array:
    """An order of the rows that depends on their content alone, by `keys` first.

    Seeded methods sort their rows by it, so that shuffling the input changes nothing.
    """
    return np.lexsort((content_keys(X), *reversed(keys)))


@dataclass(frozen=True)
class Domains:
    """Validated rows in canonical order: row ``i`` was row ``order[i]`` of the input."""

    X: Array
    classes: Array
    codes: Array
    domain: Array
    is_target: Array
    order: Array

    @property
    def is_labelled(self) -> Array:
        return self.codes != UNLABELLED

    @property
    def source_names(self) -> list[Any]:
        return np.unique(self.domain[~self.is_target]).tolist()

    def in_input_order(self, values: Array) -> Array:
        """Per-row `values`, rearranged to follow the rows as the caller gave them."""
        return values[np.argsort(self.order)]


def check_domains(
    estimator: BaseEstimator,
    X: ArrayLike,
    y: ArrayLike | None,
    domain: ArrayLike | None,
    *,
    source_labels: bool = False,
    target_labels: bool = False,
) -> Domains:
    """Validate the arguments of `fit`, for an estimator with a `target` option.

    `source_labels` and `target_labels` say where the method needs at least one label.
    """
    method, target = type(estimator).__name__, estimator.target
    rows = validate_data(estimator, X, dtype=np.float64)
    if domain is None:
        raise InputError(f"{method} needs each row's domain: fit(X, y, domain=names)")
    names = np.array(np.asarray(domain).tolist())
    classes, codes = encode_labels(np.full(len(rows), None) if y is None else y)
    if names.shape != codes.shape or len(codes) != len(rows):
        raise InputError(f"X has {len(rows)} rows, y {len(codes)} and domain {names.size}")
    is_target = names.astype(object) == target
    if not is_target.any():
        raise InputError(f"no row is in the target {target!r}; the domains are {np.unique(names)}")
    if is_target.all():
        raise InputError(f"{method} needs source rows, but all are in the target {target!r}")
    for side, in_side, needed in (
        ("source", ~is_target, source_labels),
        ("target", is_target, target_labels),
    ):
        if needed and (codes[in_side] == UNLABELLED).all():
            raise InputError(f"{method} needs labelled {side} rows")
    order = canonical_order(rows, names, codes)
    return Domains(rows[order], classes, codes[order], names[order], is_target[order], order)


def target_mask(estimator: BaseEstimator, n_rows: int, domain: ArrayLike | None) -> Array:
    """Which rows given to `transform` are the target's. `domain` is None, a name, or one a row."""
    if domain is None:
        return np.ones(n_rows, dtype=bool)
    names = np.asarray(domain, dtype=object)
    if names.ndim and names.shape != (n_rows,):
        raise InputError(f"X has {n_rows} rows but domain has {names.size}")
    return np.broadcast_to(names == estimator.target, n_rows)
