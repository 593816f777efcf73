"""Names, phrases and derived attributes, with the real text tower."""

from dataclasses import replace

import numpy as np
import pytest

from tests.tasks.captions import UNSEEN, captioned
from vistransfer.data import Collection
from vistransfer.encoders import get_encoder
from vistransfer.encoders._pretrained.text import embed_text
from vistransfer.encoders._pretrained.text_prompts import in_progress, name_vectors, read_phrases
from vistransfer.exceptions import InputError, VistransferWarning
from vistransfer.library import Library
from vistransfer.solvers.linalg import unit_rows
from vistransfer.tasks import (
    NamedClassifier,
    explain,
    load_estimator,
    save_estimator,
    text_space,
)
from vistransfer.tasks._encoding import Encoding
from vistransfer.tasks._words.spaces import explain_attributes, reads_words

pytestmark = pytest.mark.usefixtures("hub")


def test_spellings_of_a_name_give_one_vector():
    first, *others = name_vectors(["PushUps", "push_ups", "PUSH UPS", "push-ups"])
    np.testing.assert_allclose(others, [first] * 3, atol=1e-6)


def test_verbs_are_also_read_as_in_progress():
    said = ["wave", "sit down", "climb stairs", "see", "baby crawling", "archery"]
    expected = ["waving", "sitting down", "climbing stairs", "seeing", "baby crawling", "archery"]
    assert list(map(in_progress, said)) == expected


def test_the_bank_has_several_hundred_phrases():
    assert 400 < len(read_phrases()) < 1000


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("mine.txt", "\ufeff# mine\r\nred, or pink\r\n\r\n a cat \r\na cat\r\n"),
        ("mine.csv", "My bank\ntopic;Phrase\ncolour;red, or pink\n\nanimal;a cat\n"),
    ],
)
def test_users_bring_their_own_bank(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    space = text_space(phrases=tmp_path / name)
    save_estimator(space, tmp_path / "space")
    loaded = load_estimator(tmp_path / "space")
    assert loaded.phrases_ == ["red, or pink", "a cat"]
    assert list(loaded.transform(embed_text(["a kitten", "crimson"])).argmax(axis=1)) == [1, 0]


def test_an_empty_bank_is_refused(tmp_path):
    (tmp_path / "none.txt").write_text("# nothing yet\n")
    with pytest.raises(InputError, match=r"none\.txt.*got 0"):
        text_space(phrases=tmp_path / "none.txt")


def test_only_xclip_reads_words():
    assert reads_words(Encoding(get_encoder("xclip").fingerprint, None, 512))
    assert not reads_words(Encoding(None, None, 512))
    with pytest.raises(InputError, match="xclip, not from dinov2"):
        text_space(Encoding(get_encoder("dinov2").fingerprint, None, 384))


def test_explanations_name_what_is_shared_and_what_differs():
    dog, horse = embed_text(["a dog on a beach", "a horse on a beach"])
    found = explain(dog, horse)
    assert "a beach" in found.shared
    assert "a dog" in found.only_a
    assert "a horse" in found.only_b
    assert explain(dog, dog).lines()[1] == "More in the first: nothing stands out"


def test_explanations_from_attributes():
    found = explain_attributes(list("abcd"), [0.9, 0.9, 0.1, 0.1], [0.8, 0.1, 0.9, 0.2])
    assert (found.shared, found.only_a, found.only_b) == (["a"], ["b"], ["c"])


def test_a_label_does_not_depend_on_the_batch():
    model, clips = NamedClassifier.fit(UNSEEN), captioned(UNSEEN)
    np.testing.assert_allclose(
        model.predict_proba(clips.take([5])), model.predict_proba(clips)[[5]]
    )


def test_examples_match_the_names_however_they_are_spelled():
    with pytest.warns(VistransferWarning, match="not named: violin"):
        model = NamedClassifier.fit(["sailing", "Baking Bread"], examples=captioned(UNSEEN, 1))
    assert model.classes == ["Baking Bread", "sailing", "violin"]
    with pytest.warns(VistransferWarning, match="no examples of cello"):
        NamedClassifier.fit([*UNSEEN, "cello"], examples=captioned(UNSEEN, 1))


def test_other_encoders_vectors_cannot_be_labelled_by_name():
    with pytest.raises(InputError, match="needs vectors from the encoder xclip"):
        NamedClassifier.fit(UNSEEN, like=Collection.from_vectors(np.eye(3)))
    with pytest.warns(VistransferWarning, match="name no encoder"):
        NamedClassifier.fit(UNSEEN, like=Collection.from_vectors(np.eye(3, 512)))


def test_examples_alone_serve_any_encoder(rng):
    clips = Collection.from_vectors(np.tile(np.eye(3), (2, 1)) + rng.random((6, 3)) / 9, "abcabc")
    with pytest.warns(VistransferWarning, match="examples are used alone"):
        model = NamedClassifier.fit(list("abc"), examples=clips.take([0, 1, 2]))
    assert list(model.predict(clips)) == list("abcabc")
    assert not model.baseline_probabilities(clips)


def test_names_that_the_examples_contradict_are_dropped():
    swapped = dict(zip(UNSEEN, np.roll(list(UNSEEN.values()), 1), strict=True))
    with pytest.warns(VistransferWarning, match="do not fit the examples"):
        model = NamedClassifier.fit(UNSEEN, examples=captioned(swapped, 1))
    clips = captioned(swapped)
    assert list(model.predict(clips)) == list(clips.labels)


@pytest.mark.parametrize(("suffix", "still"), [(".JPG#xywh=0,0,9,9", True), (".mp4", False)])
def test_a_feature_file_of_images_gets_the_wording_for_images(suffix, still):
    like = replace(captioned(UNSEEN, 1), ids=np.array([f"{i}{suffix}" for i in range(3)]))
    model = NamedClassifier.fit(UNSEEN, like=like)
    expected = name_vectors(model.classes, still=still)
    np.testing.assert_allclose(model.estimator.names_, expected, atol=1e-5)


def test_words_reach_a_combination_through_its_xclip_part(rng, tmp_path):
    names, alone = ["swimming", "archery", "cooking"], get_encoder("xclip")
    both = get_encoder("xclip+vjepa")
    X, other = name_vectors(names), unit_rows(rng.normal(size=(3, both.parts[1].n_features)))
    own = Collection.from_vectors(X, fingerprint=alone.fingerprint)
    joined = Collection.from_vectors(np.c_[X, other] / 2**0.5, fingerprint=both.fingerprint)
    model = NamedClassifier.fit(names, encoder=both)
    expected = NamedClassifier.fit(names, encoder=alone).predict_proba(own)
    np.testing.assert_allclose(model.predict_proba(joined), expected, atol=1e-4)
    assert explain(*joined.X[:2], model.encoding) == explain(*X[:2])
    assert Library.index(joined, tmp_path).search(text="archery")[0].id == "1"
