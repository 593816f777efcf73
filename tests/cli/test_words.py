"""The commands that take class names, attributes or phrases."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from tests.tasks.captions import SEEN, UNSEEN, captioned
from vistransfer.data import read_attributes
from vistransfer.encoders._pretrained.text_prompts import read_phrases
from vistransfer.tasks import (
    NamedClassifier,
    SimilarityModel,
    derive_attributes,
)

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


def test_derived_attributes_pair_like_classes_and_stay_marked(cli, files):
    cli("attributes", files / "seen.npz", "--classes", ",".join(UNSEEN), "-o", files / "table.csv")
    table, derived = read_attributes(files / "table.csv"), derive_attributes([*SEEN, *UNSEEN])
    assert table.model_labelled
    np.testing.assert_array_equal(table.values, derived.values)
    distances = (table.values[:3, None] != table.values[3:]).sum(axis=2)
    assert list(distances.argmin(axis=1)) == [0, 1, 2]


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


def draw_shapes(folder):
    for name, shape, colour in (("0", "ellipse", "red"), ("1", "rectangle", "blue")):
        image = Image.new("RGB", (224, 224), "white")
        getattr(ImageDraw.Draw(image), shape)((50, 50, 174, 174), fill=colour)
        image.save(folder / f"{name}.png")
    return folder / "0.png", folder / "1.png"


def test_still_images_are_labelled(cli, tmp_path):
    draw_shapes(tmp_path)
    cli("predict", tmp_path, "--classes", "BlueSquare,RedCircle", "-o", out := tmp_path / "out.csv")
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
        ("--classes a,b --phrases mine.txt", "does not use --phrases"),
        ("--classes a,b --set depth=3", "no option 'depth'"),
    ],
)
def test_mistakes_are_explained(cli, files, monkeypatch, flags, cause):
    monkeypatch.chdir(files)
    assert cause in cli("predict", "unseen.npz", "-o", "out.csv", *flags.split(), status=2)


def test_attributes_does_not_overwrite_its_input(cli, files):
    clips = files / "seen.npz"
    assert "also an input" in cli("attributes", clips, "-o", clips, status=2)


@pytest.mark.parametrize("space", ["text", "hierarchy", "attribute"])
def test_fit_builds_spaces_from_words_alone(cli, files, space):
    captioned(SEEN | UNSEEN, 6).save(files / "all.npz")
    flags = [] if space == "text" else ["--source", files / "seen.npz", "--attributes", "auto"]
    model = files / "model"
    found = cli("fit", files / "unseen.npz", "--space", space, *flags, "-o", model, "--json")
    assert space in found["method"]
    assert cli("evaluate", files / "all.npz", "--model", model, "--json")["auc"] > 0.9


def test_the_guard_tries_the_spaces_made_from_words(cli, files):
    others = {"golf": "a golfer", "skiing": "a snowy slope", "typing": "a keyboard"}
    captioned(UNSEEN | others).save(files / "six.npz")
    flags = ["--source", files / "seen.npz", "--attributes", "auto", "-o", files / "model"]
    cli("fit", files / "six.npz", *flags)
    tried = " ".join(map(str, SimilarityModel.load(files / "model").candidates))
    assert "text" in tried
    assert "hierarchy" in tried


def test_compare_explains_with_the_users_phrases(cli, tmp_path):
    (bank := tmp_path / "bank.txt").write_text("a red circle\na blue square\na forest\na dog\n")
    shapes = draw_shapes(tmp_path)
    found = cli("compare", *shapes, "--encoder", "xclip", "--phrases", bank, "--json")
    assert found["explanation"]["only_a"] == ["a red circle"]
    assert found["explanation"]["only_b"] == ["a blue square"]


def test_compare_explains_with_the_built_in_bank(cli, workspace):
    clip = next((workspace / "clips/wave").iterdir())
    _, shared, *differences = cli("compare", clip, clip, "--explain").splitlines()
    assert set(shared.removeprefix("In both: ").split("; ")) <= set(read_phrases())
    assert [line.endswith("nothing stands out") for line in differences] == [True, True]
