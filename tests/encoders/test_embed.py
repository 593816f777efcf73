import shutil

import numpy as np
import pytest

from vistransfer.encoders import embed, fit_vocabulary, get_encoder
from vistransfer.encoders._classical.hog import Hog
from vistransfer.encoders._layout import part_columns
from vistransfer.encoders._registry import restore_encoder
from vistransfer.exceptions import InputError, SkippedFileWarning


@pytest.fixture
def clips(workspace, tmp_path, empty_cache):
    return shutil.copytree(workspace / "clips/wave", tmp_path / "clips")


@pytest.fixture
def encoded(monkeypatch):
    """The names of the files that were really decoded."""
    names, describe = [], Hog.describe

    def spy(self, clip):
        names.append(clip.item.path.name)
        return describe(self, clip)

    monkeypatch.setattr(Hog, "describe", spy)
    return names


def test_the_cache_goes_by_content_and_settings(clips, encoded):
    first = embed(clips, "hog").X
    encoded.clear()
    (clips / "5.mp4").rename(clips / "6.mp4")
    np.testing.assert_array_equal(embed(clips, "hog").X, first)
    assert encoded == []

    shutil.copy(clips / "1.mp4", clips / "0.mp4")
    np.testing.assert_array_equal(embed(clips, "hog").X[0], first[1])
    embed(f"{clips}/1.mp4#t=0,1", "hog")
    assert encoded == ["1.mp4"]


@pytest.mark.parametrize("damage", [lambda b: b[: len(b) // 2], lambda b: b[:300] + b"?" + b[301:]])
def test_a_damaged_cache_entry_is_made_again(clips, empty_cache, encoded, damage):
    first = embed(clips, "hog").X
    entry = min(empty_cache.glob("descriptions/*/*.npz"))
    entry.write_bytes(damage(entry.read_bytes()))
    encoded.clear()
    np.testing.assert_array_equal(embed(clips, "hog").X, first)
    assert len(encoded) == 1


def test_cores_change_neither_order_nor_values(clips, empty_cache):
    one = embed(clips, "hog", jobs=1)
    shutil.rmtree(empty_cache)
    np.testing.assert_array_equal(embed(clips, "hog", jobs=3).X, one.X)


def test_an_unreadable_file_is_skipped_and_named(clips):
    (clips / "2.mp4").write_bytes(b"")
    with pytest.warns(SkippedFileWarning, match=r"2\.mp4.*empty"):
        assert len(embed(clips, "hog")) == 5


def test_vectors_of_another_encoder_are_refused(clips):
    with pytest.raises(InputError, match="made with the encoder hog"):
        embed(embed(clips, "hog"), "dinov2")


@pytest.mark.parametrize("name", ["xclip", "dinov2", "hog+xclip"])
def test_a_fingerprint_gives_its_encoder_back(name):
    fingerprint = get_encoder(name).fingerprint
    assert restore_encoder(fingerprint).fingerprint == fingerprint


def test_the_parts_of_a_combination_are_found_in_its_vectors(clips):
    both = embed(clips, fit_vocabulary(get_encoder("hog+stip", words=10), clips))
    first = embed(clips, "hog").X.shape[1]
    (_, meet), (start, end) = part_columns(both.fingerprint, both.X).values()
    assert (start, end) == (meet, both.X.shape[1])
    assert meet <= first
    assert np.square(both.X[:, meet:first]).sum() < 1e-4
