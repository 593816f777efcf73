"""What an analyst counts in bouts: how many, how long, how soon, and what follows what."""

from typing import NamedTuple

import numpy as np

from vistransfer._typing import Array


class Totals(NamedTuple):
    """One value for each bin. The last two are NaN where no bout starts."""

    counts: Array
    seconds: Array
    mean_lengths: Array
    latencies: Array


def bout_totals(starts: Array, ends: Array, edges: Array) -> Totals:
    """The bouts of one class in the bins between `edges`, which must span them.

    A bout is counted once, with its whole length, in the bin where it starts. Its seconds go to the
    bins in which they pass. Latency is from the start of a bin to the first bout that starts in it.
    """
    n_bins = len(edges) - 1
    bins = np.searchsorted(edges[1:-1], starts, side="right")
    counts = np.bincount(bins, minlength=n_bins)
    lengths = np.bincount(bins, ends - starts, n_bins)
    first = np.full(n_bins, np.nan)
    np.fmin.at(first, bins, starts)
    elapsed = _seconds_since(starts, edges) - _seconds_since(ends, edges)
    means = np.where(counts > 0, lengths / np.maximum(counts, 1), np.nan)
    return Totals(counts, np.diff(elapsed), means, first - edges[:-1])


def _seconds_since(times: Array, edges: Array) -> Array:
    """For each edge, the sum of its distances from the times before it."""
    times = np.sort(times)
    n_before = np.searchsorted(times, edges)
    return n_before * edges - np.r_[0, np.cumsum(times)][n_before]


def transition_counts(codes: Array, n_classes: int) -> Array:
    """How often each class (rows) is followed by each (columns) in a sequence of bouts."""
    counts = np.zeros((n_classes, n_classes), dtype=int)
    np.add.at(counts, (codes[:-1], codes[1:]), 1)
    return counts
