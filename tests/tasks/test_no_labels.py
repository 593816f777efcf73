"""The bundled prior: scenes, spans of one recording, and verdicts that are too close to call."""

import numpy as np
import pytest

from vistransfer.data import Collection, Item, read_collection
from vistransfer.encoders import embed, get_encoder
from vistransfer.tasks import SimilarityModel
from vistransfer.tasks._similarity.no_labels import _within_recordings


def test_a_shared_scene_counts_against_a_pair(rng):
    model = SimilarityModel.default(get_encoder("xclip", version=2))
    a, b = model._estimator.mean + rng.normal(0, 0.02, (2, 2816))
    same_scene, same_action = np.r_[b[:-768], a[-768:]], np.r_[a[:-768], b[-768:]]
    assert model.log_odds(a, same_scene) < model.log_odds(a, b) - 3
    assert model.probability(a, same_action) > 0.99


def test_version_2_begins_with_the_usual_vector(workspace, hub):
    clips = [workspace / "clips/wave/0.mp4", workspace / "clips/kick/0.mp4"]
    first, second = (
        embed(Collection.from_items(clips), get_encoder("xclip", version=v)).X for v in (1, 2)
    )
    assert (first.shape, second.shape) == ((2, 512), (2, 2816))
    np.testing.assert_allclose(np.linalg.norm(second, axis=1), 1, atol=1e-5)
    assert (np.sum(first * second[:, :512], axis=1) / 0.45**0.5).min() > 0.9  # scaled otherwise


def test_a_combination_takes_each_part_s_latest_version():
    assert [part.version for part in get_encoder("xclip+vjepa", version=2).parts] == [2, 1]


@pytest.mark.parametrize("name", ["vjepa", "xclip+vjepa"])
def test_the_motion_encoders_have_a_prior(name, rng):
    model = SimilarityModel.default(name)
    a, b = rng.normal(size=(2, model.encoding.width))
    assert model.probability(a, b) < 0.3 < 0.9 < model.probability(a, a)


def test_only_spans_of_one_long_recording_are_centred_on_it(workspace):
    names = ["match.mp4#t=0,1", "match.mp4#t=5,6", "recordings/day1.mp4#t=0,1", "match.mp4"]
    items = tuple(Item.parse(name, workspace) for name in names)
    [(pairs, others)] = _within_recordings(items, np.array([[0, 2], [0, 1], [1, 3]]))
    assert pairs.tolist() == [1]
    assert [(own.start, own.end) for own in others[::11]] == [(0, 1), (11.8, 12.8)]
    halves = tuple(Item.parse(f"match.mp4#t={span}", workspace) for span in ("0,6", "6,12"))
    assert list(_within_recordings(halves, np.array([[0, 1]]))) == []


def test_a_saved_default_model_scores_footage_alike(workspace, tmp_path, hub):
    pair = workspace / "clips/wave/0.mp4", workspace / "clips/kick/0.mp4"
    SimilarityModel.default().save(tmp_path / "model")
    expected = SimilarityModel.default().compare(*pair)
    assert SimilarityModel.load(tmp_path / "model").compare(*pair) == expected


def test_weak_evidence_is_no_verdict(workspace, cli, hub):
    pair = workspace / "clips/wave/0.mp4", workspace / "clips/kick/0.mp4"
    result = cli("compare", *pair, "--json")
    assert result["verdict"] == "not same"
    text = cli("compare", *pair, "--base-rate", 1 - result["probability"])  # which evens the odds
    assert text.startswith("Cannot tell")
    assert "--unlabeled" in text


def test_one_camera_s_clips_are_not_all_the_same(real_data, hub):
    clips = read_collection(real_data / "actions/weizmann.csv")
    first, second = (np.flatnonzero(clips.labels == name) for name in ("bend", "walk"))
    a, b, c = (clips.items[row] for row in (first[0], first[1], second[0]))
    model = SimilarityModel.default()
    assert model.compare(a, c) < 0.5 < model.compare(a, b)
