"""Accuracy from names, from names and one example, and of derived attribute tables.

    VISTRANSFER_DATA=... python benchmarks/zero_shot.py

About two minutes of one core once the clips are in the cache.
"""

import os
import warnings
from dataclasses import replace
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from vistransfer.data import read_attributes, read_pairs
from vistransfer.encoders import embed
from vistransfer.encoders._pretrained.text import embed_text, name_in_words
from vistransfer.exceptions import VistransferWarning
from vistransfer.experiments import few_shot
from vistransfer.metric import Cosine
from vistransfer.semantic import AttributeSpace, DecorrelatedSpace, HierarchySpace
from vistransfer.tasks import NamedClassifier, derive_attributes, explain, text_space

DATA = Path(os.environ["VISTRANSFER_DATA"])
ACTIONS = ("ucf101", "jhmdb", "weizmann", "ut_interaction")
# Weizmann's labels are codes. These say what each shows, and were written by a model.
DESCRIBED = {
    "bend": "bending down",
    "jack": "jumping jacks",
    "jump": "jumping forward on two legs",
    "pjump": "jumping in place",
    "run": "running",
    "side": "galloping sideways",
    "skip": "hopping on one leg",
    "walk": "walking",
    "wave1": "waving one hand",
    "wave2": "waving both hands",
}
TARGETS = {"ucf101": 0.90, "jhmdb": 0.70}


def row(title, *cells):
    print(f"{title:32}", *(f"{cell:>16}" for cell in cells))


def renamed(clips, names):
    return replace(clips, labels=np.array([names[label] for label in clips.labels], dtype=object))


def misnamed(clips):
    classes = sorted(set(clips.labels))
    return renamed(clips, dict(zip(classes, np.roll(classes, 1).tolist(), strict=True)))


def names_alone(title, clips, classes):
    bare = np.array(classes)[(clips.X @ embed_text(map(name_in_words, classes)).T).argmax(axis=1)]
    ours = NamedClassifier.fit(classes, like=clips).predict(clips)
    rates = [np.mean(labels == clips.labels) for labels in (bare, ours)]
    target = f"{100 * TARGETS[title]:.0f}" if title in TARGETS else ""
    row(title, len(classes), *(f"{100 * rate:.1f}" for rate in rates), target)


def one_example(title, clips):
    methods = ["names+examples", "names", "nearest-example"]
    ways = len(set(clips.labels))
    found = few_shot(clips, ways=ways, shots=[1], n_queries=100, n_episodes=100, methods=methods)
    rates = found.summary["shots"][1]
    row(
        title,
        *(f"{100 * rates['accuracy'][name]['mean']:.1f}" for name in methods),
        *(
            f"{-100 * gain['mean']:+.1f} ± {100 * (gain['high'] - gain['mean']):.1f}"
            for gain in rates["gain"].values()
        ),
    )


def pair_scores(pairs, fit_space):
    """Two folds' classes are the source, a third sets the threshold, and the last is the test."""
    folds, scores = np.unique(pairs.folds), []
    for held_out in combinations(folds, 2):
        source = pairs.take(~np.isin(pairs.folds, held_out)).clips
        space = fit_space(source.X, source.labels.astype(str))
        mapped = space.transform(pairs.clips.X)[pairs.index]
        for train, test in permutations(pairs.folds == fold for fold in held_out):
            metric = Cosine().fit(mapped[train], pairs.same[train])
            accuracy = np.mean(metric.predict(mapped[test]) == pairs.same[test])
            auc = roc_auc_score(pairs.same[test], metric.decision_function(mapped[test]))
            scores.append((accuracy, auc))
    return "{:.1f} / {:.1f}".format(*100 * np.mean(scores, axis=0))


def attribute_tables(clips, published):
    pairs = read_pairs(DATA / "actions/ucf101-pairs.csv", clips)
    rng = np.random.default_rng(0)
    tables = {
        "published": published.rows_for,
        "derived (model-labelled)": lambda y: derive_attributes(y).rows_for(y),
        "published, rows shuffled": lambda y: dict(
            zip(y, rng.permutation(list(published.rows_for(y).values())), strict=True)
        ),
    }
    row("ucf101 pairs: accuracy / ROC", "hierarchy", "hierarchy + DNS", "attribute", "attr. + DNS")
    for title, table in tables.items():

        def fitter(space, last, table=table):
            return lambda X, y: make_pipeline(
                space(attributes=table(sorted(set(y.tolist())))), last
            ).fit(X, y)

        steps = (StandardScaler(with_std=False), DecorrelatedSpace())
        spaces = (HierarchySpace, AttributeSpace)
        row(title, *(pair_scores(pairs, fitter(space, last)) for space in spaces for last in steps))
    for title, first in (("centred vectors", "passthrough"), ("text space, centred", text_space())):
        row(title, pair_scores(pairs, make_pipeline(first, StandardScaler(with_std=False)).fit))

    derived = derive_attributes(published.classes)
    distances = (pdist(table.values, "hamming") for table in (derived, published))
    print(f"Rank correlation of class distances, 101 classes: {spearmanr(*distances)[0]:.2f}")


def explanations(title, clips):
    pairs = read_pairs(DATA / f"actions/{title}-pairs.csv", clips)
    index, same = pairs.index[::5], pairs.same[::5]
    shares = np.array([bool(explain(*pairs.clips.X[pair]).shared) for pair in index])
    row(title, *(f"{100 * shares[rows].mean():.0f}" for rows in (same, ~same)))


def main():
    warnings.simplefilter("ignore", VistransferWarning)
    sets = {name: embed(DATA / f"actions/{name}.csv", "xclip") for name in ACTIONS}
    sets["weizmann, described"] = renamed(sets["weizmann"], DESCRIBED)
    sets |= {name: embed(DATA / f"office-images/{name}", "xclip") for name in ("dslr", "webcam")}
    published = read_attributes(DATA / "attributes/ucf101.csv")

    row("names alone, %", "classes", "bare names", "vistransfer", "target")
    for title, clips in sets.items():
        names_alone(title, clips, sorted(set(clips.labels)))
    names_alone("ucf101 among all its names", sets["ucf101"], published.classes)
    print()
    row("one example a class, %", "both", "names", "nearest", "over names", "over nearest")
    for title, clips in sets.items():
        one_example(title, clips)
    one_example("ucf101, every name wrong", misnamed(sets["ucf101"]))
    print()
    attribute_tables(sets["ucf101"], published)
    print()
    row("a phrase is shared, % of pairs", "same action", "other action")
    for title in TARGETS:
        explanations(title, sets[title])


if __name__ == "__main__":
    main()
