"""Similarity models that version 1 of the format made from drawn clips. Never make them again."""

from pathlib import Path

import numpy as np
import pytest

from vistransfer.solvers.linalg import unit_rows
from vistransfer.tasks import SimilarityModel

TESTS = Path(__file__).parents[1]
WAVE, JUMP = (TESTS / f"library/version-1/footage/{name}/0.mp4" for name in ("wave", "jump"))


def stored(name):
    return SimilarityModel.load(TESTS / f"fixtures/similarity-{name}-v1.model")


@pytest.mark.parametrize(
    ("name", "accuracy", "log_odds"),
    [("paper", 0.725, [-6.92652, -4.33237]), ("auto", 1, [6.57603, 6.42398])],
)
def test_it_gives_the_scores_that_it_gave(name, accuracy, log_odds):
    model = stored(name)
    X = unit_rows(np.sin(np.arange(3 * model.encoding.width).reshape(3, -1)) ** 2)
    np.testing.assert_allclose(model.log_odds(X[0], X[1:]), log_odds, atol=1e-3)
    assert model.estimated_accuracy == pytest.approx(accuracy)


def test_its_vocabulary_and_attributes_still_read_clips():
    model = stored("paper")
    assert model.compare(WAVE, JUMP) < 0.1 < 0.8 < model.compare(WAVE, WAVE)
    assert "legs move" in model.explain(WAVE, JUMP).only_b


def test_its_pretrained_encoder_still_reads_clips(hub, workspace):
    model, other = stored("auto"), workspace / "clips/wave/1.mp4"
    assert model.compare(WAVE, JUMP) < 0.5 < model.compare(WAVE, other)
