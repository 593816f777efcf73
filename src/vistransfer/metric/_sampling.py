"""Drawing pairs from labelled rows, and finding the rows that pairs join."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from vistransfer._domains import UNLABELLED, encode_labels
from vistransfer._typing import Array
from vistransfer.exceptions import InputError

_MOST_ROWS_TO_ENUMERATE = 2000


def group_codes(groups: Array | None, n_rows: int) -> Array:
    """A number for each row's group; a row with none is a group of its own."""
    codes = np.full(n_rows, UNLABELLED) if groups is None else encode_labels(groups)[1]
    return np.where(codes == UNLABELLED, n_rows + np.arange(n_rows), codes)


def draw_pairs(
    labels: Array, groups: Array | None, n_pairs: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Up to `n_pairs` distinct pairs of labelled rows, half of them same, none within a group.

    Returns their row indices, shape (n, 2), and whether each is "same".
    """
    classes, group = encode_labels(labels)[1], group_codes(groups, len(labels))
    rows = np.flatnonzero(classes != UNLABELLED)
    if len(rows) <= _MOST_ROWS_TO_ENUMERATE:
        index = rows[np.transpose(np.triu_indices(len(rows), 1))]
    else:
        # Random pairs are seldom "same" when classes are many, so half are drawn within a class.
        rows = rows[np.argsort(classes[rows], kind="stable")]
        first = rng.choice(rows, 10 * n_pairs)
        begin, end = (np.searchsorted(classes[rows], classes[first], s) for s in ("left", "right"))
        second = np.r_[rows[rng.integers(begin, end)], rng.choice(rows, len(first))]
        index = np.unique(np.sort(np.c_[np.tile(first, 2), second], axis=1), axis=0)
    index = index[group[index[:, 0]] != group[index[:, 1]]]
    same = classes[index[:, 0]] == classes[index[:, 1]]
    count = min(n_pairs // 2, same.sum(), (~same).sum())
    if not count:
        raise InputError(
            "pairs cannot be drawn from these labels: that takes two classes, and two clips of "
            "one class that are in different groups"
        )
    chosen = [rng.choice(np.flatnonzero(kind), count, replace=False) for kind in (same, ~same)]
    order = rng.permutation(np.concatenate(chosen))
    return index[order], same[order]


def components(index: Array, n_rows: int) -> Array:
    """The connected component of each row, when the pairs in `index` are the edges."""
    graph = coo_array((np.ones(len(index)), tuple(index.T)), shape=(n_rows, n_rows))
    return connected_components(graph, directed=False)[1]
