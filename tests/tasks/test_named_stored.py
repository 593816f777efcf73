"""A named classifier as the first release wrote it. The file must never be written again."""

from pathlib import Path

import numpy as np
import pytest

from vistransfer.data import Collection
from vistransfer.tasks import NamedClassifier


@pytest.fixture
def stored():
    """Five names, with one drawn clip of each class but "bow"."""
    return NamedClassifier.load(Path(__file__).parents[1] / "fixtures/named-v1.model")


def test_it_gives_the_probabilities_that_it_gave(stored):
    row = Collection.from_vectors([np.sin(range(512))], fingerprint=stored.encoding.fingerprint)
    assert stored.classes == ["bow", "jump", "kick", "squat", "wave"]
    expected = [[0.060494, 0.040805, 0.307131, 0.087989, 0.503581]]
    np.testing.assert_allclose(stored.predict_proba(row), expected, atol=1e-5)
    assert list(stored.baseline_probabilities(row)) == ["names"]


def test_it_still_labels_clips(stored, hub, workspace):
    clips = [min((workspace / "clips" / name).iterdir()) for name in ("squat", "wave")]
    assert list(stored.predict(Collection.from_items(clips))) == ["squat", "wave"]
