"""From a set of local descriptors to one vector: bag of words, LLC and Fisher vectors."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from vistransfer._typing import Array
from vistransfer.solvers.kmeans import bag_of_words, kmeans, nearest_centres
from vistransfer.solvers.linalg import principal_axes
from vistransfer.solvers.mixture import Mixture

Codebook = Mapping[str, Array]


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
