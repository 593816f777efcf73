"""The hierarchical space, whitening and LDML on `stip`, from ten UCF101 classes to the other ten.

    python benchmarks/paper_method.py

The pair list has four folds of five classes. Two folds' clips are the source, and give the
vocabulary; the other two take turns as the target's training and test pairs. Then the halves swap.
"""

import warnings

import numpy as np
from real_sets import clips_of, data_folder, pairs_of

from vistransfer.data import read_collection, read_pairs
from vistransfer.tasks import evaluate_similarity

METHODS = {
    "hierarchy + DNS + LDML": {"method": "paper"},
    "bag of words, PCA + LDML": {"space": "raw", "metric": "ldml"},
    "bag of words, product SVM": {"space": "raw", "metric": "product-svm"},
    "bag of words, cosine": {"method": "cosine"},
    "auto": {},
}


def main():
    clips = read_collection(clips_of("ucf101"))
    pairs = read_pairs(pairs_of("ucf101"), clips)
    halves = [pairs.take(np.isin(pairs.folds, folds)) for folds in (["1", "2"], ["3", "4"])]
    for title, options in METHODS.items():
        results = [
            evaluate_similarity(
                target,
                sources=[clips.take(~np.isin(clips.labels, target.clips.labels))],
                attributes=data_folder() / "attributes/ucf101.csv",
                encoder="stip",
                jobs=1,
                **options,
            )
            for target in halves
        ]
        rates = 100 * np.array([[f["accuracy"], f["auc"]] for r in results for f in r.folds])
        accuracy, auc = rates.mean(axis=0)
        print(f"{title}: {accuracy:.1f} / {auc:.1f}; accuracy by fold {rates[:, 0].round(1)}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
