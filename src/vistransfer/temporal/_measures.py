"""How well found bouts agree with true ones. Times are exact, and never sampled.

Classes are codes from 0. The code `background` is time in which nothing of interest happens: it
counts in the measures of time, but has no bouts.
"""

from typing import NamedTuple

import numpy as np

from vistransfer._typing import Array

# The intersection over union at which a found bout is right (Lea et al., CVPR 2017).
_LEAST_OVERLAP = 0.5
# Times are kept to a millisecond, so a shorter piece between two boundaries is rounding.
_SHORTEST_PIECE = 0.0015


class Lane(NamedTuple):
    """The bouts of one track of one recording, in order of time and without overlaps."""

    starts: Array
    ends: Array
    codes: Array

    def at(self, times: Array, otherwise: int) -> Array:
        """The class at each time."""
        bout = np.searchsorted(self.ends, times, side="right")
        is_inside = np.append(self.starts, np.inf)[bout] <= times
        return np.where(is_inside, np.append(self.codes, otherwise)[bout], otherwise)


class Pieces(NamedTuple):
    """The time that is scored, cut wherever the true or the found class changes."""

    seconds: Array
    true: Array
    found: Array


def align(true: Lane, found: Lane, background: int, until: float | None = None) -> Pieces:
    """Lay two lanes side by side. Where nothing was found, the background was.

    Unmarked time is left out, or if `until` is given, is background from 0 to then.
    """
    edges = np.unique(np.r_[0, true.starts, true.ends, found.starts, found.ends, until or 0])
    middles, seconds = (edges[:-1] + edges[1:]) / 2, np.diff(edges)
    codes = true.at(middles, -1 if until is None else background)
    scored = (codes >= 0) & (seconds > _SHORTEST_PIECE)
    return Pieces(seconds[scored], codes[scored], found.at(middles[scored], background))


def confusion_seconds(pieces: Pieces, n_classes: int) -> Array:
    """The seconds of each true class (rows) that were found as each class (columns)."""
    cells = np.bincount(pieces.true * n_classes + pieces.found, pieces.seconds, n_classes**2)
    return cells.reshape(n_classes, n_classes).astype(float)


def class_scores(confusion: Array) -> tuple[Array, Array, Array]:
    """Each class's precision, recall and F1 over time; NaN where there is nothing to divide by."""
    right, true, found = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    with np.errstate(invalid="ignore"):
        return right / found, right / true, 2 * right / (true + found)


def kappa(confusion: Array) -> float:
    """Cohen's kappa: (agreement - chance) / (1 - chance). NaN if both sides have one class."""
    shares = confusion / confusion.sum()
    chance = float(shares.sum(axis=0) @ shares.sum(axis=1))
    return np.nan if np.isclose(chance, 1) else (float(shares.trace()) - chance) / (1 - chance)


def bout_scores(pieces: Pieces, background: int) -> tuple[float, float]:
    """F1 at an overlap of 50%, and the edit score. Both are NaN if neither side has a bout."""
    true_run, true_codes, true_lengths = _runs(pieces.true, pieces.seconds)
    found_run, found_codes, found_lengths = _runs(pieces.found, pieces.seconds)
    true_order, found_order = (codes[codes != background] for codes in (true_codes, found_codes))
    if not len(true_order) + len(found_order):
        return np.nan, np.nan

    agreed = (pieces.true == pieces.found) & (pieces.true != background)
    meetings, index = np.unique(np.c_[true_run, found_run][agreed], axis=0, return_inverse=True)
    shared = np.bincount(index.ravel(), pieces.seconds[agreed])
    union = true_lengths[meetings[:, 0]] + found_lengths[meetings[:, 1]] - shared
    # Two bouts of a class have something between them, so only one can fill half of another.
    n_right = np.count_nonzero(shared >= _LEAST_OVERLAP * union - 1e-9)
    f1 = 2 * n_right / (len(true_order) + len(found_order))
    return f1, 1 - edit_distance(true_order, found_order) / max(len(true_order), len(found_order))


def _runs(codes: Array, seconds: Array) -> tuple[Array, Array, Array]:
    """Each piece's run of one class, and each run's class and length."""
    begins = np.diff(codes, prepend=-1) != 0
    run = np.cumsum(begins) - 1
    return run, codes[begins], np.bincount(run, seconds)


def edit_distance(first: Array, second: Array) -> int:
    """Levenshtein's distance: the fewest insertions, deletions and replacements."""
    steps = np.arange(len(second) + 1)
    costs = steps
    for row, code in enumerate(first, start=1):
        costs = np.r_[row, np.minimum(costs[1:] + 1, costs[:-1] + (second != code))]
        # An insertion costs 1 for each step to the right, which a running minimum accounts for.
        costs = np.minimum.accumulate(costs - steps) + steps
    return int(costs[-1])
