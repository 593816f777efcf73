from dataclasses import replace

import numpy as np
import pytest

from vistransfer.data import Collection
from vistransfer.exceptions import InputError
from vistransfer.experiments import Runner, feature_kinds, image_to_video, related_classes
from vistransfer.experiments._related_classes import _split
from vistransfer.experiments._survey_inputs import Rows, read_classes

SERIAL = Runner(jobs=1)
CLASSES = np.array(["bicycle", "motorbike", "mug", "lamp", "chair", "dog"])


@pytest.fixture
def things(rng):
    centres, codes = rng.normal(size=(6, 64)), np.arange(240) % 6
    centres[1] = centres[0] + 0.3 * centres[1]
    X = centres[codes] + rng.normal(0, 2.5, (240, 64))
    return Collection.from_vectors(X, CLASSES[codes], np.arange(240) // 12)


def test_a_related_class_lifts_the_start_and_an_unrelated_one_does_not(things, cli, tmp_path):
    things.save(path := tmp_path / "things.npz")
    flags = ["--lesson", "Bicycle, motorbike, mug", "--sizes", "1,10,99", "--grid", 2, 2]
    flags += ["--repeats", 4, "--jobs", 1, "-o", tmp_path, "--json"]
    found = cli("experiment", "related-classes", path, *flags)
    related, unrelated = (found[kind]["average_precision"] for kind in ("related", "unrelated"))
    assert found["sizes"] == [1, 10]
    assert list(related) == ["SVM", "A-SVM", "PMT-SVM", "deformable SVM", "MKTL"]
    assert related["A-SVM"][0] > max(related["SVM"][0], unrelated["A-SVM"][0]) + 0.1
    assert (tmp_path / "related-effect.png").exists()


def test_by_default_each_class_learns_from_its_nearest(things):
    found = related_classes(things, sizes=[1, 2], n_repeats=1, runner=SERIAL).summary
    assert [len(found["lessons"]), found["lessons"][0][:2]] == [6, ("bicycle", "motorbike")]


def test_tested_groups_reach_neither_the_source_nor_the_target_model(things):
    rows = Rows.of(things)
    positives, negatives, test, source = _split(rows, None, tuple(CLASSES[:3]), [0])
    assert not set(rows.groups[test]) & set(rows.groups[np.r_[positives, negatives, source]])
    assert not set(negatives) & set(source)
    assert "bicycle" not in rows.y[source]
    assert not {"motorbike", "mug"} & set(rows.y[np.r_[negatives, test]])


def test_bad_lessons_name_their_fault(things):
    with pytest.raises(InputError, match="no class 'car'"):
        related_classes(things, lessons=[["bicycle", "car", "mug"]])
    with pytest.raises(InputError, match="three classes"):
        related_classes(things, lessons=[["bicycle", "mug"]])


def test_caltech_tasks_become_classes_and_one_background(real_data):
    labels = read_classes(real_data / "caltech256/6class_rel.mat").labels
    assert len(set(labels)) == 7
    assert (labels == "023.bulldozer").sum() == 79  # of 80, since one is there twice


def described(rng, noise):
    """One description of 90 clips of three classes, under their ids and in a random order."""
    ids = rng.permutation(90)
    X = np.repeat(np.eye(3), 4, axis=1)[ids % 3] + rng.normal(0, noise, (90, 12))
    return Collection.from_vectors(X, CLASSES[ids % 3], ids=ids)


def test_the_domain_selection_machines_gain_from_cleaner_motion(rng):
    videos, images = (described(rng, 1.5), described(rng, 0.3)), [described(rng, 1) for _ in "ab"]
    found = image_to_video(videos, images, runner=SERIAL).summary["mean_average_precision"]
    assert list(found) == ["SVM", "DASVM", "DAM", "DSM_sim", "DSM"]
    assert found["DSM_sim"] > found["SVM"] + 0.05


def test_no_video_label_reaches_a_fit(rng):
    static, motion = described(rng, 0.3), described(rng, 0.3)
    wrong = replace(static, labels=rng.permutation(static.labels))
    found = image_to_video((wrong, motion), described(rng, 0.3), n_repeats=1, runner=SERIAL)
    assert max(found.summary["mean_average_precision"].values()) < 0.5


def test_each_kind_of_feature_gets_its_own_columns(rng):
    target, source = ((described(rng, 50), described(rng, 0.3)) for _ in "ab")
    found = feature_kinds(target, source, n_repeats=1, runner=SERIAL).summary
    precision = {kind: part["mean_average_precision"] for kind, part in found.items()}
    assert list(precision["both"]) == ["SVM-T", "SVM-AT", "A-SVM", "MKL", "DT-SVM", "A-MKL"]
    assert max(precision["static"].values()) < 0.6 < 0.9 < min(precision["space-time"].values())
    assert precision["both"]["MKL"] > 0.9


def test_one_feature_file_is_not_two_descriptions(things):
    with pytest.raises(InputError, match="two feature files"):
        feature_kinds(things)


def test_the_video_commands_tell_clips_apart_by_their_frames_and_by_their_motion(
    cli, shapes, tmp_path
):
    flags = ["--set", "size=64", "--set", "words=20", "--repeats", 1, "-o", tmp_path, "--json"]
    frames = cli("experiment", "image-to-video", shapes, "--domains", 2, *flags)
    assert min(frames["mean_average_precision"].values()) > 0.9  # guessing gives about 0.45
    kinds = cli("experiment", "feature-kinds", shapes, "--shots", 1, *flags)
    for kind in ("static", "space-time", "both"):
        assert min(kinds[kind]["mean_average_precision"].values()) > 0.9
    assert "colour" in cli("experiment", "feature-kinds", shapes, "--set", "colour=1", status=2)
