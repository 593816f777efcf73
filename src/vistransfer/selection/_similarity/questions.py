"""Choosing pairs to ask a person about, and undoing the bias that the choice brings.

Scores and log-odds here are those of a random sample of pairs; `answers` are those so far.
"""

import numpy as np
from scipy.special import expit, logit

from vistransfer._typing import Array

_CLOSE_SHARE = 0.05
# The share of "same" pairs is estimated from the answers; this many earn that half our trust.
_HALF_TRUSTED_ANSWERS = 20


def opening_weights(scores: Array, answers: Array) -> Array:
    """Before there is a model: a close pair while "same" answers lag, and else any pair.

    Random pairs alone would take dozens of answers to find the first "same".
    """
    if answers.sum() > len(answers) / 2:
        return np.ones(len(scores))
    return (scores >= np.quantile(scores, 1 - _CLOSE_SHARE)).astype(float)


def information(log_odds: Array, answers: Array) -> Array:
    """The variance of each pair's answer, which is its Fisher information about the threshold.

    Drawing in proportion to it, rather than taking the peak, keeps the slope measurable too.
    """
    same = _chance_of_same(log_odds, answers)
    return same * (1 - same) + 1e-12


def sampling_bias(log_odds: Array, answers: Array) -> float:
    """What to add to log-odds that were fitted on chosen pairs, so that they suit any pairs.

    A fit puts its threshold where the chance of "same" equals its share among the answers. For
    even odds beforehand, it belongs where that chance equals its share among all pairs.
    """
    share = np.clip(_chance_of_same(log_odds, answers).mean(), 1e-3, 1 - 1e-3)
    trust = len(answers) / (len(answers) + _HALF_TRUSTED_ANSWERS)
    return float(trust * (logit(answers.mean()) - logit(share)))


def _chance_of_same(log_odds: Array, answers: Array) -> Array:
    return expit(log_odds.astype(float) + logit(answers.mean()))
