"""Every classical encoder, from files to vectors."""

import numpy as np
import pytest

from tests.encoders.classical.scenes import texture
from vistransfer.data import Collection, read_collection
from vistransfer.encoders import embed, fit_vocabulary, get_encoder
from vistransfer.encoders._embed import description_of
from vistransfer.encoders._registry import restore_encoder
from vistransfer.exceptions import InputError, VistransferWarning
from vistransfer.media.writing import write_video

SMALL = {"size": 48, "words": 16}
OF_MOTION = {
    "stip": SMALL | {"channels": "hog,hof,hnf"},
    "motion": SMALL | {"words": 2},
    "trajectories": SMALL | {"coding": "llc"},
    "improved-trajectories": SMALL | {"words": 2},
    "self-similarity": SMALL,
}
OF_PICTURES = {"hog": {}, "sift": {"words": 16}, "sparse-pyramid": SMALL}


@pytest.fixture(scope="module")
def clips(workspace):
    everything = read_collection(workspace / "clips.csv")
    return everything.take([6, 7, 8, 18, 19, 20])  # three jumps and three kicks


@pytest.fixture(scope="module")
def motionless(tmp_path_factory):
    folder, picture = tmp_path_factory.mktemp("motionless"), np.dstack([texture(48, 64)] * 3)
    write_video(folder / "still.mp4", [np.full_like(picture, 90)] * 30)
    write_video(folder / "short.mp4", [picture])
    return Collection.from_items([folder / "still.mp4", folder / "short.mp4"])


def fitted(name, clips):
    return fit_vocabulary(get_encoder(name, **(OF_MOTION | OF_PICTURES)[name]), clips, jobs=1)


@pytest.mark.parametrize("name", [*OF_MOTION, *OF_PICTURES])
def test_an_encoder_is_rebuilt_from_its_fingerprint_and_vocabulary(name, clips):
    encoder = fitted(name, clips)
    X = embed(clips, encoder, jobs=1).X
    np.testing.assert_allclose(np.linalg.norm(X, axis=1), 1, rtol=1e-4)
    rebuilt = restore_encoder(encoder.fingerprint, encoder.vocabulary)
    np.testing.assert_allclose(rebuilt.vector(description_of(rebuilt, clips.items[0])), X[0])


@pytest.mark.parametrize("name", ["stip", "motion", "trajectories", "improved-trajectories"])
def test_clips_of_one_action_are_nearest(name, clips):
    X = embed(clips, fitted(name, clips), jobs=1).X
    nearest = (X @ X.T - 2 * np.eye(len(X))).argmax(axis=1)
    assert list(clips.labels[nearest]) == list(clips.labels)


@pytest.mark.parametrize("name", OF_MOTION)
def test_a_still_or_short_clip_warns_and_is_zero(name, clips, motionless):
    with pytest.warns(VistransferWarning, match=r"still\.mp4, .*short\.mp4: .*no motion"):
        assert not embed(motionless, fitted(name, clips), jobs=1).X.any()
    with pytest.raises(InputError, match="found nothing in the clips"):
        fitted(name, motionless)


def test_a_combination_joins_its_parts_and_warns_of_an_empty_one(clips, motionless):
    both = fit_vocabulary(get_encoder("hog+motion", **OF_MOTION["motion"]), clips, jobs=1)
    parts = [embed(clips, fitted(name, clips), jobs=1).X for name in ("hog", "motion")]
    np.testing.assert_allclose(embed(clips, both, jobs=1).X, np.hstack(parts) / 2**0.5, atol=1e-6)
    with pytest.warns(VistransferWarning, match=r"short\.mp4: .*no motion"):
        assert embed(motionless.take([1]), both, jobs=1).X.any()


def test_hog_keeps_its_grid(clips):
    encoder = get_encoder("hog", width=48, height=32, form="compact")
    assert embed(clips.take([0]), encoder).X.reshape(encoder.grid).shape == (4, 6, 31)


def test_coding_options_share_descriptions_and_others_do_not():
    plain = get_encoder("motion")
    recoded, resized = get_encoder("motion", coding="bow"), get_encoder("motion", size=64)
    assert len({plain.fingerprint, recoded.fingerprint, resized.fingerprint}) == 3
    assert plain._description_key == recoded._description_key != resized._description_key


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("stip", {"channels": "mbh"}),
        ("stip", {"words": 10**6}),
        ("motion", {"length": 7}),
        ("motion", {"stride": 0}),
        ("motion", {"mirror": "yes"}),
        ("hog", {"width": 60}),
    ],
)
def test_a_bad_option_is_named(name, options):
    with pytest.raises(InputError, match=next(iter(options))):
        get_encoder(name, **options)
