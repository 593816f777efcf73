"""A library that version 1 of the format made from drawn clips. Never make it again."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.library.test_index import news
from vistransfer.data import read_collection
from vistransfer.tasks import Library

SPANS = ["#t=0,1.6", "#t=0.8,2.4", "#t=1.6,3.2"]


@pytest.fixture
def old(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("version-1"), tmp_path / "old"))
    return Library("library")


def test_it_opens_whole(old):
    rows = read_collection("library")
    names = ["jump/0.mp4", *(f"match.mp4{span}" for span in SPANS), "wave/0.mp4"]
    assert rows.ids.tolist() == [f"footage/{name}" for name in names]
    assert rows.labels.tolist() == ["jump", None, None, "jump", "wave"]
    np.testing.assert_allclose(rows.X[:, 0], [0.1034, 0.1449, 0.1499, 0.1078, 0.1301], atol=1e-4)
    assert old.search(rows.ids[0], other_groups=True)[0][:3] == ("footage/match.mp4", 1.6, 3.2)
    assert [answer.same for answer in old._answers.pairs()] == [True, False, None]
    assert old.export_answers("taught") == (2, 1)


def test_it_follows_its_footage_without_encoding_it(old, empty_cache):
    before = read_collection("library").X
    assert news(Library.index("footage", "library")) == {"added": 3, "removed": 3, "moved": 3}
    np.testing.assert_array_equal(read_collection("library").X, before)
    assert (old.export_answers("taught"), empty_cache.exists()) == ((2, 1), False)


def test_its_encoder_still_gives_its_vectors(old, hub):
    again = old.encoding.embed(f"footage/match.mp4{SPANS[1]}")
    assert again.X[0] @ read_collection("library").X[2] > 0.99
