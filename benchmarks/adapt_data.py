"""The problems on which `adapt.py` measures, read from $VISTRANSFER_DATA."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import permutations

import numpy as np
from real_sets import data_folder
from scipy.io import loadmat

from vistransfer.data import Collection, read_collection
from vistransfer.encoders import embed

OFFICE = {"amazon": "amazon", "caltech": "Caltech10", "dslr": "dslr", "webcam": "webcam"}


@dataclass(frozen=True)
class Problem:
    """Sources, and a target whose labels are hidden except on the rows `shown`."""

    sources: list[Collection]
    target: Collection
    shown: np.ndarray

    @property
    def given(self):
        labels = np.full(len(self.target), None)
        labels[self.shown] = self.target.labels[self.shown]
        return replace(self.target, labels=labels)

    @property
    def test(self):
        return self.target.take(np.setdiff1d(np.arange(len(self.target)), self.shown))


def data_path(name):
    return data_folder() / name


@cache
def surf(domain):
    return replace(
        read_collection(data_path(f"office-surf/{OFFICE[domain]}_SURF_L10.mat")), name=domain
    )


def office_splits(trials):
    """Hoffman's splits: 20 or 8 source rows and 3 target labels a class, for the 12 pairs."""
    for source, target in permutations(OFFICE, 2):
        name = f"SameCategory_{source}-{target}_20RandomTrials_10Categories.mat"
        train = loadmat(data_path(f"office-surf/splits/{name}"), simplify_cells=True)["train"]
        for trial in trials:
            rows, shown = (train[side][trial].astype(int) - 1 for side in ("source", "target"))
            yield Problem([surf(source).take(rows)], surf(target), shown)


def office_pairs():
    return [(surf(source), surf(target)) for source, target in permutations(OFFICE, 2)]


def both_ways(name):
    sides = [read_collection(f"{data_path(name)}#X=X{side},label=Y{side}") for side in "st"]
    return list(permutations(sides))


def image_pairs():
    names = ("amazon", "webcam", "dslr")
    amazon, *others = (
        embed(read_collection(data_path(f"office-images/{n}")), "dinov2") for n in names
    )
    return [pair for other in others for pair in permutations((amazon, other))]


def action_thirds():
    """No shift at all: a third of jhmdb's source videos teach the others."""
    clips = embed(read_collection(data_path("actions/jhmdb.csv")), "xclip")
    third = np.unique(clips.groups.astype(str), return_inverse=True)[1] % 3
    return [(clips.take(third == k), clips.take(third != k)) for k in range(3)]


OTHER_DATA = {
    "office-surf": office_pairs,
    "digits": lambda: both_ways("digits/USPS_vs_MNIST.mat"),
    "text": lambda: both_ways("text/org_vs_people_1.mat"),
    "office-images": image_pairs,
    "jhmdb, no shift": action_thirds,
}


def drawn(source, target, per_class, rng):
    """The problem with so many target labels a class, drawn at random."""
    members = (np.flatnonzero(target.labels == name) for name in sorted(set(target.labels)))
    shown = np.concatenate([rng.permutation(rows)[:per_class] for rows in members])
    return Problem([source], target, shown)


def thinned(target, rng):
    """A target in which a random half of the classes keep a tenth of their rows, or four."""
    classes = rng.permutation(sorted(set(target.labels)))
    kept = np.ones(len(target), bool)
    for rare in classes[: len(classes) // 2]:
        rows = rng.permutation(np.flatnonzero(target.labels == rare))
        kept[rows[max(len(rows) // 10, 4) :]] = False
    return target.take(kept)


def spoiled(source, how, rng):
    """A source that has nothing to teach."""
    classes = sorted(set(source.labels))
    renamed = dict(
        zip(classes, np.roll(classes, rng.integers(1, len(classes))).tolist(), strict=True)
    )
    changes = {
        "shuffled labels": {"labels": rng.permutation(source.labels)},
        "swapped classes": {"labels": np.array([renamed[own] for own in source.labels], object)},
        "shuffled features": {"X": source.X[:, rng.permutation(source.X.shape[1])]},
    }
    return replace(source, name=how, **changes[how])
