"""Adapt a classifier of digits to blurred ones, of which only thirty have labels."""

import numpy as np
from scipy.ndimage import gaussian_filter
from sklearn.datasets import load_digits

from vistransfer.data import Collection
from vistransfer.tasks import AdaptedClassifier

digits = load_digits()
blurred = gaussian_filter(digits.images[600:1200], (0, 1, 1)).reshape(600, -1)
truth = digits.target[600:1200].astype(str)
source = Collection.from_vectors(digits.data[:600], digits.target[:600])
target = Collection.from_vectors(blurred, [*truth[:30], *[None] * 570])

model = AdaptedClassifier.fit([source], target)
print(f"{model.method}: {model.gain}")
print(f"accuracy on the others: {np.mean(model.predict(target)[30:] == truth[30:]):.1%}")
