"""The bag of bilingual words."""

import numpy as np
from sklearn.utils import Tags

from vistransfer._typing import Array
from vistransfer._validation import check_choice, check_non_negative, check_number
from vistransfer.crossview._base import ViewTransformer
from vistransfer.exceptions import InputError
from vistransfer.solvers.kernels import check_gram_size, squared_distances
from vistransfer.solvers.kmeans import kmeans, nearest_centre
from vistransfer.solvers.linalg import unit_rows


class BilingualWords(ViewTransformer):
    """Bag of bilingual words (Liu, Shah, Kuipers and Savarese, CVPR 2011).

    Links each word of one view to the words of the other that occur in the same performances,
    and cuts that bipartite graph by spectral co-clustering. A histogram of either view is then
    added up by cluster. Features must be non-negative.

    Parameters
    ----------
    n_words : int, default=100
        The number of clusters. At most half the number of correspondences, or of either view's
        words, is used.
    affinity : {"gaussian", "co-occurrence"}, default="gaussian"
        The weight of a link, from the two words' unit-length profiles over the correspondences:
        ``exp(-d^2 / (2 s^2))`` with s^2 a tenth of the median d^2, or their dot product.
    random_state : int, default=0
        Seeds k-means in the co-clustering.

    Attributes
    ----------
    clusters_ : tuple of two ndarrays
        The bilingual word of each source and each target word; -1 for one that never occurred.
    n_words_ : int
        The number of clusters that was used.
    n_source_features_ : int
        The width of the source view.
    """

    def __init__(
        self, *, n_words: int = 100, affinity: str = "gaussian", random_state: int = 0
    ) -> None:
        self.n_words = n_words
        self.affinity = affinity
        self.random_state = random_state

    def _fit(self, source: Array, target: Array) -> None:
        check_number("n_words", self.n_words, 2, integer=True)
        check_choice("affinity", self.affinity, ("gaussian", "co-occurrence"))
        check_non_negative(np.minimum(source.min(), target.min()), "BilingualWords")
        if not (source.any() and target.any()):
            raise InputError("BilingualWords needs words in both views, but one is all zeros")
        check_gram_size(source.shape[1], target.shape[1], "use smaller vocabularies")
        occurs = source.any(axis=0), target.any(axis=0)
        first, second = unit_rows(source.T[occurs[0]]), unit_rows(target.T[occurs[1]])
        if self.affinity == "gaussian":
            distances = squared_distances(first, second)
            links = np.exp(-5 * distances / max(np.median(distances), 1e-12))
        else:
            links = first @ second.T
        self.n_words_ = max(min(self.n_words, min(len(source), *links.shape) // 2), 2)
        self.clusters_ = np.full(source.shape[1], -1), np.full(target.shape[1], -1)
        found = co_cluster(links, self.n_words_, self.random_state)
        for clusters, used, labels in zip(self.clusters_, occurs, found, strict=True):
            clusters[used] = labels

    def _transform(self, X: Array, side: int) -> Array:
        return X @ (self.clusters_[side][:, None] == np.arange(self.n_words_))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags


def co_cluster(links: Array, n_clusters: int, seed: int) -> tuple[Array, Array]:
    """The cluster of each row and each column of a bipartite graph's weights (Dhillon 2001)."""
    links = links + 1e-9 * (links.max() or 1)  # connects the graph: the first vector is then flat
    row_scale, column_scale = links.sum(axis=1)[:, None] ** -0.5, links.sum(axis=0) ** -0.5
    left, _, right = np.linalg.svd(row_scale * links * column_scale, full_matrices=False)
    points = np.vstack([row_scale * left[:, :n_clusters], (right[:n_clusters] * column_scale).T])
    points /= np.abs(points).max()
    clusters = nearest_centre(points, kmeans(points, n_clusters, seed=seed, iterations=20))
    return clusters[: len(links)], clusters[len(links) :]
