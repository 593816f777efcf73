"""Names, phrases and derived attributes, with the real text tower."""

import numpy as np
import pytest

from tests.tasks.captions import SEEN, UNSEEN, captioned
from vistransfer.data import Collection, read_attributes
from vistransfer.encoders import get_encoder
from vistransfer.encoders._pretrained.text import embed_text
from vistransfer.encoders._pretrained.text_prompts import in_progress, name_vectors, read_phrases
from vistransfer.exceptions import InputError, VistransferWarning
from vistransfer.tasks import (
    NamedClassifier,
    derive_attributes,
    explain,
    load_estimator,
    save_estimator,
    text_space,
)
from vistransfer.tasks._encoding import Encoding
from vistransfer.tasks._words import explain_attributes, reads_words

pytestmark = pytest.mark.usefixtures("hub")

SOURCE_METHODS = ["dap", "iap", "author-topic", "label-mapping"]


@pytest.fixture
def files(tmp_path):
    captioned(SEEN).save(tmp_path / "seen.npz")
    captioned(UNSEEN).save(tmp_path / "unseen.npz")
    captioned(UNSEEN, 1).save(tmp_path / "shots.npz")
    return tmp_path


def labels_in(path):
    return [line.split(",")[1] for line in path.read_text().splitlines()[1:]]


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


def test_derived_attributes_pair_like_classes_and_stay_marked(cli, files):
    cli("attributes", files / "seen.npz", "--classes", ",".join(UNSEEN), "-o", files / "table.csv")
    table, derived = read_attributes(files / "table.csv"), derive_attributes([*SEEN, *UNSEEN])
    assert table.model_labelled
    np.testing.assert_array_equal(table.values, derived.values)
    distances = (table.values[:3, None] != table.values[3:]).sum(axis=2)
    assert list(distances.argmin(axis=1)) == [0, 1, 2]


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


@pytest.mark.parametrize("method", ["names", *SOURCE_METHODS])
def test_each_method_labels_unseen_classes_from_the_command(cli, files, method):
    flags = [] if method == "names" else ["--method", method, "--source", files / "seen.npz"]
    clips, out = files / "unseen.npz", files / "out.csv"
    cli("predict", clips, "--classes", ", ".join(UNSEEN), "-o", out, *flags)
    assert labels_in(out) == list(np.repeat(list(UNSEEN), 4))


@pytest.mark.parametrize("method", ["names", "author-topic", "bayesian-one-shot"])
def test_models_with_examples_survive_their_file(cli, files, method):
    sources = [] if method == "names" else [files / "seen.npz"]
    model = NamedClassifier.fit(examples=files / "shots.npz", method=method, sources=sources)
    model.save(files / "model")
    clips = files / "unseen.npz"
    loaded = NamedClassifier.load(files / "model")
    np.testing.assert_array_equal(loaded.predict_proba(clips), model.predict_proba(clips))
    assert list(loaded.baseline_probabilities(clips)) == ["names"] * (method == "names")
    cli("predict", clips, "--model", files / "model", "-o", files / "out.csv")
    assert labels_in(files / "out.csv") == list(np.repeat(list(UNSEEN), 4))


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


def test_still_images_are_labelled(cli, tmp_path):
    from PIL import Image, ImageDraw

    (tmp_path / "images").mkdir()
    for name, shape, colour in (("0", "ellipse", "red"), ("1", "rectangle", "blue")):
        image = Image.new("RGB", (224, 224), "white")
        getattr(ImageDraw.Draw(image), shape)((50, 50, 174, 174), fill=colour)
        image.save(tmp_path / "images" / f"{name}.png")
    out = tmp_path / "out.csv"
    cli("predict", tmp_path / "images", "--classes", "BlueSquare,RedCircle", "-o", out)
    assert labels_in(out) == ["RedCircle", "BlueSquare"]


def test_a_table_that_lacks_a_class_names_it(cli, files):
    rows = "".join(f"{name.upper()},{i % 2}\n" for i, name in enumerate([*SEEN, "sailing"]))
    (files / "table.csv").write_text(f"class,wet\n{rows}")
    flags = ["--source", files / "seen.npz", "--attributes", files / "table.csv", "--method", "dap"]
    flags += ["--classes", "sailing,violin", "-o", files / "out.csv"]
    assert "no row for the class 'violin'" in cli("predict", files / "unseen.npz", *flags, status=2)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--classes a;b", "two classes or more"),
        ("--classes PushUps,push_ups", "two classes or more"),
        ("--classes a,b --method dap", "give --source"),
        ("--classes a,b --source seen.npz", "does not use --source"),
        ("--classes a,b --source seen.npz --method bayesian-one-shot", "give --examples"),
        ("--classes a,b --source seen.npz --method iap --examples shots.npz", "not use --examples"),
        ("--classes a --source seen.npz --method bayesian-one-shot --examples shots.npz", "of a"),
        ("--classes a,b --set depth=3", "no option 'depth'"),
    ],
)
def test_mistakes_are_explained(cli, files, monkeypatch, flags, cause):
    monkeypatch.chdir(files)
    assert cause in cli("predict", "unseen.npz", "-o", "out.csv", *flags.split(), status=2)


def test_other_encoders_vectors_cannot_be_labelled_by_name():
    with pytest.raises(InputError, match="needs vectors from the encoder xclip"):
        NamedClassifier.fit(UNSEEN, like=Collection.from_vectors(np.eye(3)))
    with pytest.warns(VistransferWarning, match="name no encoder"):
        NamedClassifier.fit(UNSEEN, like=Collection.from_vectors(np.eye(3, 512)))
