"""Fuzzy regression systems that lean on a source system's parameters, not on its data."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.base import RegressorMixin
from sklearn.cluster import kmeans_plusplus
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from vistransfer._domains import canonical_order, dense, read_rows
from vistransfer._estimators import RowEstimator
from vistransfer._typing import Array
from vistransfer._validation import check_number, warn_not_converged
from vistransfer.classifier._sources import SourceModelMixin
from vistransfer.exceptions import InputError
from vistransfer.solvers.kernels import check_gram_size, row_blocks, squared_distances
from vistransfer.solvers.svm import MAX_STEPS, solve_simplex_qp

_CLUSTERING_STEPS = 100
_TUBE_STEPS = 15_000


class _FuzzySystem(SourceModelMixin, RegressorMixin, RowEstimator):
    leverage: float

    def _check(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array, Any]:
        """The rows and outputs in canonical order, and the source system or None."""
        check_number("leverage", self.leverage)
        rows, outputs = validate_data(
            self, X, y, dtype=np.float64, accept_sparse="csr", y_numeric=True
        )
        rows = dense(rows, type(self).__name__)
        order, source = canonical_order(rows, outputs), None
        if self.sources is not None:
            single = isinstance(self.sources, list | tuple) and len(self.sources) == 1
            source = self.sources[0] if single else None
            source = source.estimator if isinstance(source, FrozenEstimator) else source
            if not (isinstance(source, type(self)) and hasattr(source, "centres_")):
                raise InputError(f"sources must be a list of one fitted {type(self).__name__}")
            if (width := source.n_features_in_) != rows.shape[1]:
                raise InputError(f"the source has {width} features and the target {rows.shape[1]}")
        return rows[order], outputs[order].astype(np.float64), source

    def _standardise(self, values: Array, source: Any) -> Array:
        """Fix the units: the source's, so that its parameters keep their meaning."""
        if source is None:
            self.mean_, spread = values.mean(axis=0), values.std(axis=0)
            self.scale_ = np.where(spread > 1e-12 * np.abs(self.mean_), spread, 1)
        else:
            self.mean_, self.scale_ = source.mean_, source.scale_
        return (values - self.mean_) / self.scale_

    def predict(self, X: ArrayLike) -> Array:
        """The system's output for each row."""
        check_is_fitted(self, "centres_")
        rows = read_rows(self, X, reset=False)
        d = rows.shape[1]
        Z = (rows - self.mean_[:d]) / self.scale_[:d]
        blocks = row_blocks(len(Z), self.centres_.size)
        return np.concatenate([self._output(Z[block]) for block in blocks])

    def _output(self, Z: Array) -> Array:
        raise NotImplementedError


class TSKRegressor(_FuzzySystem):
    """The knowledge-leverage TSK fuzzy system (Deng, Jiang, Choi, Chung and Wang, TNNLS 2013).

    Rules with Gaussian memberships each predict a linear function of the standardised features.
    With p the rules' coefficients and p0 the source's, it minimises over p and eps >= 0::

        mean(max(0, |y - f(x)| - eps)^2) / tau + ||p||^2 / 2 + 2 eps / tau
            + leverage * ||p - p0||^2

    Parameters
    ----------
    sources : list of one fitted TSKRegressor, default=None
        The source system. Its memberships are kept. With None they come from fuzzy c-means, with no
        transfer.
    leverage : float, default=1.0
        How strongly the coefficients are drawn toward the source's.
    n_rules : int, default=5
        The number of rules, when there is no source.
    width : float, default=1.0
        Multiplies the memberships' variances.
    tau : float, default=0.01
        Divides the loss, so that larger values give a smoother fit.
    random_state : int, default=0
        Draws the first centres of fuzzy c-means.

    Attributes
    ----------
    mean_, scale_ : ndarray of shape (n_features,)
        What standardises the features. They are the source's, if there is one.
    centres_, variances_ : ndarray of shape (n_rules, n_features)
        Each rule's Gaussian membership, in standardised units.
    consequents_ : ndarray of shape (n_rules, 1 + n_features)
        Each rule's intercept and slopes.
    epsilon_ : float
        The fitted eps: errors smaller than this cost nothing.
    """

    def __init__(
        self,
        *,
        sources: Sequence[Any] | None = None,
        leverage: float = 1.0,
        n_rules: int = 5,
        width: float = 1.0,
        tau: float = 0.01,
        random_state: int | None = 0,
    ) -> None:
        self.sources = sources
        self.leverage = leverage
        self.n_rules = n_rules
        self.width = width
        self.tau = tau
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to the target's rows and outputs.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The target's rows.
        y : array-like of shape (n_rows,)
            The number to predict for each row.
        """
        check_number("n_rules", self.n_rules, 1, integer=True)
        check_number("width", self.width, positive=True)
        check_number("tau", self.tau, positive=True)
        X, y, source = self._check(X, y)
        Z = self._standardise(X, source)
        if source is None:
            self.centres_, variances = _c_means(Z, min(self.n_rules, len(Z)), self.random_state)
            self.variances_, stiffness, anchor = self.width * variances, 1.0, 0.0
        else:
            # The two penalties on p are one, about a shrunken p0.
            self.centres_, self.variances_ = source.centres_, source.variances_
            stiffness = 1 + 2 * self.leverage
            anchor = source.consequents_.ravel() * (1 - 1 / stiffness)
        G = self._rule_features(Z)
        ridge = len(G) * self.tau * stiffness / 2
        change, self.epsilon_ = _tube_regression(G, y - (G * anchor).sum(axis=1), ridge)
        self.consequents_ = (anchor + change).reshape(len(self.centres_), -1)
        return self

    def _rule_features(self, Z: Array) -> Array:
        distances = (np.square(Z[:, None] - self.centres_) / self.variances_).sum(axis=2)
        inputs = np.column_stack([np.ones(len(Z)), Z])
        return (softmax(-distances / 2, axis=1)[..., None] * inputs[:, None]).reshape(len(Z), -1)

    def _output(self, Z: Array) -> Array:
        return self._rule_features(Z) @ self.consequents_.ravel()


class MamdaniLarsenRegressor(_FuzzySystem):
    """A knowledge-leverage Mamdani-Larsen fuzzy system, after Deng et al. (IEEE TFS 2013).

    A reconstruction. The joint density of standardised (x, y) is a sparse mixture of Gaussians,
    one a rule, and the output is its conditional mean. The rules' weights minimise the integrated
    squared error to the data, plus `leverage` times that to the source's density. It suits a few
    features only.

    Parameters
    ----------
    sources : list of one fitted MamdaniLarsenRegressor, default=None
        The source system. None means no transfer.
    leverage : float, default=1.0
        The weight of the source's density against the target's rows.
    width : float, default=None
        The Gaussians' standard deviation. None is the source's, or else half of Scott's rule.
    source_rules : bool, default=True
        Let the source's rules be chosen too, to cover regions where the target has no rows.

    Attributes
    ----------
    mean_, scale_ : ndarray of shape (n_features + 1,)
        What standardises the features and the output. They are the source's, if there is one.
    centres_ : ndarray of shape (n_rules, n_features + 1)
        Each rule's standardised features and output.
    weights_ : ndarray of shape (n_rules,)
        The rules' weights, which sum to 1.
    width_ : float
        The standard deviation that was given or found.
    """

    def __init__(
        self,
        *,
        sources: Sequence[Any] | None = None,
        leverage: float = 1.0,
        width: float | None = None,
        source_rules: bool = True,
    ) -> None:
        self.sources = sources
        self.leverage = leverage
        self.width = width
        self.source_rules = source_rules

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to the target's rows and outputs.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The target's rows.
        y : array-like of shape (n_rows,)
            The number to predict for each row.
        """
        X, y, source = self._check(X, y)
        Z = self._standardise(np.column_stack([X, y]), source)
        default = len(Z) ** (-1 / (Z.shape[1] + 4)) / 2 if source is None else source.width_
        self.width_ = default if self.width is None else self.width
        check_number("width", self.width_, positive=True)
        borrows = source is not None and self.source_rules
        centres = np.vstack([Z, source.centres_]) if borrows else Z
        check_gram_size(len(centres), len(centres), "use TSKRegressor, which is linear in the rows")
        variance = self.width_**2

        def overlap(others: Array, total_variance: float) -> Array:
            # Relative to a rule's overlap with itself, which keeps the numbers near 1.
            log_peak = Z.shape[1] / 2 * np.log(2 * variance / total_variance)
            return np.exp(log_peak - squared_distances(centres, others) / (2 * total_variance))

        wanted = overlap(Z, variance).mean(axis=1)
        if source is not None:
            inherited = overlap(source.centres_, variance + source.width_**2) @ source.weights_
            wanted = (wanted + self.leverage * inherited) / (1 + self.leverage)
        weights, converged = solve_simplex_qp(overlap(centres, 2 * variance), wanted)
        if not converged:
            warn_not_converged("MamdaniLarsenRegressor", MAX_STEPS)
        self.centres_, self.weights_ = centres[weights > 0], weights[weights > 0]
        return self

    def _output(self, Z: Array) -> Array:
        distances = squared_distances(Z, self.centres_[:, :-1])
        firing = softmax(np.log(self.weights_) - distances / (2 * self.width_**2), axis=1)
        return firing @ self.centres_[:, -1] * self.scale_[-1] + self.mean_[-1]


def _c_means(Z: Array, n_clusters: int, random_state: int | None) -> tuple[Array, Array]:
    """Fuzzy c-means with exponent 2: the centres, and the membership-weighted variances."""
    centres = kmeans_plusplus(Z, n_clusters, random_state=random_state)[0]
    for _ in range(_CLUSTERING_STEPS):
        nearness = 1 / np.maximum(squared_distances(Z, centres), 1e-12)
        membership = nearness / nearness.sum(axis=1, keepdims=True)
        centres = (membership**2).T @ Z / (membership**2).sum(axis=0)[:, None]
    variances = [
        np.average(np.square(Z - centre), axis=0, weights=weights)
        for centre, weights in zip(centres, membership.T, strict=True)
    ]
    return centres, np.maximum(variances, 1e-6)


def _tube_regression(G: Array, y: Array, ridge: float) -> tuple[Array, float]:
    """Minimise ``sum(max(0, |y - Gp| - eps)^2) + ridge * ||p||^2 + 2 n eps``, with eps >= 0."""
    n, d = G.shape
    if n < d:
        p = G.T @ solve(G @ G.T + ridge * np.eye(n), y, assume_a="pos")
    else:
        p = solve(G.T @ G + ridge * np.eye(d), G.T @ y, assume_a="pos")
    if np.abs(y - G @ p).mean() <= 1:  # then widening the tube costs more than it saves
        return p, 0.0

    def objective(point: Array) -> tuple[float, Array]:
        p, eps = point[:-1], point[-1]
        residuals = y - G @ p
        excess = np.maximum(np.abs(residuals) - eps, 0)
        slope = np.append(ridge * p - (np.sign(residuals) * excess) @ G, n - excess.sum())
        return excess @ excess + ridge * p @ p + 2 * n * eps, 2 * slope

    result = minimize(
        objective,
        np.append(p, 0),
        jac=True,
        method="L-BFGS-B",
        bounds=[(None, None)] * d + [(0, None)],
        options={"ftol": 1e-13, "maxiter": _TUBE_STEPS},
    )
    if result.status == 1:
        warn_not_converged("TSKRegressor", _TUBE_STEPS)
    return result.x[:-1], float(result.x[-1])
