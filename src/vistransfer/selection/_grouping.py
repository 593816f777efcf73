"""Structure among unlabelled rows: clusters, and each row's closest match."""

from collections.abc import Callable

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.metrics import silhouette_score

from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.solvers.kernels import nearest_rows, row_blocks
from vistransfer.solvers.kmeans import kmeans
from vistransfer.solvers.linalg import unit_rows

DUPLICATE_COSINE = 0.8

_RIDGE = 2  # in mean variances
_CLUSTERED_ROWS = 3000
_MOST_ESTIMATED_CLUSTERS = 200
_EXHAUSTIVE_ROWS = 20_000
_CELL_ROWS = 2500


def cluster_rows(X: Array, n_clusters: int | None, seed: int) -> list[Array]:
    """The row numbers of each cluster, the largest cluster and its most central row first.

    Average linkage on cosine builds a tree over a sample; the other rows join the nearest centre.
    With no `n_clusters`, the tree is cut where the silhouette is best.
    """
    sampled = np.sort(np.random.default_rng(seed).permutation(len(X))[:_CLUSTERED_ROWS])
    if n_clusters is not None:
        check_number("the number of clusters", n_clusters, 1, len(sampled), integer=True)
    sample = unit_rows(X[sampled])
    member = _cut_tree(sample, n_clusters)
    centres = unit_rows(np.array([sample[member == i].mean(axis=0) for i in np.unique(member)]))
    cluster, closeness = np.empty(len(X), dtype=int), np.empty(len(X))
    for rows in row_blocks(len(X), X.shape[1] + len(centres)):
        cosines = unit_rows(X[rows]) @ centres.T
        cluster[rows], closeness[rows] = cosines.argmax(axis=1), cosines.max(axis=1)
    order = np.lexsort((-closeness, cluster))
    return sorted(
        np.split(order, np.flatnonzero(np.diff(cluster[order])) + 1), key=len, reverse=True
    )


def _cut_tree(sample: Array, n_clusters: int | None) -> Array:
    if len(sample) < 2:
        return np.zeros(len(sample), dtype=int)
    distances = (1 - sample @ sample.T).clip(0)
    np.fill_diagonal(distances, 0)
    tree = linkage(squareform(distances, checks=False), "average")
    if n_clusters:
        return fcluster(tree, n_clusters, "maxclust")
    most = min(max(len(sample) // 3, 2), _MOST_ESTIMATED_CLUSTERS)
    cuts = [fcluster(tree, n, "maxclust") for n in np.unique(np.geomspace(2, most, 40).round())]
    return max(
        (cut for cut in cuts if 1 < cut.max() < len(sample)),
        key=lambda cut: silhouette_score(distances, cut, metric="precomputed"),
        default=np.zeros(len(sample), dtype=int),
    )


def particulars(sample: Array) -> Callable[[Array], Array]:
    """A map of centred rows that damps what many rows of `sample` share: partial whitening.

    Two performances of one action differ little, but only copies agree in what is left.
    """
    _, singular, axes = np.linalg.svd(sample, full_matrices=False)
    variances = singular**2
    damping = 1 - (1 + variances / (_RIDGE * variances.mean() + 1e-12)) ** -0.5
    return lambda X: unit_rows(X - (X @ axes.T * damping) @ axes)


def closest_elsewhere(
    rows_at: Callable[[Array], Array], owners: Array, seed: int
) -> tuple[Array, Array]:
    """For each row, the closest row with another owner and their dot product, or -inf.

    `rows_at` gives unit rows by number, so they need not fit in memory. Past 20,000 rows, a row is
    compared only with those that share one of its two nearest k-means cells.
    """
    partners, scores = np.zeros(len(owners), dtype=int), np.full(len(owners), -np.inf)
    for cell in _cells(rows_at, len(owners), seed):
        X = rows_at(cell)
        for block in row_blocks(len(cell), len(cell)):
            products = X[block] @ X.T
            products[owners[cell[block], None] == owners[cell]] = -np.inf
            best, rows = products.max(axis=1), cell[block]
            better = best > scores[rows]
            partners[rows[better]] = cell[products.argmax(axis=1)[better]]
            scores[rows[better]] = best[better]
    return partners, scores


def _cells(rows_at: Callable[[Array], Array], count: int, seed: int) -> list[Array]:
    rows = np.arange(count)
    if count <= _EXHAUSTIVE_ROWS:
        return [rows]
    sample = np.sort(np.random.default_rng(seed).choice(count, _EXHAUSTIVE_ROWS, replace=False))
    centres = kmeans(rows_at(sample), count // _CELL_ROWS, seed=seed)
    blocks = row_blocks(count, centres.shape[1])
    nearest = np.vstack([nearest_rows(rows_at(rows[block]), centres, 2) for block in blocks])
    cells = (np.flatnonzero((nearest == i).any(axis=1)) for i in range(len(centres)))
    return [cell for cell in cells if len(cell)]
