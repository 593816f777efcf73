"""Whether the target's labels show that it lacks some of the sources' classes."""

import math

import numpy as np

from vistransfer._typing import Array
from vistransfer.selection._adaptation.evidence import Evidence

_SIGNIFICANCE, _NEGLIGIBLE_SHARE = 0.005, 0.01


def absent_classes(evidence: Evidence, scores: Array) -> Array:
    """A mask of the classes to leave out: all those with no target label, or none.

    Two things must hold. Labels drawn at random would hardly have fallen in so few classes. And,
    since people seldom label at random, the sources' classifier, which gave the target `scores`,
    finds the other classes no more often among the unlabelled rows than among the labelled.
    """
    counts, shares = evidence.label_counts, evidence.source_shares
    missing, taught = counts == 0, evidence.is_taught
    if np.count_nonzero(counts) < 2 or not missing.any():
        return np.zeros_like(missing)
    if not (shown := taught & ~missing).any():
        return missing
    n_labels, covered = counts[shown].sum(), shares[shown].sum() / shares[taught].sum()
    n_subsets = math.comb(int(taught.sum()), int(shown.sum()))
    is_unlikely = math.log(n_subsets) + n_labels * math.log(covered) < math.log(_SIGNIFICANCE)

    strays = missing[scores.argmax(axis=1)]
    among_labelled, among_others = strays[evidence.is_labelled], strays[~evidence.is_labelled]
    error = among_labelled.std() / np.sqrt(len(among_labelled))
    most = among_labelled.mean() + error + _NEGLIGIBLE_SHARE
    return missing & (is_unlikely and among_others.sum() <= most * len(among_others))
