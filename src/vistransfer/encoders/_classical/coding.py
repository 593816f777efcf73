"""From a set of local descriptors to one vector: bag of words, LLC and Fisher vectors."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from vistransfer._typing import Array
from vistransfer.solvers.kmeans import bag_of_words, kmeans, nearest_centres
from vistransfer.solvers.linalg import principal_axes

Codebook = Mapping[str, Array]

_EM_ITERATIONS = 15
_VARIANCE_FLOOR = 1e-2  # of the data's mean variance
_CHUNK = 8192


def power_normalise(x: Array, power: float) -> Array:
    """``sign(x) |x|^power``, which keeps a few frequent words from deciding everything."""
    return np.sign(x) * np.abs(x) ** power


def llc_codes(
    X: Array, words: Array, neighbours: int = 5, beta: float = 1e-4
) -> tuple[Array, Array]:
    """Each row's nearest words, and the weights summing to 1 that best rebuild it from them."""
    nearest = nearest_centres(X, words, min(neighbours, len(words)))
    offsets = words[nearest] - X[:, None]
    gram = (offsets @ offsets.transpose(0, 2, 1)).astype(np.float64)
    ridge = np.maximum(beta * np.trace(gram, axis1=1, axis2=2), 1e-12)
    gram += ridge[:, None, None] * np.eye(nearest.shape[1])
    weights = np.linalg.solve(gram, np.ones((*nearest.shape, 1)))[..., 0]
    return nearest, weights / weights.sum(axis=1, keepdims=True)


class Mixture(NamedTuple):
    """Gaussians with diagonal covariances."""

    weights: Array
    means: Array
    deviations: Array

    @classmethod
    def fit(
        cls, X: Array, components: int, seed: int = 0, steps: int = _EM_ITERATIONS
    ) -> "Mixture":
        """Expectation-maximisation from k-means."""
        means = kmeans(X, components, seed=seed).astype(np.float64)
        variance = float(X.var(axis=0).mean()) or 1.0
        spread = np.full_like(means, np.sqrt(variance / 2))
        mixture = cls(np.full(len(means), 1 / len(means)), means, spread)
        for _ in range(steps):
            mass, first, second = mixture.moments(X)
            mass = mass + 1e-8
            variances = np.maximum(second / mass - (first / mass) ** 2, _VARIANCE_FLOOR * variance)
            mixture = cls(mass[:, 0] / mass.sum(), first / mass, np.sqrt(variances))
        return mixture

    def moments(self, X: Array) -> tuple[Array, Array, Array]:
        """The sums of 1, x and x^2 over the rows, weighted by each component's responsibility."""
        precision = self.deviations**-2.0
        constant = np.log(self.weights) - np.log(self.deviations).sum(axis=1)
        constant -= (self.means**2 * precision).sum(axis=1) / 2
        # The log-density is linear in (1, x, x^2), so one product gives it and one the sums.
        linear = np.column_stack([constant, self.means * precision, -precision / 2])
        sums = np.zeros_like(linear)
        for start in range(0, len(X), _CHUNK):
            rows = X[start : start + _CHUNK]
            terms = np.hstack([np.ones_like(rows[:, :1]), rows, rows**2])
            log_density = linear.astype(X.dtype) @ terms.T
            # The floor keeps subnormal numbers, which are very slow, out of the product.
            shares = np.exp(np.maximum(log_density - log_density.max(axis=0), -40))
            sums += (shares / shares.sum(axis=0)) @ terms
        return sums[:, :1], sums[:, 1 : 1 + X.shape[1]], sums[:, 1 + X.shape[1] :]

    def fisher_vector(self, X: Array) -> Array:
        """The mean log-likelihood's whitened gradient in the means, then in the deviations."""
        mass, first, second = self.moments(X)
        m, s = self.means, self.deviations
        scale = max(len(X), 1) * np.sqrt(np.maximum(self.weights, 1e-6))[:, None]
        in_means = (first - m * mass) / (scale * s)
        in_deviations = (second - 2 * m * first + (m**2 - s**2) * mass) / (scale * 2**0.5 * s**2)
        return np.concatenate([in_means, in_deviations]).ravel()


def _learn_words(X: Array, size: int, seed: int) -> Codebook:
    return {"words": kmeans(X, size, seed=seed)}


def _count_words(X: Array, codebook: Codebook) -> Array:
    return bag_of_words(X, codebook["words"])


def _pool_llc(X: Array, codebook: Codebook) -> Array:
    pooled = np.zeros(len(codebook["words"]))
    np.maximum.at(pooled, *llc_codes(X, codebook["words"]))
    return pooled


def _learn_mixture(X: Array, size: int, seed: int) -> Codebook:
    centre = X.mean(axis=0)
    axes = principal_axes((X - centre).astype(np.float64))[1][: X.shape[1] // 2]
    axes = (axes if len(axes) else np.eye(1, X.shape[1])).astype(np.float32)
    return {"centre": centre, "axes": axes} | Mixture.fit(
        (X - centre) @ axes.T, size, seed
    )._asdict()


def _fisher_vector(X: Array, codebook: Codebook) -> Array:
    mixture = Mixture(*(codebook[name] for name in Mixture._fields))
    return mixture.fisher_vector((X - codebook["centre"]) @ codebook["axes"].T)


class Coding(NamedTuple):
    """How a codebook is learned and used, and the fewest descriptors that support one entry."""

    learn: Callable[[Array, int, int], Codebook]
    pool: Callable[[Array, Codebook], Array]
    descriptors_per_word: int


CODINGS = {
    "bow": Coding(_learn_words, _count_words, 10),
    "llc": Coding(_learn_words, _pool_llc, 10),
    "fisher": Coding(_learn_mixture, _fisher_vector, 50),
}
