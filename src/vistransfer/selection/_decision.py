"""What every guard does once its own splitter has held rows out: compare candidates, and decide."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from vistransfer._typing import Array
from vistransfer.selection._gain import Gain, cautious_gain, paired_gain

Model = TypeVar("Model")


@dataclass(frozen=True, eq=False)
class Candidate(Generic[Model]):
    """A way to learn, with its record on the held-out entries (rows, pairs or frames).

    `model` is whatever its guard needs in order to fit it in the end. `right` is 1 for each entry
    that it got right, and 0 otherwise. `merit` is what the choice is made on, if not that: any
    measure from -1 to 1 for each entry, of which more is better, such as minus the Brier score.
    """

    name: str
    model: Model
    right: Array
    merit: Array | None = None


@dataclass(frozen=True, eq=False)
class Judge:
    """How the held-out entries count.

    Entries that share a value of `clusters` (a class, person or recording) are one observation.
    `weights` is each entry's importance. None makes the entries independent, or equal.
    """

    clusters: Array | None = None
    weights: Array | None = None

    def accuracy(self, candidate: Candidate) -> float:
        return float(np.average(candidate.right, weights=self.weights))

    def accuracies(self, candidates: Iterable[Candidate]) -> dict[str, float]:
        return {candidate.name: self.accuracy(candidate) for candidate in candidates}

    def gain(self, candidate: Candidate, baseline: Candidate, *, cautious: bool = False) -> Gain:
        """The difference in accuracy. See `cautious_gain` for what `cautious` adds."""
        differences = np.subtract(candidate.right, baseline.right, dtype=float)
        estimate = cautious_gain if cautious else paired_gain
        return estimate(differences, self.clusters, self.weights)

    def lead(self, candidate: Candidate, rival: Candidate) -> Gain:
        """The difference in merit, or in accuracy unless both have a merit."""
        if candidate.merit is None or rival.merit is None:
            return self.gain(candidate, rival)
        return paired_gain(candidate.merit - rival.merit, self.clusters, self.weights)


def decide(
    holder: Candidate[Model],
    challengers: Iterable[Candidate[Model]],
    judge: Judge,
    *,
    margin: float,
) -> Candidate[Model]:
    """The challenger with the largest lead of over `margin` standard errors, or else `holder`.

    The burden of proof is on the challenger: a tie goes to `holder`, and then to the earlier one.
    """
    best, largest = holder, 0.0
    for challenger in challengers:
        lead = judge.lead(challenger, holder)
        if lead.mean > max(margin * standard_error(lead), largest):
            best, largest = challenger, lead.mean
    return best


def standard_error(gain: Gain) -> float:
    """A quarter of the interval, so that few clusters widen it as they do a t interval."""
    return (gain.high - gain.low) / 4
