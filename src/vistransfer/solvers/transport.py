"""Optimal transport plans, from the library POT."""

import warnings

import numpy as np

from vistransfer._typing import Array
from vistransfer.exceptions import InputError

_TOLERANCE = 1e-4  # the share of the mass that may end in the wrong column
# The group penalty is concave, so it is linearised this often, with this floor under its root.
_GROUP_ROUNDS, _GROUP_FLOOR = 10, 1e-3


def transport_plan(
    costs: Array,
    supply: Array,
    demand: Array,
    *,
    entropy: float,
    groups: Array,
    group_penalty: float,
    max_iter: int,
) -> tuple[Array, bool]:
    """The plan P whose rows sum to `supply` and columns to `demand`, and whether it converged.

    Minimises ``sum(P * costs) + entropy * sum(P log P) + group_penalty * sum_j sum_g sqrt(P_gj)``,
    where P_gj is the sum of column j over the rows in group g.
    """
    import ot  # it imports every array library that is installed, which can take seconds

    if not entropy:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "numItermax reached")
            plan, log = ot.emd(supply, demand, costs, numItermax=max_iter, log=True)
        return plan, log["warning"] is None
    names, member = np.unique(groups, return_inverse=True)
    slopes = np.zeros((len(names), len(demand)))
    potentials = np.zeros(len(demand))
    for _ in range(_GROUP_ROUNDS if group_penalty else 1):
        # A constant in a row or a column leaves the plan as it is. Taking off the last round's
        # potentials resumes from its solution, and taking off the minima prevents underflow.
        total = costs + group_penalty * slopes[member] - potentials
        total -= total.min(axis=1, keepdims=True)
        lowest = total.min(axis=0)
        plan, log = ot.sinkhorn(
            supply,
            demand,
            total - lowest,
            entropy,
            numItermax=max_iter,
            stopThr=_TOLERANCE / np.sqrt(len(demand)),
            log=True,
            warn=False,
        )
        if not np.isfinite(plan).all():
            raise InputError(
                f"an entropy of {entropy:g} is too small to solve for; raise it, or use 0"
            )
        potentials += lowest + entropy * np.log(log["v"] / log["v"].max())
        slopes = 0.5 / np.sqrt((member == np.arange(len(names))[:, None]) @ plan + _GROUP_FLOOR)
    return plan, bool(np.abs(plan.sum(axis=0) - demand).sum() < _TOLERANCE)
