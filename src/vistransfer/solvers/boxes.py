"""The boxes of greatest total in a grid of scores over time, rows and columns."""

from collections.abc import Iterator

import numpy as np

from vistransfer._typing import Array

Box = tuple[slice, slice, slice]


def best_boxes(scores: Array) -> Iterator[tuple[float, Box]]:
    """The box with the greatest sum, then the best that shares no time with it, and so on.

    Only positive sums are given. Of equal boxes the smallest wins, so empty cells pad none.
    """
    n_steps, height, width = scores.shape
    integral = np.zeros((n_steps + 1, height + 1, width + 1))
    cell_cost = 1e-11 * np.abs(scores).max(initial=0)
    integral[1:, 1:, 1:] = (scores - cell_cost).cumsum(axis=0).cumsum(axis=1).cumsum(axis=2)
    (top, bottom), (left, right) = (np.triu_indices(size + 1, 1) for size in (height, width))
    strips = integral[:, bottom] - integral[:, top]
    running = strips[:, :, right] - strips[:, :, left]  # by time, for each rectangle

    def best_within(first: int, last: int) -> tuple[float, Box, int, int]:
        sums = running[first : last + 1]
        gains = sums - np.minimum.accumulate(sums)
        stop, i, j = np.unravel_index(gains.argmax(), gains.shape)
        start = sums[: stop + 1, i, j].argmin()
        times = slice(first + int(start), first + int(stop))
        box = times, slice(top[i], bottom[i]), slice(left[j], right[j])
        return float(gains[stop, i, j]), box, first, last

    waiting = [best_within(0, n_steps)]
    while True:
        waiting.sort(key=lambda found: found[0])
        total, box, first, last = waiting.pop()
        if total <= 0:
            return
        yield float(scores[box].sum()), box
        waiting += [best_within(first, box[0].start), best_within(box[0].stop, last)]
