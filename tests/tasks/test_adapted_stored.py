"""A classifier that version 0.1 saved keeps opening, and keeps its answers."""

from pathlib import Path

import numpy as np

from tests.selection.domains import CLASSES, domain, first_labels
from vistransfer.data import Collection
from vistransfer.tasks import AdaptedClassifier

# Made by `auto` from 48 rows of each of two synthetic domains, 12 of the target's labelled.
STORED = Path(__file__).parents[1] / "fixtures/adapted-v1.model"
ROW = Collection.from_vectors([np.sin(range(40))])
EXPECTED = {
    "chosen": [0.090116, 0.823346, 0.011237, 0.075301],
    "target-only": [0.220768, 0.392071, 0.12088, 0.266281],
    "source-only": [0.431001, 0.301514, 0.152377, 0.115108],
    "pooled": [0.385538, 0.345845, 0.114068, 0.154549],
}


def test_it_gives_the_probabilities_that_it_gave():
    model = AdaptedClassifier.load(STORED)
    assert (model.classes, model.method) == (CLASSES, "blend+self-training")
    found = {"chosen": model.predict_proba(ROW), **model.baseline_probabilities(ROW)}
    assert found.keys() == EXPECTED.keys()
    for name, probabilities in found.items():
        np.testing.assert_allclose(probabilities[0], EXPECTED[name], atol=1e-5)


def test_it_still_serves_as_a_source():
    X, y = domain(3)
    model = AdaptedClassifier.fit(STORED, Collection.from_vectors(X, first_labels(y, 3)))
    assert model.source_shares == {str(STORED): 1}
