"""Structural correspondence learning."""

import numpy as np
from scipy.special import xlogy
from sklearn.linear_model import ridge_regression

from vistransfer._domains import Domains
from vistransfer._typing import Array
from vistransfer._validation import check_choice, check_number
from vistransfer.exceptions import InputError
from vistransfer.representation._base import (
    DomainTransformer,
    centre_in_place,
    leading_axes,
)
from vistransfer.solvers.linalg import class_sums


class SCL(DomainTransformer):
    """Structural correspondence learning (Blitzer, McDonald and Pereira, EMNLP 2006).

    A reconstruction. Pivots are features often present, that is above their median, in both
    domains. Each pivot's presence is predicted from the other features, and a row gains its
    projection on the leading directions of the positive weights. Squared loss replaces the paper's
    modified Huber loss, so that one factorisation serves all pivots. It was made for text; visual
    words seldom make good pivots.

    Parameters
    ----------
    n_pivots : int, default=100
        The number of pivots, which is at most half of the features.
    n_components : int, default=25
        The most features that a row gains.
    selection : {"frequency", "information"}, default="frequency"
        "information" takes, from the most frequent, those that say most about the source's labels.
    weight : float, default=1.0
        The mean length of the new block, relative to that of the centred rows.
    ridge : float, default=1.0
        The regression's penalty, in units of a feature's mean sum of squares.
    target : str, default="target"
        The target's name in `domain`.

    Attributes
    ----------
    pivots_ : ndarray of shape (n_pivots,)
        The pivots' column numbers.
    components_ : ndarray of shape (n_kept, n_features)
        The directions that give the new features. They are zero in the pivots' columns.
    mean_ : ndarray of shape (n_features,)
        The mean of the fitted rows, which is subtracted from every row.
    """

    def __init__(
        self,
        *,
        n_pivots: int = 100,
        n_components: int = 25,
        selection: str = "frequency",
        weight: float = 1.0,
        ridge: float = 1.0,
        target: str = "target",
    ) -> None:
        self.n_pivots = n_pivots
        self.n_components = n_components
        self.selection = selection
        self.weight = weight
        self.ridge = ridge
        self.target = target

    def _fit(self, domains: Domains) -> None:
        check_number("n_pivots", self.n_pivots, 1, integer=True)
        check_number("n_components", self.n_components, 1, integer=True)
        check_choice("selection", self.selection, ("frequency", "information"))
        check_number("weight", self.weight)
        check_number("ridge", self.ridge, positive=True)
        X, width = domains.X, domains.X.shape[1]
        if width < 2:
            raise InputError("SCL needs two features, a pivot and another; got 1 feature(s)")
        present = np.median(X, axis=0) < X
        self.pivots_ = self._choose_pivots(present, domains)
        self.mean_ = centre_in_place(X)
        others = np.setdiff1d(np.arange(width), self.pivots_)
        inputs, wanted = X[:, others], present[:, self.pivots_].astype(float)
        penalty = self.ridge * np.vdot(inputs, inputs) / len(others) or 1.0
        weights = ridge_regression(inputs, wanted, penalty, solver="cholesky")
        axes = leading_axes(np.atleast_2d(np.maximum(weights, 0)), self.n_components)
        old, new = (np.linalg.norm(block, axis=1).mean() for block in (X, inputs @ axes.T))
        self.components_ = np.zeros((len(axes), width))
        self.components_[:, others] = self.weight * old / (new or 1.0) * axes

    def _choose_pivots(self, present: Array, domains: Domains) -> Array:
        count, is_target = min(self.n_pivots, present.shape[1] // 2), domains.is_target
        frequency = np.minimum(present[is_target].mean(axis=0), present[~is_target].mean(axis=0))
        ranked = np.argsort(-frequency, kind="stable")
        if self.selection == "frequency":
            return ranked[:count]
        known = domains.is_labelled & ~is_target
        if not known.any():
            raise InputError('SCL needs labelled source rows for selection="information"')
        frequent = ranked[: 5 * count]
        rows = present[known][:, frequent].astype(float)
        hits, sizes = class_sums(rows, domains.codes[known], len(domains.classes))
        joint = np.stack([hits, sizes[:, None] - hits])
        marginal = joint.sum(axis=1)
        # The mutual information, less the labels' entropy, which all features share.
        information = xlogy(joint, joint).sum(axis=(0, 1)) - xlogy(marginal, marginal).sum(axis=0)
        return frequent[np.argsort(-information, kind="stable")[:count]]

    def _map_target(self, X: Array) -> Array:
        return np.hstack([X, (X - self.mean_) @ self.components_.T])
