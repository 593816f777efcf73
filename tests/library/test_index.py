import os
import sqlite3
from contextlib import closing
from dataclasses import asdict

import numpy as np
import pytest
from PIL import Image

from tests.library.colours import Colour, paint
from vistransfer.data import Collection, read_collection
from vistransfer.encoders import _windows, embed
from vistransfer.exceptions import InputError, SkippedFileWarning
from vistransfer.tasks import Library


def news(library):
    return {state: count for state, count in asdict(library.changes).items() if count}


def assert_as_if_fresh(library):
    rows = read_collection(library.folder)
    np.testing.assert_allclose(rows.X, embed(Collection.from_items(rows.items), "colour").X)


def test_windows_have_the_vectors_of_their_spans(footage, tmp_path, monkeypatch, empty_cache):
    monkeypatch.setattr(_windows, "PART_WINDOWS", 5)
    library = Library.index(footage, tmp_path / "l", window=2, encoder="colour", jobs=2)
    rows = read_collection(library.folder)
    assert (library.n_files, len(library), news(library)) == (13, 12 + 19, {"added": 13})
    row = rows.ids.tolist().index(f"{footage / 'long.mp4'}#t=3,5")
    assert (rows.labels[row], rows.groups[row]) == (None, str(footage / "long.mp4"))
    assert (rows.ids[0], rows.labels[0], rows.groups[0]) == (f"{footage}/blue/0.mp4", "blue", None)
    assert_as_if_fresh(library)


def test_only_new_and_changed_files_are_encoded(library, footage, empty_cache, encoded):
    assert news(Library.index(footage, library.folder)) == {"unchanged": 13}
    paint(footage / "red/0.mp4", [("red", 1)], seed=50)
    paint(footage / "new.mp4", [("grey", 1)])
    (footage / "blue/0.mp4").unlink()
    (footage / "blue/1.mp4").rename(footage / "green/moved.mp4")
    os.utime(footage / "long.mp4", (0, 0))
    updated = Library.index(footage, library.folder, prune=True)
    assert news(updated) == {"added": 2, "changed": 1, "removed": 2, "unchanged": 10, "moved": 1}
    assert sorted(encoded) == [footage / "new.mp4", footage / "red/0.mp4"]
    assert len(library) == len(updated) == 31
    assert_as_if_fresh(updated)


def test_space_is_reclaimed(library, footage):
    (footage / "long.mp4").unlink()
    Library.index(footage, library.folder, prune=True)
    [matrix] = library.folder.glob("vectors-*")
    assert matrix.stat().st_size == 12 * 48 * 4
    assert_as_if_fresh(library)


def test_another_input_adds_to_the_library(library, tmp_path):
    other = paint(tmp_path / "other.mp4", [("grey", 1)])
    assert news(Library.index(other, library.folder)) == {"added": 1}
    assert library.n_files == 14


def test_a_table_gives_labels_groups_and_spans(footage, tmp_path, encoded, empty_cache):
    table = tmp_path / "t.csv"
    for label in ("first", "second"):
        table.write_text(f'path,label,group\n"footage/long.mp4#t=6,9",{label},g\n')
        Library.index(table, tmp_path / "l", window=2, encoder="colour")
        rows = read_collection(tmp_path / "l")
        assert rows.ids.tolist() == ["footage/long.mp4#t=6,8", "footage/long.mp4#t=7,9"]
        assert (set(rows.labels), set(rows.groups), len(encoded)) == ({label}, {"g"}, 2)


def test_unreadable_files_are_listed_and_skipped(footage, tmp_path, cli):
    (footage / "broken.mp4").write_bytes(b"not a video")
    Image.new("RGB", (8, 8), "red").save(footage / "still.png")
    result = cli("index", footage, "-o", tmp_path / "l", "--encoder", "colour", "--json", status=3)
    assert (result["added"], result["unreadable"]) == (14, 1)
    assert [skipped["id"] for skipped in result["skipped"]] == [str(footage / "broken.mp4")]
    assert "not a video" in cli("index", footage / "broken.mp4", "-o", tmp_path / "m", status=2)


def test_damage_deep_in_a_file_leaves_none_of_it(footage, tmp_path, monkeypatch, empty_cache):
    def describe(self, clip, describe=Colour.describe):
        if clip.item.start > 12:
            raise clip.unreadable("damaged")
        return describe(self, clip)

    monkeypatch.setattr(_windows, "PART_WINDOWS", 5)
    monkeypatch.setattr(Colour, "describe", describe)
    with pytest.warns(SkippedFileWarning, match="long.mp4"):
        library = Library.index(footage, tmp_path / "l", window=2, encoder="colour")
    assert len(library) == 12
    assert_as_if_fresh(library)


def test_a_crop_confines_the_library_and_its_examples(footage, tmp_path, cli):
    index = ("index", footage, "-o", tmp_path / "l", "--encoder", "colour", "--crop")
    assert "outside the 32x32 picture" in cli(*index, "0,0,64,64", status=2)
    cli(*index, "16,0,16,16")
    assert {item.region for item in read_collection(tmp_path / "l").items} == {(16, 0, 16, 16)}
    assert_as_if_fresh(library := Library(tmp_path / "l"))
    assert library.search(footage / "red/1.mp4")[0].score == pytest.approx(1)
    assert cli("index", footage, "-o", tmp_path / "l", "--json")["unchanged"] == 13


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--window", 3], "made with window 2.0, not 3.0"),
        (["--crop", "0,0,8,8"], "made with crop none"),
        (["--encoder", "xclip"], "made with the encoder colour"),
        (["--device", "tpu"], "must be cpu, cuda or cuda:N"),
    ],
)
def test_a_library_keeps_its_settings(library, footage, cli, flags, message):
    assert message in cli("index", footage, "-o", library.folder, *flags, status=2)


@pytest.mark.parametrize("options", [{"window": 0}, {"window": np.nan}, {"stride": 5}])
def test_impossible_windows_are_refused(footage, tmp_path, options):
    with pytest.raises(InputError, match="must be a number"):
        Library.index(footage, tmp_path / "l", encoder="colour", **options)


def test_other_folders_and_formats_are_refused(library, footage):
    with pytest.raises(InputError, match="holds other files"):
        Library.index(footage, footage)
    with pytest.raises(InputError, match="not a library"):
        Library(footage)
    with library._store.indexing(), pytest.raises(InputError, match="another `index`"):
        Library.index(footage, library.folder)
    os.truncate(library.folder / "vectors-0.f32", 100)
    with pytest.raises(InputError, match="cut short"):
        Library(library.folder)
    with closing(sqlite3.connect(library.folder / "library.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="upgrade"):
        Library(library.folder)
    (library.folder / "library.sqlite").write_bytes(b"something else" * 99)
    with pytest.raises(InputError, match="not a database"):
        Library(library.folder)


def test_a_feature_file_becomes_a_library(library, tmp_path):
    read_collection(library.folder).save(tmp_path / "f.npz")
    copy = Library.index(tmp_path / "f.npz", tmp_path / "copy")
    assert (copy.n_files, len(copy)) == (13, 31)
    example = read_collection(library.folder).ids[9]
    hits = [[(hit.item, hit.score) for hit in each.search(example)] for each in (copy, library)]
    assert hits[0] == hits[1]
    assert news(Library.index(tmp_path / "f.npz", copy.folder)) == {"unchanged": 13}


def test_names_that_are_not_text_are_kept(tmp_path):
    path = paint(tmp_path / "in" / os.fsdecode(b"caf\xe9 #t=1?.mp4"), [("red", 4)])
    library = Library.index(tmp_path / "in", tmp_path / "l?#", window=2, encoder="colour")
    assert library.search(path)[0].id == str(path)
