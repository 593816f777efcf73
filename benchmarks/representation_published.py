"""Published figures on Office-Caltech's SURF histograms, each under its own protocol.

    VISTRANSFER_DATA=... python benchmarks/representation_published.py

Exits with 1 if a figure is further from the published one than allowed.
"""

import sys
from itertools import permutations

import numpy as np
from real_sets import data_folder
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from vistransfer import stack_domains
from vistransfer.classifier import NearestNeighbor
from vistransfer.data import read_collection
from vistransfer.experiments import Runner, domain_pairs
from vistransfer.representation import CORAL, GFK

# The authors' code gives each pair of domains its dimension: these have 10, and the rest 20.
TEN_DIMENSIONS = [{"webcam", "dslr"}, {"webcam", "amazon"}, {"Caltech10", "dslr"}]
N_TRIALS = 20


def all_labels(domains, method, classifier, prepare):
    findings = domain_pairs(
        domains, methods=[method], classifier=classifier, prepare=prepare, runner=Runner(jobs=1)
    )
    return 100 * findings.summary["accuracy"][method]


def standardised_pairs(domains):
    """For each ordered pair: its names, each side's rows, and the arguments of an adapter's fit."""
    rows = {name: scale(c.X / c.X.sum(axis=1, keepdims=True)) for name, c in domains.items()}
    for source, target in permutations(domains, 2):
        stacked = stack_domains({"source": (rows[source], None), "target": (rows[target], None)})
        yield source, target, rows[source], rows[target], stacked


def coral_protocol(domains):
    """A linear SVM whose cost is chosen by two-fold validation on the mapped source."""
    svm = GridSearchCV(SVC(kernel="precomputed"), {"C": np.logspace(-3, 4, 8)}, cv=2)
    accuracies = []
    for source, target, train, test, stacked in standardised_pairs(domains):
        mapped = CORAL().fit(*stacked).transform(train, "source")
        svm.fit(mapped @ mapped.T, domains[source].labels)
        accuracies.append(svm.score(test @ mapped.T, domains[target].labels))
    return 100 * np.mean(accuracies)


def gfk_protocol(domains):
    """1-NN on 20 source rows a class, or 8 from dslr. The kernel needs no labels."""
    rng, accuracies = np.random.default_rng(0), []
    for source, target, train, test, stacked in standardised_pairs(domains):
        size = 10 if {source, target} in TEN_DIMENSIONS else 20
        gfk = GFK(n_components=size).fit(*stacked)
        train, test = gfk.transform(train), gfk.transform(test)
        y, count = domains[source].labels, 8 if source == "dslr" else 20
        for _ in range(N_TRIALS):
            drawn = np.ravel([rng.permutation(np.where(y == c)[0])[:count] for c in np.unique(y)])
            model = NearestNeighbor().fit(train[drawn], y[drawn])
            accuracies.append(model.score(test, domains[target].labels))
    return 100 * np.mean(accuracies)


def main():
    paths = sorted(data_folder().glob("office-surf/*.mat"))
    domains = {path.name.partition("_")[0]: read_collection(path) for path in paths}
    plain, unit = ["sum", "standardise"], ["sum", "standardise", "unit"]
    figures = [
        ("1-NN", all_labels(domains, "source-only", "nearest", plain), 31.4, 0.05),
        ("GFK, its authors' protocol", gfk_protocol(domains), 39.8, 1.5),
        ("TCA", all_labels(domains, "tca", "nearest-angle", unit), 46.2, 2),
        ("JDA", all_labels(domains, "jda", "nearest-angle", unit), 46.8, 2),
        ("CORAL", coral_protocol(domains), 48.8, 2),
    ]
    for name, ours, published, allowed in figures:
        print(f"{name:28} {ours:.1f}, published {published} (within {allowed} wanted)")
    return any(abs(ours - published) > allowed for _, ours, published, allowed in figures)


if __name__ == "__main__":
    sys.exit(int(main()))
