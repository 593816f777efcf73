"""Stored fingerprints outlive changes to the encoders."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from vistransfer.encoders import _registry, get_encoder
from vistransfer.encoders._fingerprint import RELEASED_OPTIONS, Fingerprint, fingerprint_in_words
from vistransfer.encoders._layout import part_columns, text_columns
from vistransfer.encoders._pretrained import xclip
from vistransfer.encoders._registry import restore_encoder
from vistransfer.exceptions import InputError
from vistransfer.tasks import SimilarityModel

# As the first release wrote them.
RELEASED = Path(__file__).with_name("released-fingerprints.jsonl").read_text().splitlines()


@pytest.mark.parametrize("stored", RELEASED, ids=fingerprint_in_words)
def test_a_name_keeps_its_released_fingerprint(stored):
    parsed = Fingerprint.parse(stored)
    assert str(parsed) == stored
    assert get_encoder("+".join(part.name for part in parsed.parts)).fingerprint == stored
    assert restore_encoder(stored).fingerprint == stored


def test_every_encoder_lists_its_released_options():
    assert set(RELEASED_OPTIONS) == set(_registry.ENCODERS)


@pytest.mark.parametrize(
    "text", [None, "", "my features", "3", "[]", "[1]", "{}", '{"name":1,"version":1,"options":{}}']
)
def test_other_text_is_no_fingerprint(text):
    assert Fingerprint.parse(text) is None
    assert restore_encoder(text) is None
    assert text_columns(text, 512) is None


@pytest.fixture
def grown(monkeypatch):
    """A later release, in which xclip has one more option and one more version."""

    @dataclass(frozen=True, kw_only=True, eq=False)
    class Grown(xclip.XClip):
        latest_version = 3
        sharpen: float = 0.0

    monkeypatch.setattr(xclip, "XClip", Grown)


def test_old_models_open_after_an_encoder_grows(tmp_path, rng, request):
    old, X = SimilarityModel.default(), rng.normal(size=(2, 512))
    old.save(tmp_path / "old")
    request.getfixturevalue("grown")
    model = SimilarityModel.load(tmp_path / "old")
    assert (model.encoding.encoder.sharpen, model.encoding.encoder.version) == (0, 1)
    assert model.encoding.agreeing_with(get_encoder("xclip")).fingerprint == RELEASED[0]
    assert SimilarityModel.default().log_odds(*X) == model.log_odds(*X) == old.log_odds(*X)


@pytest.mark.parametrize(
    "change", [{"sharpen": 0.5}, {"version": 3}, {"version": 2, "sharpen": 0.5}]
)
def test_other_vectors_are_not_given_the_old_calibration(grown, change):
    encoder = get_encoder("xclip", **change)
    assert restore_encoder(encoder.fingerprint).fingerprint == encoder.fingerprint != RELEASED[0]
    with pytest.raises(InputError, match="needs a model"):
        SimilarityModel.default(encoder)


def test_a_later_release_s_option_is_not_dropped():
    assert restore_encoder(RELEASED[0].replace('"quality"', '"sharpen": 1, "quality"')) is None


@pytest.mark.parametrize(
    ("name", "width", "start"),
    [("xclip", 512, 0), ("vjepa+xclip", 1536, 1024), ("hog+xclip", 600, 88), ("vjepa", 1024, None)],
)
def test_words_are_found_in_a_combination(name, width, start):
    expected = None if start is None else slice(start, start + 512)
    assert text_columns(get_encoder(name).fingerprint, width) == expected


def test_parts_of_known_length_need_no_measuring():
    columns = part_columns(get_encoder("xclip+vjepa").fingerprint, np.zeros((1, 1536)))
    assert columns == {"xclip": (0, 512), "vjepa": (512, 1536)}
