"""LogDet metric learning with several auxiliary metrics."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigh

from vistransfer._typing import Array
from vistransfer._validation import check_number, warn_not_converged
from vistransfer.exceptions import InputError
from vistransfer.metric._base import MahalanobisMetric, differences, mean_square
from vistransfer.metric._closed_form import scatter
from vistransfer.metric._tml import check_sources
from vistransfer.solvers.linalg import project_simplex, psd_factor


class MultiSourceLogDet(MahalanobisMetric):
    """A metric near a weighted set of source metrics, after Zha et al. (IJCAI 2009).

    Minimises, over M and weights mu that are at least 0 and sum to 1::

        sum(mu_s D(M, M_s)) + pull trace(S_same M) - push trace(S_other M) + evenness ||mu||^2

    D is the LogDet divergence, and each S is the mean of ``v v'`` over the differences v of that
    kind of pair. The differences are first scaled to a mean square of 1 for each feature, and each
    M_s to a determinant of 1. The published variant with a graph over unlabelled rows is left out.

    Parameters
    ----------
    sources : sequence of array-like of shape (n_features, n_features)
        The sources' Mahalanobis matrices.
    pull : float, default=1.0
        The price of the distances within "same" pairs.
    push : float, default=None
        The reward for the distances within the other pairs. Past a limit that depends on the data,
        there is no minimum. None is the lesser of half that limit and ``pull / 4``.
    evenness : float, default=1.0
        Large values weigh the sources equally; small ones pick a single source.
    max_iter : int, default=200
        The most alternations between M and the weights.
    tol : float, default=1e-6
        Stop when no weight changes by more than this.

    Attributes
    ----------
    components_ : ndarray of shape (n_features, n_features)
        The map L to where the learned distance is Euclidean.
    source_weights_ : ndarray of shape (n_sources,)
        The weights mu.
    push_ : float
        The value that was given or found.
    threshold_ : float
        A pair is "same" when `pair_score`, minus its squared distance, is above this.
    n_iter_ : int
        The alternations that were taken.
    slope_ : float
        Turns the score's distance above `threshold_` into the log-odds of "same".
    classes_ : ndarray of shape (2,)
        The labels for "not same" and "same", as `y` gave them.
    """

    def __init__(
        self,
        *,
        sources: Sequence[ArrayLike] = (),
        pull: float = 1.0,
        push: float | None = None,
        evenness: float = 1.0,
        max_iter: int = 200,
        tol: float = 1e-6,
    ) -> None:
        self.sources = sources
        self.pull = pull
        self.push = push
        self.evenness = evenness
        self.max_iter = max_iter
        self.tol = tol

    def _fit(self, pairs: Array, same: Array) -> None:
        check_number("pull", self.pull)
        check_number("push", 0 if self.push is None else self.push)
        check_number("evenness", self.evenness, positive=True)
        check_number("max_iter", self.max_iter, 1, integer=True)
        check_number("tol", self.tol)
        V = differences(pairs)
        unit = np.sqrt(mean_square(V) / V.shape[1])
        V = V / unit
        sources = check_sources(self.sources, V.shape[1], type(self).__name__)
        # At equal traces instead, the objective would favour whichever source is nearest singular.
        scales = np.exp(np.linalg.slogdet(sources)[1] / V.shape[1])
        inverses = np.linalg.inv(sources / scales[:, None, None])
        near, far = self.pull * scatter(V[same]), scatter(V[~same])
        steepest = max(eigh(far, inverse + near, eigvals_only=True)[-1] for inverse in inverses)
        limit = 1 / steepest if steepest > 0 else np.inf
        self.push_ = float(min(self.pull / 4, limit / 2) if self.push is None else self.push)
        if self.push_ >= limit:
            raise InputError(f"push must be under {limit:.3g} for these pairs; got {self.push}")

        weights = np.full(len(inverses), 1 / len(inverses))
        change, self.n_iter_ = np.inf, 0
        while change > self.tol and self.n_iter_ < self.max_iter:
            M = np.linalg.inv(np.tensordot(weights, inverses, 1) + near - self.push_ * far)
            # D(M, M_s) less the terms that all sources share, which the projection ignores.
            divergences = np.tensordot(inverses, M, 2)
            previous, weights = weights, project_simplex(-divergences / (2 * self.evenness))
            change, self.n_iter_ = np.abs(weights - previous).max(), self.n_iter_ + 1
        if change > self.tol:
            warn_not_converged(type(self).__name__, self.max_iter)
        self.components_, self.source_weights_ = psd_factor(M) / unit, weights
