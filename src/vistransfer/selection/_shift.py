"""How far the rows of one domain lie from those of others."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.utils.extmath import randomized_svd

from vistransfer._typing import Array
from vistransfer.selection._adaptation.preparation import FeaturePreparation
from vistransfer.selection._adaptation.smoothing import Ridge
from vistransfer.solvers.kernels import resolve_bandwidth
from vistransfer.solvers.mmd import mmd, mmd_test


class Gap(NamedTuple):
    """The measures that `tasks.Shift` describes."""

    mmd: float
    p_value: float
    separability: float
    points: Array
    target_points: Array


def domain_gaps(target: Array, sources: Sequence[Array], seed: int) -> Iterator[Gap]:
    """Each source's gap from the target, under one standardisation and one kernel for all."""
    rows = FeaturePreparation(unit_length=False).fit_transform(np.vstack([target, *sources]))
    bandwidth = resolve_bandwidth(rows, "gaussian", None)
    own, *others = np.split(rows, np.cumsum([len(X) for X in (target, *sources[:-1])]))
    for other in others:
        in_source = np.arange(len(own) + len(other)) >= len(own)
        points = _flat(np.vstack([own, other]), in_source)
        yield Gap(
            max(mmd(own, other, estimate="unbiased", bandwidth=bandwidth), 0.0),
            mmd_test(own, other, bandwidth=bandwidth, random_state=seed).p_value,
            max(float(roc_auc_score(in_source, points[:, 0])), 0.5),
            points[in_source],
            points[~in_source],
        )


def _flat(X: Array, in_source: Array) -> Array:
    """Rows in two dimensions. No row has a say in its own score, so noise shows no gap."""
    ridge = Ridge(X)
    axis = randomized_svd(ridge.X, 1, random_state=0)[2].T
    return np.hstack([ridge.left_out(in_source[:, None].astype(float)), ridge.X @ axis])
