"""Weighting the source by a direct estimate of the ratio of two densities."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from vistransfer._domains import check_domains, read_rows
from vistransfer._estimators import RowEstimator
from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.representation._weighting import effective_size
from vistransfer.solvers import kernels

_BANDWIDTH_FACTORS = (4.0, 2.0, 1.0, 0.5, 0.25, 0.1)
_RIDGES = (1.0, 0.1, 0.01, 0.001)
_FOLDS = 5


class ULSIF(RowEstimator):
    """Unconstrained least-squares importance fitting (Kanamori, Hido and Sugiyama, JMLR 2009).

    Models the ratio of the target's density to the source's as ``r(x) = sum_l a_l k(x, c_l)``,
    with Gaussian kernels at target rows c. It minimises, in closed form::

        mean_source(r^2) / 2 - mean_target(r) + ridge * |a|^2 / 2

    and sets negative a to 0. The ratio weights the source's rows: give it to `DomainPipeline`.
    Like `KMM` it suits a shift in which rows are common. Unlike it, it takes time linear in the
    rows, chooses its own bandwidth, and can weight new rows.

    Parameters
    ----------
    n_centres : int, default=100
        The most target rows that carry a kernel.
    bandwidth : float, default=None
        The kernel is ``exp(-|a - b|^2 / bandwidth)``. None cross-validates the objective, from a
        tenth of the median squared distance to four times it.
    ridge : float, default=None
        The penalty on a. None cross-validates it, from 0.001 to 1.
    target_share : float in [0, 1), default=0.0
        Compare the target with a mixture that has this share of the target, and not with the
        source alone. That bounds the ratio by ``1 / target_share`` (RuLSIF, Yamada et al. 2013).
    target : str, default="target"
        The target's name in `domain`.
    random_state : int, default=0
        Draws the centres and the folds.

    Attributes
    ----------
    weights_ : ndarray of shape (n_rows,)
        For the rows as they were given: the ratio on the source, scaled to a mean of 1, and 1 on
        the target.
    effective_size_ : float
        How many source rows the weighted ones are worth.
    centres_ : ndarray of shape (n_centres, n_features)
        The rows c.
    coef_ : ndarray of shape (n_centres,)
        Their coefficients a.
    bandwidth_, ridge_ : float
        The values that were given or chosen.

    Examples
    --------
    >>> import numpy as np
    >>> from vistransfer import stack_domains
    >>> from vistransfer.representation import ULSIF
    >>> rng = np.random.default_rng(0)
    >>> wide, narrow = rng.normal(0, 1, (300, 1)), rng.normal(1, 0.5, (300, 1))
    >>> model = ULSIF().fit(*stack_domains({"source": (wide, None), "target": (narrow, None)}))
    >>> (model.density_ratio([[-1.0], [1.0]]) > 1).tolist()
    [False, True]
    """

    def __init__(
        self,
        *,
        n_centres: int = 100,
        bandwidth: float | None = None,
        ridge: float | None = None,
        target_share: float = 0.0,
        target: str = "target",
        random_state: int | None = 0,
    ) -> None:
        self.n_centres = n_centres
        self.bandwidth = bandwidth
        self.ridge = ridge
        self.target_share = target_share
        self.target = target
        self.random_state = random_state

    def fit(
        self, X: ArrayLike, y: ArrayLike | None = None, domain: ArrayLike | None = None
    ) -> Self:
        """Estimate the ratio, and weight the source's rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows of all domains, in any order.
        y : array-like of shape (n_rows,), default=None
            Not used.
        domain : array-like of shape (n_rows,)
            Each row's domain. Every name but `target` is a source.
        """
        check_number("n_centres", self.n_centres, 1, integer=True)
        check_number("target_share", self.target_share, 0, 0.99)
        if self.ridge is not None:
            check_number("ridge", self.ridge, positive=True)
        domains = check_domains(self, X, None, domain)
        is_target, rng = domains.is_target, np.random.default_rng(self.random_state)
        target_rows = rng.permutation(np.flatnonzero(is_target))
        source_rows = rng.permutation(np.flatnonzero(~is_target))
        self.centres_ = domains.X[target_rows[: self.n_centres]]
        distances = kernels.squared_distances(domains.X, self.centres_)
        source, target = distances[source_rows], distances[target_rows]
        self.bandwidth_, self.ridge_ = self._choose(domains.X, source, target)
        moments = self._moments(
            np.exp(-source / self.bandwidth_), np.exp(-target / self.bandwidth_)
        )
        self.coef_ = _solve(*moments, self.ridge_)

        ratios = np.exp(-distances[~is_target] / self.bandwidth_) @ self.coef_
        weights = np.ones(len(is_target))
        if ratios.any():
            weights[~is_target] = ratios / ratios.mean()
        self.weights_ = domains.in_input_order(weights)
        self.effective_size_ = effective_size(weights[~is_target])
        return self

    def density_ratio(self, X: ArrayLike) -> Array:
        """The target's density over the source's, at each row.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            Rows of either domain.
        """
        check_is_fitted(self)
        rows = read_rows(self, X, reset=False)
        return kernels.kernel_product(rows, self.centres_, self.coef_, "gaussian", self.bandwidth_)

    def _moments(self, source: Array, target: Array) -> tuple[Array, Array]:
        """H and h, for which the objective without its ridge is ``a'Ha / 2 - h'a``."""
        share = self.target_share
        H = (1 - share) * source.T @ source / len(source) + share * target.T @ target / len(target)
        return H, target.mean(axis=0)

    def _choose(self, X: Array, source: Array, target: Array) -> tuple[float, float]:
        """The bandwidth and ridge, from both domains' squared distances to the centres."""
        scale = kernels.resolve_bandwidth(X, "gaussian", self.bandwidth)
        bandwidths = scale * np.array(_BANDWIDTH_FACTORS if self.bandwidth is None else [1.0])
        ridges = _RIDGES if self.ridge is None else (self.ridge,)
        n_folds = min(_FOLDS, len(source), len(target))
        losses = np.zeros((len(bandwidths), len(ridges)))
        for i, bandwidth in enumerate(bandwidths if n_folds > 1 and losses.size > 1 else []):
            sides = np.exp(-source / bandwidth), np.exp(-target / bandwidth)
            for fold in range(n_folds):
                held = slice(fold, None, n_folds)
                # The first target rows are the centres, and a held-out row must not be one.
                kept = np.arange(len(self.centres_)) % n_folds != fold
                train = self._moments(*(np.delete(K, held, axis=0)[:, kept] for K in sides))
                H, h = self._moments(*(K[held][:, kept] for K in sides))
                for j, ridge in enumerate(ridges):
                    coef = _solve(*train, ridge)
                    losses[i, j] += coef @ H @ coef / 2 - h @ coef
        best_bandwidth, best_ridge = divmod(int(losses.argmin()), len(ridges))
        return float(bandwidths[best_bandwidth]), float(ridges[best_ridge])


def _solve(H: Array, h: Array, ridge: float) -> Array:
    return np.maximum(np.linalg.solve(H + ridge * np.eye(len(h)), h), 0)
