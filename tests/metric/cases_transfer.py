import numpy as np

from tests.common.problem import N_FEATURES, Case
from vistransfer import metric

SOURCES = [np.eye(N_FEATURES), np.diag(np.linspace(0.5, 2, N_FEATURES))]

CASES = [
    Case("tml", metric.TML(sources=SOURCES), "pairs"),
    Case("multi-logdet", metric.MultiSourceLogDet(sources=SOURCES), "pairs"),
    Case("aslan", metric.SimilaritySVM(n_channels=2), "pairs"),
]
