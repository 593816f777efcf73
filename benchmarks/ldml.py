"""LDML's forms against Euclidean distance, on classes that it was not trained on.

    python benchmarks/ldml.py [FOLDER]

X-CLIP's vectors, on 128 principal axes of the training clips and at unit length. FOLDER holds
SET.npz from `vistransfer embed`; without it the clips are encoded. Each fold is tested after
training on 60 pairs of the other folds, and on all of them. Figures are accuracy and ROC area.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from real_sets import SETS, clips_of, pairs_of
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from vistransfer.data import read_collection, read_pairs
from vistransfer.encoders import embed
from vistransfer.metric import LDML, Euclidean
from vistransfer.semantic import DecorrelatedSpace

METHODS = {
    "Euclidean": Euclidean(),
    "LDML": LDML(),
    "validated on pairs": LDML(early_stopping="pairs"),
    "to convergence": LDML(early_stopping=False),
    "trace penalty 1e-3": LDML(alpha=1e-3),
}


def folds_of(name, folder):
    """For each fold: the training pairs and their labels, then the test pairs and theirs."""
    pairs = read_pairs(pairs_of(name), read_collection(clips_of(name)))
    clips = read_collection(Path(folder, f"{name}.npz")) if folder else embed(pairs.clips, "xclip")
    row_of = {Path(clip).parts[-2:]: row for row, clip in enumerate(clips.ids)}
    X = clips.vectors[[row_of[Path(clip).parts[-2:]] for clip in pairs.clips.ids]]
    for fold in np.unique(pairs.folds):
        test = pairs.folds == fold
        space = DecorrelatedSpace(n_components=128, whiten=False)
        mapped = space.fit(X[np.unique(pairs.index[~test])]).transform(X)[pairs.index]
        yield mapped[~test], pairs.same[~test], mapped[test], pairs.same[test]


def measure(method, fold, n_pairs):
    train, same, test, truth = fold
    drawn = np.random.default_rng(0).permutation(len(train))[:n_pairs]
    log_odds = clone(method).fit(train[drawn], same[drawn]).decision_function(test)
    return np.mean((log_odds > 0) == truth), roc_auc_score(truth, log_odds)


def main(folder=None):
    for name in SETS:
        folds = list(folds_of(name, folder))
        for title, method in METHODS.items():
            few, many = (
                100 * np.mean([measure(method, fold, n_pairs) for fold in folds], axis=0)
                for n_pairs in (60, None)
            )
            print(f"{name:15} {title:20} 60 pairs {few.round(1)}, all {many.round(1)}", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(*sys.argv[1:])
