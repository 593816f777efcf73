"""Linear and Gaussian kernels: whole, in blocks, or through Nystrom features.

The Gaussian kernel is ``exp(-|a - b|^2 / bandwidth)``, so a bandwidth is a squared distance.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from vistransfer._domains import canonical_order
from vistransfer._typing import Array
from vistransfer._validation import check_number
from vistransfer.exceptions import InputError
from vistransfer.solvers.linalg import fix_signs, row_dots

KERNELS = ("linear", "gaussian")
MAX_GRAM_BYTES = 2 * 2**30
_BLOCK_ENTRIES = 2**22
_MEDIAN_ROWS = 1000
_EXACT_ROWS = 5000
_DEFAULT_LANDMARKS = 500


def check_gram_size(
    n_rows: int, n_columns: int, alternative: str = 'use kernel="linear", or fewer rows'
) -> None:
    """Refuse, before any work, a matrix with an entry for each pair of rows that is too large."""
    size = 8 * n_rows * n_columns
    if size > MAX_GRAM_BYTES:
        raise InputError(
            f"comparing {n_rows:,} rows with {n_columns:,} needs {size / 2**30:.1f} GiB, and the "
            f"limit is {MAX_GRAM_BYTES >> 30} GiB; {alternative}"
        )


def row_blocks(n_rows: int, width: int) -> Iterator[slice]:
    """Slices that cut `n_rows` rows of `width` entries into blocks of about 32 MB."""
    step = max(_BLOCK_ENTRIES // max(width, 1), 1)
    return (slice(start, start + step) for start in range(0, n_rows, step))


def squared_distances(A: Array, B: Array) -> Array:
    """The squared distance from each row of A to each row of B."""
    centre = B.mean(axis=0)  # rows far from the origin would lose their precision
    # NumPy halves the work of a product of one array with its own transpose.
    A, B = (A - centre,) * 2 if A is B else (A - centre, B - centre)
    distances = A @ B.T
    distances *= -2
    distances += row_dots(A, A)[:, None]
    distances += row_dots(B, B)
    return np.maximum(distances, 0, out=distances)


def sample_rows(X: Array, n_rows: int, random_state: int | None = 0) -> Array:
    """At most `n_rows` of the rows, drawn in a way that does not depend on their order."""
    drawn = np.random.default_rng(random_state).permutation(len(X))[:n_rows]
    return X[canonical_order(X)[drawn]]


def median_squared_distance(X: Array) -> float:
    """The median non-zero squared distance among up to 1,000 of the rows; 1 if all are equal."""
    sample = sample_rows(X, _MEDIAN_ROWS)
    distances = squared_distances(sample, sample)[np.triu_indices(len(sample), 1)]
    distances = distances[distances > 1e-12 * distances.max(initial=0)]
    return float(np.median(distances)) if len(distances) else 1.0


def resolve_bandwidth(X: Array, kernel: str, bandwidth: float | None) -> float:
    """A user's `bandwidth`, checked, or for None the median rule. The linear kernel needs none."""
    if bandwidth is None:
        return 1.0 if kernel == "linear" else median_squared_distance(X)
    check_number("bandwidth", bandwidth, positive=True)
    return float(bandwidth)


def resolve_landmarks(n_landmarks: Any, n_rows: int) -> int | None:
    """A user's number of landmarks, checked. None is the exact kernel, and "auto" chooses."""
    if n_landmarks == "auto":
        return None if n_rows <= _EXACT_ROWS else _DEFAULT_LANDMARKS
    if n_landmarks is not None:
        check_number("n_landmarks", n_landmarks, 1, integer=True)
    return n_landmarks


def kernel_matrix(A: Array, B: Array, kernel: str = "gaussian", bandwidth: float = 1.0) -> Array:
    """The kernel between each row of A and each row of B. Too large a matrix is refused."""
    check_gram_size(len(A), len(B))
    if kernel == "linear":
        return A @ B.T
    if A is B:
        K = squared_distances(A, A).astype(np.float64, copy=False)
    else:
        K = np.empty((len(A), len(B)))
        for rows in row_blocks(len(A), max(B.shape)):
            K[rows] = squared_distances(A[rows], B)
    K *= -1 / bandwidth
    return np.exp(K, out=K)


def kernel_product(
    A: Array, B: Array, V: Array, kernel: str = "gaussian", bandwidth: float = 1.0
) -> Array:
    """``kernel_matrix(A, B) @ V``, without ever holding that matrix."""
    if kernel == "linear":
        return A @ (B.T @ V)
    product = np.empty((len(A), *V.shape[1:]))
    for rows in row_blocks(len(A), len(B)):
        product[rows] = kernel_matrix(A[rows], B, kernel, bandwidth) @ V
    return product


def nystrom_basis(
    X: Array, n_landmarks: int, bandwidth: float, random_state: int | None = 0
) -> tuple[Array, Array]:
    """Landmarks drawn from X, and the matrix P that makes Gaussian Nystrom features of them.

    The features of rows A are ``kernel_product(A, landmarks, P, "gaussian", bandwidth)``. Their
    dot products approach the kernel, and equal it when every row is a landmark.
    """
    landmarks = sample_rows(X, n_landmarks, random_state)
    K = kernel_matrix(landmarks, landmarks, "gaussian", bandwidth)
    values, vectors = np.linalg.eigh(K)
    keep = np.flatnonzero(values > 1e-10 * values[-1])[::-1]
    return landmarks, fix_signs(vectors[:, keep].T).T / np.sqrt(values[keep])


def nearest_rows(A: Array, B: Array, k: int = 1) -> Array:
    """For each row of A, the indices of its `k` nearest rows of B, nearest first."""
    k = min(k, len(B))
    nearest = np.empty((len(A), k), dtype=np.intp)
    for rows in row_blocks(len(A), len(B)):
        distances = squared_distances(A[rows], B)
        best = np.argpartition(distances, k - 1, axis=1)[:, :k]
        order = np.take_along_axis(distances, best, axis=1).argsort(axis=1, kind="stable")
        nearest[rows] = np.take_along_axis(best, order, axis=1)
    return nearest
