"""Parameter transfer on arrays: a metric from some digits is the prior for telling others apart."""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.metrics import roc_auc_score

from vistransfer.metric import ITML

X, y = load_digits(return_X_y=True)
rng = np.random.default_rng(0)


def pairs_of(digits, count):
    index = rng.choice(np.flatnonzero(np.isin(y, digits)), (count, 2))
    return X[index], y[index[:, 0]] == y[index[:, 1]]


source = ITML().fit(*pairs_of([0, 1, 2, 3, 4], 1000))
few, (test, same) = pairs_of([5, 6, 7, 8, 9], 40), pairs_of([5, 6, 7, 8, 9], 2000)
for name, prior in (
    ("no transfer", None),
    ("the source's metric", source.get_mahalanobis_matrix()),
):
    scores = ITML(prior=prior).fit(*few).decision_function(test)
    print(f"{name}: ROC area {roc_auc_score(same, scores):.3f}")
