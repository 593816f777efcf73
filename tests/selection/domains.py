"""Synthetic domains: the same classes, each domain moved and blurred in its own way."""

import numpy as np

CLASSES = ["jump", "kick", "run", "wave"]
WIDTH = 40
MEANS = np.random.default_rng(0).normal(0, 0.45, (len(CLASSES), WIDTH))


def domain(seed, per_class=30, *, blur=0.25):
    """Rows and labels. The classes take turns, so the first 4k rows hold k of each."""
    rng = np.random.default_rng(seed)
    means = MEANS + rng.normal(0, blur, MEANS.shape) + rng.normal(0, 1, WIDTH)
    codes = np.tile(np.arange(len(CLASSES)), per_class)
    X = means[codes] + rng.normal(size=(len(codes), WIDTH))
    return X, np.array(CLASSES, dtype=object)[codes]


def first_labels(y, per_class):
    return np.where(np.arange(len(y)) < per_class * len(CLASSES), y, None)
