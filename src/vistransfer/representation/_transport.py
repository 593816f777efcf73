"""Optimal transport of the source's rows onto the target's."""

import numpy as np
from sklearn.base import OneToOneFeatureMixin

from vistransfer._domains import UNLABELLED, Domains
from vistransfer._typing import Array
from vistransfer._validation import check_number, warn_not_converged
from vistransfer.exceptions import InputError
from vistransfer.representation._base import WeightedDomainTransformer
from vistransfer.solvers.kernels import check_gram_size, nearest_rows, squared_distances
from vistransfer.solvers.transport import transport_plan


class OptimalTransport(OneToOneFeatureMixin, WeightedDomainTransformer):
    """Optimal transport between domains (Courty, Flamary, Tuia and Rakotomamonjy, TPAMI 2017).

    Finds the plan P that carries the source's rows onto the target's at the least cost::

        sum(P * D) + entropy * sum(P log P) + class_penalty * sum_j sum_c sqrt(P_cj)

    D holds the squared distances over the largest of them, plus 1 between rows labelled with
    different classes. P_cj is the mass that class c sends to target row j. Each source row moves
    to the mean of where its mass goes, and a new one moves as the nearest fitted one did. Target
    rows stay as they are. It assumes that both domains have the same mix of classes. The library
    POT solves for P, which takes memory for every pair of a source and a target row.

    Parameters
    ----------
    entropy : float, default=0.0
        Spreads each row's mass over more target rows. 0 is the exact plan; try 0.01 to 0.1.
    class_penalty : float, default=0.0
        Discourages sending rows of different classes to one target row. It needs `entropy`.
    max_iter : int, default=None
        The most pivots of the exact solver, or Sinkhorn steps. None is 100 million, or 10,000.
    target : str, default="target"
        The target's name in `domain`.

    Attributes
    ----------
    source_rows_ : ndarray of shape (n_source_rows, n_features)
        The fitted source rows, in no particular order.
    moves_ : ndarray of shape (n_source_rows, n_features)
        How far each of them moved.
    cost_ : float
        The mean squared distance over which mass is carried.

    Examples
    --------
    >>> from vistransfer.representation import OptimalTransport
    >>> X, domain = [[0.0], [1.0], [12.0], [10.0]], ["studio", "studio", "target", "target"]
    >>> OptimalTransport().fit_transform(X, domain=domain).ravel().tolist()
    [10.0, 12.0, 12.0, 10.0]
    """

    def __init__(
        self,
        *,
        entropy: float = 0.0,
        class_penalty: float = 0.0,
        max_iter: int | None = None,
        target: str = "target",
    ) -> None:
        self.entropy = entropy
        self.class_penalty = class_penalty
        self.max_iter = max_iter
        self.target = target

    def _fit(self, domains: Domains) -> None:
        check_number("entropy", self.entropy)
        check_number("class_penalty", self.class_penalty)
        if self.class_penalty and not self.entropy:
            raise InputError("class_penalty needs an entropy above 0")
        max_iter = (10**4 if self.entropy else 10**8) if self.max_iter is None else self.max_iter
        check_number("max_iter", max_iter, 1, integer=True)
        X, codes, weights = domains.X, domains.codes, domains.weights
        source, target = ((weights > 0) & side for side in (~domains.is_target, domains.is_target))
        check_gram_size(source.sum(), target.sum(), "use LinearOT (linear-ot), or fewer rows")
        distances = squared_distances(X[source], X[target])
        plan, converged = transport_plan(
            distances / (distances.max() or 1.0) + _differ(codes[source], codes[target]),
            weights[source] / weights[source].sum(),
            weights[target] / weights[target].sum(),
            entropy=self.entropy,
            groups=codes[source],
            group_penalty=self.class_penalty,
            max_iter=max_iter,
        )
        if not converged:
            warn_not_converged("OptimalTransport", max_iter)
        sent = plan.sum(axis=1, keepdims=True)
        self.source_rows_, self.cost_ = X[source], float(np.vdot(plan, distances))
        self.moves_ = (plan @ X[target] - sent * X[source]) / np.where(sent > 0, sent, 1)

    def _map_source(self, X: Array) -> Array:
        return X + self.moves_[nearest_rows(X, self.source_rows_)[:, 0]]

    def _map_target(self, X: Array) -> Array:
        return X


def _differ(first: Array, second: Array) -> Array:
    """For each pair of rows, whether both have a label and the labels differ."""
    return (first[:, None] != second) & (first != UNLABELLED)[:, None] & (second != UNLABELLED)
