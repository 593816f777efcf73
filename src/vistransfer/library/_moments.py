"""From a score for every window to the best stretches of time."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from vistransfer._typing import Array
from vistransfer.library._entries import Entry, Snapshot, Span, Window
from vistransfer.library._space import spread

# A neighbour joins a hit when it keeps this share of the hit's lead over the median window.
_JOINING_SHARE = 0.8


class Moment(NamedTuple):
    """The windows `first` to `last` of a file, around its `best` one."""

    best: Window
    first: int
    last: int
    score: float

    @property
    def span(self) -> Span:
        return Span(self.best.entry, self.first, self.last)


def best_moments(
    scores: Array, snapshot: Snapshot, entry_of: Callable[[int], Entry | None], k: int
) -> list[Moment]:
    """Up to `k` moments that do not overlap, best first. A score of -inf leaves a window out."""
    sample = scores[spread(len(scores), 2048)]
    typical = float(np.median(sample[sample > -np.inf])) if sample.max() > -np.inf else 0.0
    taken = np.zeros(len(scores), dtype=bool)
    moments: list[Moment] = []
    for position in _best_first(scores, 32 * k):
        if len(moments) == k or scores[position] == -np.inf:
            break
        file = int(snapshot.file_numbers(position))
        if taken[position] or not (entry := entry_of(int(snapshot.ids[file]))):
            continue
        own = slice(*snapshot.offsets[file : file + 2])
        starts, ends = entry.times.T
        score = float(scores[position])
        joins = ~taken[own] & (scores[own] >= score - (1 - _JOINING_SHARE) * abs(score - typical))
        first = last = number = int(position - own.start)
        while first > 0 and joins[first - 1] and ends[first - 1] >= starts[first]:
            first -= 1
        while last + 1 < len(joins) and joins[last + 1] and starts[last + 1] <= ends[last]:
            last += 1
        taken[own] |= (starts < ends[last]) & (ends > starts[first])
        taken[position] = True
        moments.append(Moment(Window(entry, number), first, last, score))
    return moments


def _best_first(scores: Array, likely_enough: int) -> Iterator[int]:
    """Positions by falling score, sorting no more of them than are taken."""
    ceiling, count = np.inf, likely_enough
    while ceiling > -np.inf:
        floor = np.partition(scores, -count)[-count] if count < len(scores) else -np.inf
        band = np.flatnonzero((scores >= floor) & (scores < ceiling))
        yield from band[np.argsort(-scores[band], kind="stable")].tolist()
        ceiling, count = floor, 8 * count
