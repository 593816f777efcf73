"""Information-theoretic metric learning."""

import numpy as np
from numpy.typing import ArrayLike

from vistransfer._typing import Array
from vistransfer._validation import check_number, warn_not_converged
from vistransfer.exceptions import InputError
from vistransfer.metric._base import MahalanobisMetric, differences
from vistransfer.solvers.bregman import project_logdet
from vistransfer.solvers.linalg import psd_factor, row_dots

_BOUND_SAMPLE = 20_000


class ITML(MahalanobisMetric):
    """Information-theoretic metric learning (Davis et al., ICML 2007).

    Finds the metric nearest to a prior, in LogDet divergence, that keeps "same" pairs within one
    bound and the others beyond another. With a source's metric as the prior, this is the
    parameter transfer of Al-Halah, Rybok and Stiefelhagen.

    Parameters
    ----------
    prior : array-like of shape (n_features, n_features), default=None
        The metric to stay near. It must be positive semidefinite; a singular one gets a small
        ridge. None is the identity.
    gamma : float, default=1.0
        The price of breaking a bound. Small values stay near the prior.
    bounds : (float, float), default=None
        The squared distances that "same" pairs should stay under and the others over. By
        default, the 5th and 95th percentiles among the training points, under the prior.
    max_iter : int, default=1000
        The most sweeps over the pairs.
    tol : float, default=1e-3
        Stop when a sweep changes the multipliers by less than this fraction.

    Attributes
    ----------
    components_ : ndarray of shape (n_features, n_features)
        The map L to where the learned distance is Euclidean.
    bounds_ : ndarray of shape (2,)
        The bounds that were given or found.
    threshold_ : float
        A pair is "same" when `pair_score`, minus its squared distance, is above this.
    n_iter_ : int
        The sweeps that were taken.
    slope_ : float
        Turns the score's distance above `threshold_` into the log-odds of "same".
    classes_ : ndarray of shape (2,)
        The labels for "not same" and "same", as `y` gave them.

    Examples
    --------
    >>> import numpy as np
    >>> from vistransfer.metric import ITML, Euclidean
    >>> pairs = np.random.default_rng(0).integers(4, size=(200, 2, 2)) * [1.0, 3.0]
    >>> same = pairs[:, 0, 0] == pairs[:, 1, 0]  # the second feature says nothing
    >>> for model in Euclidean(), ITML():
    ...     print(model.fit(pairs[:100], same[:100]).score(pairs[100:], same[100:]))
    0.8
    1.0
    """

    def __init__(
        self,
        *,
        prior: ArrayLike | None = None,
        gamma: float = 1.0,
        bounds: tuple[float, float] | None = None,
        max_iter: int = 1000,
        tol: float = 1e-3,
    ) -> None:
        self.prior = prior
        self.gamma = gamma
        self.bounds = bounds
        self.max_iter = max_iter
        self.tol = tol

    def _fit(self, pairs: Array, same: Array) -> None:
        check_number("gamma", self.gamma, positive=True)
        check_number("max_iter", self.max_iter, 1, integer=True)
        check_number("tol", self.tol)
        d = self.n_features_in_
        prior = np.eye(d) if self.prior is None else check_metric(self.prior, d, "prior")
        self.bounds_ = (
            _percentile_bounds(pairs.reshape(-1, d), prior)
            if self.bounds is None
            else np.asarray(self.bounds, dtype=np.float64)
        )
        if self.bounds_.shape != (2,) or not (self.bounds_ > 0).all():
            raise InputError(f"bounds must be two positive numbers; got {self.bounds!r}")
        solution = project_logdet(
            differences(pairs),
            np.where(same, 1.0, -1.0),
            np.where(same, self.bounds_[0], self.bounds_[1]),
            prior,
            self.gamma,
            self.max_iter,
            self.tol,
        )
        if not solution.converged:
            warn_not_converged("ITML", self.max_iter)
        self.components_ = psd_factor(solution.metric)
        self.n_iter_ = solution.n_sweeps


def check_metric(matrix: ArrayLike, n_features: int, name: str) -> Array:
    """A positive definite copy of a user's metric, with a ridge if it is singular."""
    M = np.asarray(matrix, dtype=np.float64)
    if M.shape != (n_features, n_features):
        raise InputError(f"{name} must have shape {(n_features, n_features)}; got {M.shape}")
    if not np.isfinite(M).all() or np.abs(M - M.T).max() > 1e-6 * np.abs(M).max():
        raise InputError(f"{name} must be finite and symmetric")
    values = np.linalg.eigvalsh(M)
    if values[-1] <= 0 or values[0] < -1e-6 * values[-1]:
        raise InputError(f"{name} must be positive semidefinite and not zero")
    singular = values[0] < 1e-10 * values[-1]
    return (M + M.T) / 2 + singular * (1e-3 * values.mean() - values[0]) * np.eye(n_features)


def _percentile_bounds(points: Array, prior: Array) -> Array:
    # A sample of the distances is as good as all n^2 of them for two percentiles.
    first, second = np.random.default_rng(0).integers(len(points), size=(2, _BOUND_SAMPLE))
    V = points[first] - points[second]
    distances = row_dots(V @ prior, V)
    distances = distances[distances > 0]
    return np.percentile(distances, [5, 95]) if len(distances) else np.ones(2)
