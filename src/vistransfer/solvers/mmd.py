"""The maximum mean discrepancy between two samples, and its permutation test."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from vistransfer._domains import canonical_order, dense
from vistransfer._typing import Array
from vistransfer._validation import check_choice, check_number
from vistransfer.exceptions import InputError
from vistransfer.solvers.kernels import (
    KERNELS,
    kernel_matrix,
    kernel_product,
    nystrom_basis,
    resolve_bandwidth,
    resolve_landmarks,
    row_blocks,
)
from vistransfer.solvers.linalg import row_dots


class MMDTest(NamedTuple):
    """The result of `mmd_test`.

    Attributes
    ----------
    statistic : float
        The biased squared discrepancy.
    p_value : float
        The chance of so large a statistic, if the samples come from one distribution.
    null : ndarray of shape (n_permutations,)
        The statistic after each shuffle of the rows between the samples.
    bandwidth : float
        The Gaussian kernel's bandwidth, as given or found.
    """

    statistic: float
    p_value: float
    null: Array
    bandwidth: float


def mmd(
    A: ArrayLike,
    B: ArrayLike,
    *,
    estimate: str = "biased",
    kernel: str = "gaussian",
    bandwidth: float | None = None,
    n_landmarks: int | str | None = "auto",
    random_state: int | None = 0,
) -> float:
    """The squared maximum mean discrepancy (Gretton et al., JMLR 2012).

    The squared distance between the samples' means in the kernel's feature space:
    ``mean(k(A, A)) + mean(k(B, B)) - 2 mean(k(A, B))``.

    Parameters
    ----------
    A, B : array-like of shape (n_rows, n_features)
        The two samples. The numbers of rows may differ.
    estimate : {"biased", "unbiased", "linear-time"}, default="biased"
        "unbiased" leaves out each row's kernel with itself, and can be negative. "linear-time"
        averages over disjoint pairs of rows: unbiased too, but noisy.
    kernel : {"gaussian", "linear"}, default="gaussian"
        The kernel k.
    bandwidth : float, default=None
        The kernel is ``exp(-|a - b|^2 / bandwidth)``. None is the median squared distance.
    n_landmarks : int, "auto" or None, default="auto"
        Approximate the Gaussian kernel on so many rows (Nystrom), which makes the time linear in
        the rows. None is exact; "auto" is exact up to 5,000 rows in all, then takes 500.
    random_state : int, default=0
        Draws the landmarks, or the pairs of the linear-time estimate.

    Returns
    -------
    discrepancy : float
        Near 0 when the samples come from one distribution.

    Examples
    --------
    >>> from vistransfer.representation import mmd
    >>> round(mmd([[0], [2]], [[3], [5]], kernel="linear"), 6)
    9.0
    """
    check_choice("estimate", estimate, ("biased", "unbiased", "linear-time"))
    X, n_a, width = _pool(A, B, kernel, bandwidth, 1 if estimate == "biased" else 2)
    if estimate == "linear-time":
        return _linear_time(X[:n_a], X[n_a:], kernel, width, random_state)
    in_a = np.arange(len(X)) < n_a
    sides, sizes = np.c_[in_a, ~in_a].astype(float), np.array([n_a, len(X) - n_a])
    basis = _basis(X, kernel, width, n_landmarks, random_state)
    if kernel == "gaussian" and basis is None:
        sums, diagonals = sides.T @ kernel_product(X, X, sides, kernel, width), sizes
    else:
        totals, diagonals = np.zeros(1), np.zeros(2)
        for rows, features in _feature_blocks(X, basis, width):
            totals = totals + sides[rows].T @ features
            diagonals = diagonals + row_dots(features, features) @ sides[rows]
        sums = np.inner(totals, totals)
    across = 2 * sums[0, 1] / sizes.prod()
    if estimate == "biased":
        return max(float((np.diag(sums) / sizes**2).sum() - across), 0.0)
    return float(((np.diag(sums) - diagonals) / (sizes * (sizes - 1))).sum() - across)


def mmd_test(
    A: ArrayLike,
    B: ArrayLike,
    *,
    n_permutations: int = 999,
    kernel: str = "gaussian",
    bandwidth: float | None = None,
    n_landmarks: int | str | None = "auto",
    random_state: int | None = 0,
) -> MMDTest:
    """Test whether two samples of independent rows come from one distribution.

    The p-value is the share of the shuffles, and of the samples as given, whose biased `mmd` is at
    least the one observed. Landmarks are drawn from the pooled rows, so the test stays exact with
    them and only loses some power.

    Parameters
    ----------
    A, B : array-like of shape (n_rows, n_features)
        The two samples. The numbers of rows may differ.
    n_permutations : int, default=999
        How often the rows are shuffled between the samples.
    kernel, bandwidth, n_landmarks
        As in `mmd`.
    random_state : int, default=0
        Draws the shuffles and the landmarks.

    Returns
    -------
    result : MMDTest
        The statistic and its p-value.
    """
    check_number("n_permutations", n_permutations, 1, 100_000, integer=True)
    X, n_a, width = _pool(A, B, kernel, bandwidth, 1)
    rng = np.random.default_rng(random_state)
    in_a = np.tile(np.arange(len(X)) < n_a, (n_permutations + 1, 1))
    rng.permuted(in_a[1:], axis=1, out=in_a[1:])
    weights = 1 / n_a, -1 / (len(X) - n_a)
    basis = _basis(X, kernel, width, n_landmarks, random_state)
    if kernel == "gaussian" and basis is None:
        E = np.where(in_a, *weights)
        values = row_dots(E, kernel_product(X, X, E.T, kernel, width).T)
    else:
        gaps = np.zeros(1)
        for rows, features in _feature_blocks(X, basis, width, len(in_a)):
            gaps = gaps + np.where(in_a[:, rows], *weights) @ features
        values = row_dots(gaps, gaps)
    # A shuffle that ties with the observed value must count, whatever the rounding.
    at_least = values >= values[0] - 1e-9 * np.abs(values).max()
    return MMDTest(max(float(values[0]), 0.0), float(at_least.mean()), values[1:], width)


def _pool(
    A: ArrayLike, B: ArrayLike, kernel: str, bandwidth: float | None, min_rows: int
) -> tuple[Array, int, float]:
    """Both samples stacked and centred, each in canonical order; A's size; the bandwidth."""
    check_choice("kernel", kernel, KERNELS)
    first, second = (
        check_array(
            dense(sample, "mmd"), dtype=[np.float64, np.float32], ensure_min_samples=min_rows
        )
        for sample in (A, B)
    )
    if first.shape[1] != second.shape[1]:
        raise InputError(f"the samples have {first.shape[1]} and {second.shape[1]} features")
    X = np.empty((len(first) + len(second), first.shape[1]))
    for sample, place in ((first, X[: len(first)]), (second, X[len(first) :])):
        order = canonical_order(sample)
        for rows in row_blocks(*sample.shape):
            place[rows] = sample[order[rows]]
    X -= X.mean(axis=0)
    return X, len(first), resolve_bandwidth(X, kernel, bandwidth)


def _basis(
    X: Array, kernel: str, bandwidth: float, n_landmarks: int | str | None, seed: int | None
) -> tuple[Array, Array] | None:
    count = resolve_landmarks(n_landmarks, len(X))
    return None if count is None or kernel == "linear" else nystrom_basis(X, count, bandwidth, seed)


def _feature_blocks(
    X: Array, basis: tuple[Array, Array] | None, bandwidth: float, min_width: int = 1
) -> Iterator[tuple[slice, Array]]:
    """Explicit features, a block of rows at a time: Nystrom's, or without a basis the rows."""
    width = max(X.shape[1], min_width, 0 if basis is None else len(basis[0]))
    for rows in row_blocks(len(X), width):
        if basis is None:
            yield rows, X[rows]
        else:
            yield rows, kernel_matrix(X[rows], basis[0], "gaussian", bandwidth) @ basis[1]


def _linear_time(A: Array, B: Array, kernel: str, bandwidth: float, seed: int | None) -> float:
    rng, n_pairs = np.random.default_rng(seed), min(len(A), len(B)) // 2
    a, b = (rng.permutation(len(side))[: 2 * n_pairs].reshape(2, -1) for side in (A, B))

    def k(U: Array, V: Array) -> Array:
        if kernel == "linear":
            return row_dots(U, V)
        return np.exp(-row_dots(U - V, U - V) / bandwidth)

    total = 0.0
    for rows in row_blocks(n_pairs, A.shape[1]):
        (a1, a2), (b1, b2) = A[a[:, rows]], B[b[:, rows]]
        total += (k(a1, a2) + k(b1, b2) - k(a1, b2) - k(a2, b1)).sum()
    return float(total / n_pairs)
