"""Harris3D: points of a video whose surroundings vary along x, y and time at once."""

import cv2
import numpy as np
from scipy.ndimage import correlate1d

from vistransfer._typing import Array
from vistransfer.solvers.compiling import compiled

HARRIS_K = 0.0005
INTEGRATION = 2.0  # the variance of the second smoothing, over that of the first
_STEP = 12


def harris_response(video: Array, sigma: float, tau: float) -> Array:
    """``det(mu) - k tr(mu)^3`` of the scale-normalised second-moment matrix, for float32 frames."""
    length, height, width = video.shape
    smooth = (_smoothing(length, tau) @ video.reshape(length, -1)).reshape(video.shape)
    _blur(smooth, sigma)

    # Smoothing in time is a product with a banded matrix, taken a few rows at a time so that
    # only the frames under the band are held.
    band = _smoothing(length, tau * INTEGRATION**0.5)
    reach = len(_gaussian(tau * INTEGRATION**0.5)) // 2
    held = np.zeros((_STEP + 2 * reach, 6, height, width), np.float32)
    reflected = np.pad(np.arange(length), 1, mode="reflect")
    response = np.empty((length, height * width), np.float32)
    done = 0
    for start in range(0, length, _STEP):
        needed = np.arange(max(start - reach, 0), min(start + _STEP + reach, length))
        for t in range(done, done := needed[-1] + 1):
            products = held[t % len(held)]
            before, after = smooth[reflected[t]], smooth[reflected[t + 2]]
            _products(before, smooth[t], after, sigma, tau, products)
            _blur(products, sigma * INTEGRATION**0.5)
        rows = band[start : start + _STEP]
        weights = np.zeros((len(rows), len(held)), np.float32)
        weights[:, needed % len(held)] = rows[:, needed]
        for t, mu in enumerate(weights @ held.reshape(len(held), -1), start):
            _respond(mu.reshape(6, -1), response[t])
    return response.reshape(video.shape)


@compiled()
def local_maxima(response: Array, threshold: float, border: int) -> Array:
    """Rows (x, y, t) of the 3x3x3 maxima above `threshold`, away from the picture's edges."""
    length, height, width = response.shape
    found = []
    for t in range(1, length - 1):
        for y in range(border, height - border):
            for x in range(border, width - border):
                value = response[t, y, x]
                if value > threshold and _is_peak(response, t, y, x):
                    found.extend([x, y, t])
    return np.array(found, dtype=np.intp).reshape(-1, 3)


def _gaussian(deviation: float) -> Array:
    return cv2.getGaussianKernel(2 * round(2.5 * deviation) + 1, deviation, cv2.CV_32F).ravel()


def _smoothing(length: int, deviation: float) -> Array:
    """The matrix that smooths a signal of this length, reflecting at its ends."""
    return correlate1d(np.eye(length, dtype=np.float32), _gaussian(deviation), 0, mode="mirror")


def _blur(planes: Array, deviation: float) -> None:
    kernel = _gaussian(deviation)
    for plane in planes:
        cv2.sepFilter2D(plane, -1, kernel, kernel, dst=plane)


@compiled()
def _is_peak(response: Array, t: int, y: int, x: int) -> bool:
    for frame in (t, t - 1, t + 1):
        for row in range(y - 1, y + 2):
            for column in range(x - 1, x + 2):
                if response[frame, row, column] > response[t, y, x]:
                    return False
    return True


@compiled(fastmath=True)
def _products(
    before: Array, now: Array, after: Array, sigma: float, tau: float, out: Array
) -> None:
    """The entries xx, yy, tt, xy, xt and yt of the gradient's outer product."""
    height, width = now.shape
    in_space, in_time = np.float32(sigma / 2), np.float32(tau / 2)
    g = np.zeros((3, width), np.float32)
    for y in range(height):
        above, below = abs(y - 1), y + 1 if y + 1 < height else y - 1
        for x in range(width - 2):
            g[0, x + 1] = in_space * (now[y, x + 2] - now[y, x])
        for x in range(width):
            g[1, x] = in_space * (now[below, x] - now[above, x])
            g[2, x] = in_time * (after[y, x] - before[y, x])
        for entry, (i, j) in enumerate(((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2))):
            for x in range(width):
                out[entry, y, x] = g[i, x] * g[j, x]


@compiled(fastmath=True)
def _respond(mu: Array, out: Array) -> None:
    for i in range(len(out)):
        xx, yy, tt, xy, xt, yt = mu[0, i], mu[1, i], mu[2, i], mu[3, i], mu[4, i], mu[5, i]
        det = xx * (yy * tt - yt * yt) - xy * (xy * tt - yt * xt) + xt * (xy * yt - yy * xt)
        trace = xx + yy + tt
        out[i] = det - np.float32(HARRIS_K) * trace * trace * trace
