"""Transfer component analysis, and its extension to class-conditional means."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vistransfer._domains import UNLABELLED, Domains
from vistransfer._typing import Array
from vistransfer._validation import check_choice, check_number
from vistransfer.representation._base import (
    WeightedDomainTransformer,
    centre_in_place,
    contrast,
    weigh_rows,
)
from vistransfer.solvers import kernels
from vistransfer.solvers.components import transfer_components
from vistransfer.solvers.linalg import class_sums, fix_signs, principal_axes, psd_factor, unit_rows


class _Space(NamedTuple):
    """The centred rows of K, in orthonormal coordinates, are ``features @ basis.T``.

    ``root'root`` is their scatter. A basis of None is the identity.
    """

    features: Array
    basis: Array | None
    root: Array


class TCA(WeightedDomainTransformer):
    """Transfer component analysis (Pan, Tsang, Kwok and Yang, IEEE TNN 2011).

    Finds directions that keep the rows' variance but not the gap between the domains' means:
    it minimises ``|W'K e|^2 + mu |W|^2`` subject to ``W'K H K W = I``. K is the kernel among all
    rows, H centres, and e is 1/n on a source of n rows and -1/m on a target of m.

    Parameters
    ----------
    n_components : int, default=30
        The most directions to keep.
    mu : float, default=1.0
        Small values remove the gap; large ones give PCA of the rows of K. Tune it on a log scale.
    kernel : {"linear", "primal", "gaussian"}, default="linear"
        "linear" is that of the centred rows, and "primal" puts the rows in the place of K. Both
        are solved exactly, in time linear in the rows.
    bandwidth : float, default=None
        The Gaussian kernel is ``exp(-|a - b|^2 / bandwidth)``. None is the median of those squares.
    n_landmarks : int, "auto" or None, default="auto"
        Approximate the Gaussian kernel on so many rows (Nystrom). None is exact; "auto" is exact
        up to 5,000 rows in all, then takes 500.
    whiten : bool, default=False
        False leaves each component a variance in proportion to its eigenvalue, as PCA does, which
        suits nearest neighbours. True scales the same directions to meet the constraint.
    target : str, default="target"
        The target's name in `domain`.
    random_state : int, default=0
        Draws the landmarks.

    Attributes
    ----------
    components_ : ndarray of shape (n_kept, n_features) or (n_kept, n_landmarks)
        The directions, over the features or, for the Gaussian kernel, over the kernel's values.
    mean_ : ndarray of shape (n_features,) or (n_landmarks,)
        The mean of those features or values, which is subtracted first.
    eigenvalues_ : ndarray of shape (n_kept,)
        Each direction's variance over its cost, in falling order.
    landmarks_ : ndarray of shape (n_landmarks, n_features), or None unless Gaussian
        The rows that the Gaussian kernel compares a new row with.
    bandwidth_ : float
        The Gaussian kernel's bandwidth, as given or found.

    Examples
    --------
    >>> import numpy as np
    >>> from vistransfer import stack_domains
    >>> from vistransfer.representation import TCA
    >>> labels = np.arange(90) % 3
    >>> studio, street = 5 * np.eye(3, 4)[labels] + np.random.default_rng(0).normal(size=(2, 90, 4))
    >>> street += [8, 0, 0, 8]
    >>> X, y, domain = stack_domains({"studio": (studio, labels), "target": (street, None)})
    >>> mapped = TCA(n_components=2).fit_transform(X, domain=domain)
    >>> np.allclose(mapped[:90].mean(axis=0), mapped[90:].mean(axis=0), atol=1e-3)
    True
    """

    def __init__(
        self,
        *,
        n_components: int = 30,
        mu: float = 1.0,
        kernel: str = "linear",
        bandwidth: float | None = None,
        n_landmarks: int | str | None = "auto",
        whiten: bool = False,
        target: str = "target",
        random_state: int | None = 0,
    ) -> None:
        self.n_components = n_components
        self.mu = mu
        self.kernel = kernel
        self.bandwidth = bandwidth
        self.n_landmarks = n_landmarks
        self.whiten = whiten
        self.target = target
        self.random_state = random_state

    def fit_transform(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        domain: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Array:
        """Fit and map the rows, computing their kernel once."""
        domains = self._check_domains(X, y, domain, sample_weight)
        space = self._space(domains.X, domains.weights)
        self._fit_in(space, domains)
        return domains.in_input_order(space.features @ self.components_.T)

    def _fit(self, domains: Domains) -> None:
        self._fit_in(self._space(domains.X, domains.weights), domains)

    def _fit_in(self, space: _Space, domains: Domains) -> None:
        self._solve(space, contrast(domains.is_target, domains.weights)[None] @ space.features)

    def _space(self, X: Array, weights: Array) -> _Space:
        check_number("n_components", self.n_components, 1, integer=True)
        check_number("mu", self.mu, positive=True)
        check_choice("kernel", self.kernel, ("linear", "primal", "gaussian"))
        self.landmarks_: Array | None = None
        self.bandwidth_ = 1.0
        if self.kernel == "gaussian":
            return self._gaussian_space(X, weights)
        self.mean_ = centre_in_place(X, weights)
        variances, axes = principal_axes(weigh_rows(X, weights))
        if not len(axes):
            return _Space(X, None, X[:1])
        lengths = np.sqrt(len(X) * variances)
        if self.kernel == "primal":
            return _Space(X, axes, np.diag(lengths))
        return _Space(X, lengths[:, None] * axes, np.diag(lengths**2))

    def _gaussian_space(self, X: Array, weights: Array) -> _Space:
        count = kernels.resolve_landmarks(self.n_landmarks, len(X))
        self.bandwidth_ = kernels.resolve_bandwidth(X, "gaussian", self.bandwidth)
        if count is None:
            kernels.check_gram_size(len(X), len(X), 'set n_landmarks, or use kernel="linear"')
            self.landmarks_, K = X, kernels.kernel_matrix(X, X, "gaussian", self.bandwidth_)
            self.mean_ = centre_in_place(K, weights)
            return _Space(K, None, weigh_rows(K, weights))
        self.landmarks_, P = kernels.nystrom_basis(X, count, self.bandwidth_, self.random_state)
        K = kernels.kernel_matrix(X, self.landmarks_, "gaussian", self.bandwidth_)
        self.mean_ = centre_in_place(K, weights)
        weighted = weigh_rows(K, weights)
        scatter, mean = P.T @ (weighted.T @ weighted) @ P, self.mean_ @ P
        factor = psd_factor(scatter + weights.sum() * np.outer(mean, mean))
        return _Space(K, factor @ P.T, psd_factor(scatter) @ factor.T)

    def _solve(self, space: _Space, gaps: Array) -> None:
        in_basis = gaps if space.basis is None else gaps @ space.basis.T
        values, vectors = transfer_components(space.root, in_basis, self.mu, self.n_components)
        variances = values if self.whiten else np.full(len(values), values.mean())
        vectors /= np.sqrt(np.where(variances > 0, variances, 1))[:, None]
        self.components_ = fix_signs(vectors if space.basis is None else vectors @ space.basis)
        self.eigenvalues_ = values

    def _map_target(self, X: Array) -> Array:
        W = self.components_.T
        if self.landmarks_ is None:
            return X @ W - self.mean_ @ W
        product = kernels.kernel_product(X, self.landmarks_, W, "gaussian", self.bandwidth_)
        return product - self.mean_ @ W


class JDA(TCA):
    """Joint distribution adaptation (Long, Wang, Ding, Sun and Yu, ICCV 2013).

    `TCA` that also closes the gap between the domains' means of each class. After each round,
    every unlabelled target row takes the class of the labelled row nearest to it in angle.

    Parameters
    ----------
    n_rounds : int, default=10
        The most rounds; it stops sooner if no label changes. The first round is `TCA`.
    n_components, mu, kernel, bandwidth, n_landmarks, whiten, target, random_state
        As in `TCA`.

    Attributes
    ----------
    components_, mean_, eigenvalues_, landmarks_, bandwidth_
        As in `TCA`.

    Examples
    --------
    >>> import numpy as np
    >>> from vistransfer import stack_domains
    >>> from vistransfer.representation import JDA, DomainPipeline
    >>> labels = np.arange(90) % 3
    >>> studio, street = 5 * np.eye(3, 4)[labels] + np.random.default_rng(0).normal(size=(2, 90, 4))
    >>> street += [8, 0, 0, 8]
    >>> X, y, domain = stack_domains({"studio": (studio, labels), "target": (street, None)})
    >>> model = DomainPipeline(JDA(n_components=2)).fit(X, y, domain=domain)
    >>> round(model.score(street, labels), 1)
    0.8
    """

    _needs_source_labels = True

    def __init__(
        self,
        *,
        n_components: int = 30,
        mu: float = 1.0,
        n_rounds: int = 10,
        kernel: str = "linear",
        bandwidth: float | None = None,
        n_landmarks: int | str | None = "auto",
        whiten: bool = False,
        target: str = "target",
        random_state: int | None = 0,
    ) -> None:
        super().__init__(
            n_components=n_components,
            mu=mu,
            kernel=kernel,
            bandwidth=bandwidth,
            n_landmarks=n_landmarks,
            whiten=whiten,
            target=target,
            random_state=random_state,
        )
        self.n_rounds = n_rounds

    def _fit_in(self, space: _Space, domains: Domains) -> None:
        check_number("n_rounds", self.n_rounds, 1, integer=True)
        known, codes = domains.is_labelled, domains.codes.copy()
        unknown = domains.is_target & ~known
        overall = contrast(domains.is_target, domains.weights)[None] @ space.features
        self._solve(space, overall)
        for done in range(1, self.n_rounds):
            mapped = unit_rows(space.features @ self.components_.T)
            guesses = codes[known][kernels.nearest_rows(mapped[unknown], mapped[known])[:, 0]]
            if done > 1 and (guesses == codes[unknown]).all():
                break
            codes[unknown] = guesses
            self._solve(space, np.vstack([overall, _class_gaps(space.features, codes, domains)]))


def _class_gaps(features: Array, codes: Array, domains: Domains) -> Array:
    (source, n_source), (target, n_target) = (
        class_sums(
            features, np.where(in_side, codes, UNLABELLED), len(domains.classes), domains.weights
        )
        for in_side in (~domains.is_target, domains.is_target)
    )
    both = (n_source > 0) & (n_target > 0)
    return source[both] / n_source[both, None] - target[both] / n_target[both, None]
