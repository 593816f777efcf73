import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy.io import loadmat, savemat

from tests.data.aslan import N_CLIPS, histograms, split_records, write_aslan
from vistransfer.data import Collection, read_collection, read_pairs
from vistransfer.data._layouts import _read_spans
from vistransfer.data._pairs import is_pair_table
from vistransfer.exceptions import InputError, VistransferWarning
from vistransfer.media.clip import Look
from vistransfer.media.opening import open_clip

LFW = "2\t1\nAl_B\t1\t2\nAl_B\t1\tCy_D\t1\nCy_D\t1\t12\nCy_D\t12\tAl_B\t2\n"


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@pytest.fixture
def aslan(tmp_path):
    return write_aslan(tmp_path / "ASLAN")


@pytest.fixture
def lfw(tmp_path):
    stems = ["Al_B/Al_B_0001", "Al_B/Al_B_0002", "Cy_D/Cy_D_0001", "Cy_D/Cy_D_0012"]
    touch(tmp_path / "lfw", *(f"{stem}.jpg" for stem in stems))
    return tmp_path / "pairs.txt"


@pytest.mark.parametrize(
    ("name", "group"),
    [
        ("Archery/v_Archery_g07_c02.avi", "Archery_g07"),
        ("walking/v_walk_dog_01/v_walk_dog_01_03.mpg", "v_walk_dog_01"),
        ("ride_bike/A_ride_home_ride_bike_f_cm_np1_le_med_12.avi", "A_ride_home"),
        ("vault/-x_Y3aB9cDe_00270_00345.avi", "-x_Y3aB9cDe"),
        ("boxing/person21_boxing_d4_uncomp.avi", "person21"),
        ("wave/take_01_02.mp4", None),
    ],
)
def test_groups_come_from_file_names(tmp_path, name, group):
    touch(tmp_path, name)
    found = read_collection(tmp_path)
    assert (found.labels[0], found.groups[0]) == (name.split("/")[0], group)


@pytest.mark.parametrize("name", ["ucf101", "jhmdb"])
def test_real_folders_give_the_groups_of_their_tables(real_data, name):
    def groups(source):
        found = read_collection(real_data / "actions" / source)
        return dict(zip(found.items, map(str.lower, found.groups), strict=True))

    assert groups(name) == groups(f"{name}.csv")


def test_kth_is_cut_into_its_sequences(real_data):
    folder = real_data / "formats" / "kth"
    assert sum(map(len, _read_spans(folder / "00sequences.txt").values())) == 2391
    clips = read_collection(folder)
    assert (set(clips.labels), set(clips.groups)) == ({"boxing"}, {"person01"})
    lengths = [len(list(open_clip(item).frames(Look(30)))) for item in clips.items]
    assert lengths == [95, 90, 60, 115]
    assert read_collection(folder / "00sequences.txt").items == clips.items


def test_kth_list_with_prose_an_unlisted_video_and_a_bad_row(tmp_path):
    touch(tmp_path, "person01_running_d1_uncomp.avi", "person01_running_d2_uncomp.avi")
    listing = tmp_path / "00sequences.txt"
    listing.write_text("Training: person11, 12\n\nperson01_running_d1  frames 1-25, 51-75\n")
    with pytest.warns(VistransferWarning, match="no sequences for person01_running_d2"):
        clips = read_collection(tmp_path)
    assert [item.fragment for item in clips.items] == ["#t=0,1", "#t=2,3", ""]
    listing.write_text("person01_running_d1 frames 1-25, 51\n")
    with pytest.raises(InputError, match="row 1: expected"):
        read_collection(tmp_path)
    listing.write_text("person01_running_d1 frames 1-25,\n51-75\n")
    with pytest.raises(InputError, match="row 2: these frames follow no"):
        read_collection(tmp_path)


@pytest.mark.parametrize("text", [LFW, "\ufeffMy pairs\n\n" + LFW.replace("\t", "; ")])
def test_lfw_list(lfw, text):
    lfw.write_text(text, encoding="utf-8")
    pairs = read_pairs(lfw)
    assert is_pair_table(lfw)
    assert [Path(name).stem for name in pairs.clips.ids[pairs.index[3]]] == [
        "Cy_D_0012",
        "Al_B_0002",
    ]
    assert (pairs.same.tolist(), pairs.folds.tolist()) == ([1, 0, 1, 0], ["1", "1", "2", "2"])
    assert read_collection(lfw).labels.tolist() == ["Al_B", "Al_B", "Cy_D", "Cy_D"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LFW + "Al_B\t1\t2\n", "row 1: this promises 4 pairs, but 5 follow"),
        (LFW.replace("Cy_D\t1\t12", "Cy_D\t1"), "row 4: expected"),
        (LFW.replace("12", "13"), "Cy_D_0013 is missing"),
    ],
)
def test_bad_lfw_list(lfw, text, message):
    lfw.write_text(text)
    with pytest.raises(InputError, match=message):
        read_pairs(lfw)


def test_real_lfw_list(real_data):
    path = real_data / "formats" / "lfw" / "pairs.txt"
    named = re.findall(r"(\S+)\t(\d+)(?:\t(\d+))?", path.read_text())[1:]
    ids = {f"{name}/{name}_{int(i):04}.jpg" for name, *numbers in named for i in numbers if i}
    pairs = read_pairs(path, Collection.from_vectors(np.ones((len(ids), 1)), ids=ids))
    assert set(Counter(zip(pairs.folds, pairs.same, strict=True)).values()) == {300}
    assert (len(pairs), len(pairs.clips)) == (6000, 7701)


def test_aslan_views_and_clips(aslan):
    pairs = read_pairs(aslan / "View2.mat")
    second = pairs.take(pairs.folds == "2")
    ids = np.array([int(item.path.stem) for item in second.clips.items])
    np.testing.assert_array_equal(np.c_[ids[second.index], second.same], split_records(1)[:, :3])
    assert second.clips.labels[0] == "action 5"
    assert read_pairs(aslan / "test_pairs.mat").folds is None
    assert Counter(read_collection(aslan).labels) == {f"action {i}": 3 for i in range(1, 13)}


def test_aslan_clips_must_be_found_once(aslan):
    shutil.copytree(aslan / "ASLAN_AVI", aslan / "ASLAN_MP4")
    with pytest.raises(InputError, match=r"0001 is both .* `clips`"):
        read_pairs(aslan / "View2.mat")
    assert len(read_pairs(aslan / "View2.mat", aslan / "ASLAN_MP4").clips) == N_CLIPS
    with pytest.raises(InputError, match="0001 is missing"):  # row numbers are not clip ids
        read_pairs(aslan / "View2.mat", Collection.from_vectors(np.eye(N_CLIPS + 1)))


@pytest.mark.parametrize("name", ["HOG", "HOF"])
def test_aslan_descriptors_in_both_matlab_formats(aslan, name):
    path = aslan / f"ASLAN_{name}_pairs.mat"
    np.testing.assert_array_equal(read_pairs(f"{path}#fold=2").clips.X, histograms(1))
    with pytest.warns(VistransferWarning, match="fold 1's is used"):
        np.testing.assert_array_equal(read_collection(path).X, histograms(0))
    with pytest.raises(InputError, match="no fold 4"):
        read_pairs(f"{path}#fold=4")


def test_aslan_files_in_another_layout_are_refused(aslan):
    path = aslan / "ASLAN_HOF_pairs.mat"
    savemat(path, {"reversed": loadmat(path)["STIP_HOF_pairs_mat"][::-1]})
    with pytest.raises(InputError, match="not in view 2's order"):
        read_pairs(f"{path}#fold=1")
    savemat(aslan / "test_pairs.mat", {"pairs": [[1, 2, 7, 1, 1]]})
    with pytest.raises(InputError, match="pair 1: expected"):
        read_pairs(aslan / "test_pairs.mat")
    (aslan / "View2.mat").unlink()
    with pytest.raises(InputError, match=r"View2\.mat"):
        read_pairs(f"{path}#fold=1")
