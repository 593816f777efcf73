"""The paper's claims, each judged by paired differences in accuracy."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from vistransfer._typing import Array
from vistransfer.experiments._curves import mean_interval


@dataclass(frozen=True)
class Claim:
    claim: str
    verdict: str
    evidence: str


def judge(text: str, differences: Mapping[str, Array | None], *, above: float = 0) -> Claim:
    """The claim that every named difference is `above` a level; each has one value a fold.

    The verdict follows the means, and is "within noise" unless the 95% intervals settle it.
    """
    gains = {name: mean_interval(d) for name, d in differences.items() if d is not None}
    if not gains or len(gains) < len(differences):
        return Claim(text, "not tested", "")
    if all(gain.mean > above + 1e-12 for gain in gains.values()):
        verdict, settled = "held", all(gain.low > above for gain in gains.values())
    else:
        verdict, settled = "not held", any(gain.high < above for gain in gains.values())
    figures = [
        f"{name} {100 * gain.mean:+z.1f}"
        + ("" if np.isnan(gain.high) else f" ± {100 * (gain.high - gain.mean):.1f}")
        for name, gain in gains.items()
    ]
    return Claim(text, verdict if settled else f"{verdict}, within noise", "; ".join(figures))


def leads(
    scores: Mapping[str, Array], pairs: Iterable[tuple[str, str]], sizes: Array | None = None
) -> dict[str, Array | None]:
    """How far the first method of each pair is ahead, or None where that was not measured.

    Scores have shape (n_folds, n_repeats, n_sizes); `sizes` masks the last axis. A lead has one
    value for each fold, or for each repeat when there is only one fold.
    """

    def lead(first: str, second: str) -> Array | None:
        if first not in scores or second not in scores or (sizes is not None and not sizes.any()):
            return None
        difference = (scores[first] - scores[second])[..., slice(None) if sizes is None else sizes]
        return difference.mean(axis=(1, 2) if len(difference) > 1 else (0, 2))

    return {f"{first} - {second}": lead(first, second) for first, second in pairs}
