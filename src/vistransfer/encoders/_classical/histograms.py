"""Orientation histograms of a vector field over boxes, through integral images."""

import cv2
import numpy as np

from vistransfer._typing import Array
from vistransfer.solvers.compiling import compiled


def gradient(image: Array) -> tuple[Array, Array]:
    """Differences by [-1, 0, 1] along x and along y, in float32."""
    return (
        cv2.Sobel(image, cv2.CV_32F, 1, 0, ksize=1),
        cv2.Sobel(image, cv2.CV_32F, 0, 1, ksize=1),
    )


def integral_histogram(
    x: Array, y: Array, bins: int, *, signed: bool = True, still: float | None = None
) -> Array:
    """Sums over every top-left rectangle of the field (x, y), as (height + 1, width + 1, bins).

    Bin b is centred on b / bins of a full turn, or of half a turn if not `signed`. A pixel's
    magnitude is split between its two nearest bins. With `still`, a pixel of at most that
    magnitude counts 1 in an extra last bin instead.
    """
    magnitude, angle = cv2.cartToPolar(x, y)
    angle *= bins / (2 * np.pi if signed else np.pi)
    sums = np.empty((x.shape[0] + 1, x.shape[1] + 1, bins + (still is not None)))
    _integrate(magnitude, angle, bins, -1.0 if still is None else still, sums)
    return sums


def cell_histograms(integral: Array, centres: Array, sizes: Array | float, cells: int) -> Array:
    """Histograms in a grid over squares centred at (x, y), as (n, cells, cells, bins).

    What lies outside the picture counts for nothing.
    """
    return _look_up(integral, centres.astype(float), np.full(len(centres), sizes, float), cells)


@compiled()
def _integrate(magnitude: Array, position: Array, bins: int, still: float, sums: Array) -> None:
    height, width = magnitude.shape
    depth = sums.shape[2]
    row = np.empty(depth)
    sums[0] = 0
    for y in range(height):
        row[:] = 0
        sums[y + 1, 0] = 0
        for x in range(width):
            weight = magnitude[y, x]
            if weight <= still:
                row[bins] += 1
            else:
                low = int(position[y, x])
                share = (position[y, x] - low) * weight
                while low >= bins:
                    low -= bins
                row[low] += weight - share
                row[low + 1 if low + 1 < bins else 0] += share
            for b in range(depth):
                sums[y + 1, x + 1, b] = sums[y, x + 1, b] + row[b]


@compiled()
def _look_up(sums: Array, centres: Array, sizes: Array, cells: int) -> Array:
    found = np.empty((len(centres), cells, cells, sums.shape[2]), np.float32)
    rows, columns = np.empty(cells + 1, np.intp), np.empty(cells + 1, np.intp)
    for n in range(len(centres)):
        for i in range(cells + 1):
            # A pixel's centre lies half a pixel from the corner at which the integral is indexed.
            offset = 0.5 + sizes[n] * (i / cells - 0.5)
            columns[i] = min(max(round(centres[n, 0] + offset), 0), sums.shape[1] - 1)
            rows[i] = min(max(round(centres[n, 1] + offset), 0), sums.shape[0] - 1)
        for i in range(cells):
            top, bottom = rows[i], rows[i + 1]
            for j in range(cells):
                left, right = columns[j], columns[j + 1]
                for b in range(sums.shape[2]):
                    to_right = sums[bottom, right, b] - sums[top, right, b]
                    to_left = sums[bottom, left, b] - sums[top, left, b]
                    found[n, i, j, b] = max(to_right - to_left, 0.0)
    return found
